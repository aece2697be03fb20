package jobs

import (
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/config"
	"twa/internal/jobs/isolate"
)

const containerBinary = "/usr/local/bin/twa"

// Contain readies twa to run in a container as it would on this machine. The
// user's settings go in read-only, and .env goes in only as variables. server is
// where the model is.
func (t *Twa) Contain(settings config.Settings, server *url.URL) {
	t.Mounts = []isolate.Mount{{Path: t.Binary, At: containerBinary}}
	t.Binary = containerBinary
	t.Env = slices.Concat(settings.ShellEnv, providerVariables(settings), t.Env)

	ip, _ := netip.ParseAddr(server.Hostname()) // a name is no loopback address
	if server.Hostname() == "localhost" || ip.IsLoopback() {
		t.Network = isolate.HostNetwork
	}
	// The container is the boundary, and images keep their packages where a sandbox forbids writing.
	if settings.Sandbox.Mode == "" && !settings.Sandbox.NoNetwork {
		t.Args = append(t.Args, "--sandbox=off")
	}

	inside := config.FindFolders(func(name string) string { return map[string]string{"HOME": isolate.Home}[name] })
	for _, name := range []string{"config.yaml", "pricing.yaml", "AGENTS.md"} {
		if path := filepath.Join(settings.Folders.Config, name); filepath.IsAbs(path) && isFile(path) {
			t.Mounts = append(t.Mounts, isolate.Mount{Path: path, At: filepath.Join(inside.Config, name)})
		}
	}
	for _, path := range agentFiles(settings) {
		t.Mounts = append(t.Mounts, isolate.Mount{Path: path})
	}
}

// providerVariables returns the keys and addresses that the user has set, since a strategy may use several models.
func providerVariables(settings config.Settings) (env []string) {
	for _, key := range config.KeyVariables() {
		provider := strings.TrimSuffix(key, "_API_KEY")
		for _, name := range []string{key, provider + "_API_BASE", provider + "_BASE_URL"} {
			if value := settings.Getenv(name); value != "" {
				env = append(env, name+"="+value)
			}
		}
	}
	return env
}
