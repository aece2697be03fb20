package verify

import (
	"net"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/text/secret"
	"twa/internal/verify/scratch"
)

var (
	// credentialSource matches the variables that lead to a credential without holding one.
	credentialSource = lazy.Regexp(`^(?:SSH_AUTH_SOCK|KUBECONFIG|AWS_PROFILE|PGSERVICE|PGPASSFILE|NETRC)$|(?:TOKEN|CREDENTIALS|` +
		`SECRET|PASSWORD|KEY)_FILE$`)
	// registryName matches the settings by which a toolchain finds its packages.
	registryName = lazy.Regexp(`(?i)^(?:(?:https?|all|no)_proxy$|(?:pip|uv|npm_config|yarn|corepack|cargo|rustup|maven|gradle|java_tool)_|go[a-z]+$)`)
	hostName     = lazy.Regexp(`(?i)(?:host|hosts|hostaddr|_hostname|addr|address|endpoint|servers?|brokers?)$`)
	addressHost  = lazy.Regexp(`(?i)\b[a-z][\w+.-]*://(?:\S*@)?(\[[\da-f:]+\]|[\w.-]+)|\b(?:host|server|data source)=([\w.-]+)|@tcp\(([\w.-]+)`)
)

// riskyVariables names those that tests which nobody asked
// for must not inherit: credentials, and the addresses of other machines.
func riskyVariables(environ []string) (names []string) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		isGitSetting := strings.HasPrefix(name, "GIT_CONFIG_") // git fails if one of a set is missing
		if !isGitSetting && (secret.IsName(name) || credentialSource().MatchString(name) || isRemote(name, value)) {
			names = append(names, name)
		}
	}
	return names
}

// hostsIn returns the machines that the URLs and connection strings in a value name.
func hostsIn(value string) (hosts []string) {
	for _, m := range addressHost().FindAllStringSubmatch(value, -1) {
		hosts = append(hosts, strings.Join(m[1:], ""))
	}
	return hosts
}

// isRemote reports whether a variable holds the address of a service on another machine.
func isRemote(name, value string) bool {
	hosts := hostsIn(value)
	if !strings.Contains(value, "/") && len(hosts) == 0 && hostName().MatchString(name) && !strings.Contains(name, "ALLOWED") {
		host, _, err := net.SplitHostPort(value)
		if hosts = []string{host}; err != nil {
			hosts = []string{value}
		}
	}
	return slices.ContainsFunc(hosts, isOtherMachine) && !registryName().MatchString(name)
}

func isOtherMachine(host string) bool {
	if ip := net.ParseIP(strings.Trim(host, "[]")); ip != nil {
		return !ip.IsLoopback() && !ip.IsUnspecified()
	}
	return host != "" && host != "localhost" && !strings.HasSuffix(host, ".localhost")
}

// redirectedVariables returns those that name a path in the workspace, with the copy's in its place.
func redirectedVariables(tree *scratch.Tree, environ, dropped []string) (entries []string) {
	for _, entry := range environ {
		name, _, _ := strings.Cut(entry, "=")
		if redirected := tree.Redirect(entry); redirected != entry && !slices.Contains(dropped, name) && name != "HOME" && name != "TMPDIR" {
			entries = append(entries, redirected)
		}
	}
	return entries
}

// localSettings returns the text of a .env file, which many test suites load, without the
// addresses of other machines. A key keeps its name, since settings often demand one.
// A password stays: with those addresses gone, it opens only what is on this machine.
func localSettings(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		assignment, value, _ := strings.Cut(line, "=")
		name, value := strings.TrimSpace(strings.TrimPrefix(assignment, "export ")), strings.Trim(value, " \t\r\n'\"")
		switch {
		case isRemote(name, value):
		case secret.IsName(name) && !strings.Contains(strings.ToUpper(name), "PASS") && len(value) >= len(placeholder) &&
			strings.Count(line, `"`)%2 == 0:
			kept.WriteString(assignment + "=" + placeholder + "\n")
		default:
			kept.WriteString(line)
		}
	}
	return kept.String()
}

const placeholder = "withheld"
