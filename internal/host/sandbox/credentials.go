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

// HiddenSSHKeys returns the private keys in ~/.ssh that commands cannot read.
func (s *Sandbox) HiddenSSHKeys() (keys []string) {
	for _, dir := range inHome(".ssh") {
		entries, _ := os.ReadDir(dir) // there may be none
		for _, entry := range entries {
			if path := disk.WithoutLinks(filepath.Join(dir, entry.Name())); s.hides(path) {
				if state, _ := disk.Load(path, 64<<10); strings.Contains(state.Data, "PRIVATE KEY-----") {
					keys = append(keys, path)
				}
			}
		}
	}
	return keys
}

// HidesGPGKeys reports whether the user has private keys of GnuPG that commands cannot read.
func (s *Sandbox) HidesGPGKeys() bool {
	return s != nil && s.start != nil && slices.ContainsFunc(s.hidden, func(path string) bool { return filepath.Base(path) == gpgKeys })
}

func (s *Sandbox) hides(path string) bool {
	return s != nil && s.start != nil && subpath.WithinAny(path, s.hidden)
}

// gpgKeys is the folder in which GnuPG keeps private keys.
const gpgKeys = "private-keys-v1.d"

// publicFiles returns what ssh needs to log in through an agent, and gpg to sign through one.
func publicFiles(place string) (public []string) {
	isSSH := slices.Contains(outermost(inHome(".ssh")), place)
	if !isSSH && !exists(filepath.Join(place, gpgKeys)) {
		return nil
	}
	entries, _ := os.ReadDir(place)
	for _, entry := range entries {
		name := entry.Name()
		isPublic := name != gpgKeys && name != "secring.gpg"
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
