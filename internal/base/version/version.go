// Package version names this build of twa.
package version

import "runtime/debug"

// release is the only place that holds the number: scripts/release asks the binary.
const release = "0.2.0"

// String is the release, and the commit if the build recorded one. The builds of
// scripts/release record none.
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
