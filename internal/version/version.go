// Package version names this build of twa.
package version

import "runtime/debug"

// release may be set at link time, with -X twa/internal/version.release=VERSION.
var release = "0.1.0-dev"

// String is the release, and the commit if the build recorded one.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return release + "+" + setting.Value[:min(len(setting.Value), 12)]
			}
		}
	}
	return release
}
