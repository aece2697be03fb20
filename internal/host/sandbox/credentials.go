package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/host/disk"
)

// credentialPlaces are, under the home folder, the keys that building and testing do not need.
const credentialPlaces = `.ssh .gnupg .aws .azure .kube .oci .config/gcloud .config/doctl .config/hcloud .config/op .config/rclone
	.config/sops .config/stripe .config/github-copilot .fly/config.yml .boto .s3cfg .databrickscfg .vault-token .pgpass .my.cnf .pypirc
	.terraform.d/credentials.tfrc.json .pulumi/credentials.json .password-store .local/share/keyrings
	.claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .local/share/opencode/auth.json
	.mozilla .config/google-chrome .config/chromium .bash_history .zsh_history`

// credentialVariables move those places.
const credentialVariables = `AWS_SHARED_CREDENTIALS_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG GNUPGHOME GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG`

// ReadableCredentials returns the logins with which git and package managers fetch private
// code. Commands may read them, so their values have to be masked instead.
func ReadableCredentials() []string {
	files := inHome(`.netrc .git-credentials .config/git/credentials .config/gh/hosts.yml .npmrc .yarnrc.yml .config/pip/pip.conf
		.pip/pip.conf .config/pypoetry/auth.toml .cargo/credentials.toml .cargo/credentials .m2/settings.xml .gradle/gradle.properties
		.gem/credentials .bundle/config .config/composer/auth.json .docker/config.json .cache/huggingface/token`)
	return append(files, namedBy("NETRC NPM_CONFIG_USERCONFIG PIP_CONFIG_FILE")...)
}

func inHome(names string) (paths []string) {
	home := os.Getenv("HOME")
	for name := range strings.FieldsSeq(names) {
		path := filepath.Join(home, name)
		if rest, ok := strings.CutPrefix(name, ".config/"); ok {
			path = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), rest)
		}
		paths = append(paths, path)
	}
	return lists.Keep(paths, filepath.IsAbs)
}

func namedBy(variables string) (paths []string) {
	for name := range strings.FieldsSeq(variables) {
		paths = append(paths, filepath.SplitList(os.Getenv(name))...)
	}
	return lists.Keep(paths, filepath.IsAbs)
}

// Credentials returns the user's keys that the policy hides, as resolved paths. AllowRead opens all
// that lies in its paths. The workspace and AllowWrite open only a place that they are, or lie in.
func (p Policy) Credentials() (hidden []string) {
	workspace := disk.WithoutLinks(p.Workspace)
	named := slices.DeleteFunc(namedBy(credentialVariables), func(path string) bool {
		return subpath.Within(disk.WithoutLinks(path), workspace) // a fixture of the project
	})
	for _, place := range outermost(lists.Keep(append(inHome(credentialPlaces), named...), exists)) {
		open := outermost(p.AllowRead)
		for _, path := range append([]string{workspace}, p.AllowWrite...) {
			if path = disk.WithoutLinks(path); subpath.Within(path, place) {
				open = append(open, path)
			}
		}
		hidden = append(hidden, allBut(place, append(open, publicFiles(place)...))...)
	}
	return outermost(slices.DeleteFunc(hidden, func(path string) bool { return subpath.Within(path, "/dev") }))
}

// publicFiles returns what ssh needs to log in through an agent, and gpg to check a signature.
func publicFiles(place string) (public []string) {
	isSSH := slices.Contains(outermost(inHome(".ssh")), place)
	if !isSSH && !exists(filepath.Join(place, "private-keys-v1.d")) {
		return nil
	}
	entries, _ := os.ReadDir(place)
	for _, entry := range entries {
		name := entry.Name()
		isPublic := name != "private-keys-v1.d" && name != "secring.gpg"
		if isSSH {
			isPublic = entry.Type()&os.ModeSocket != 0 || filepath.Ext(name) == ".pub" || strings.HasPrefix(name, "conf") ||
				strings.HasPrefix(name, "known_hosts") || slices.Contains([]string{"allowed_signers", "agent", "sockets"}, name)
		}
		if isPublic {
			public = append(public, disk.WithoutLinks(filepath.Join(place, name)))
		}
	}
	return append(public, filepath.Join(place, "known_hosts")) // so that a folder of keys alone is also hidden key by key
}

// allBut returns the fewest paths that cover path, except for those that are open.
func allBut(path string, open []string) (covered []string) {
	resolved := disk.WithoutLinks(path)
	switch {
	case subpath.WithinAny(path, open) || subpath.WithinAny(resolved, open):
		return nil
	case resolved != path || !slices.ContainsFunc(open, func(inner string) bool { return subpath.Within(inner, path) }):
		return []string{resolved}
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		covered = append(covered, allBut(filepath.Join(path, entry.Name()), open)...)
	}
	return covered
}
