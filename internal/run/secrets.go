package run

import (
	"os"
	"path/filepath"
	"strings"

	"twa/internal/config"
	"twa/internal/host/derived"
	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/host/sandbox"
	"twa/internal/host/snapshot"
	"twa/internal/text/secret"
)

const (
	// maxSecretFolders bounds the search for files of secrets, which git's listing would miss as ignored.
	// One that lies deeper is learnt when a tool opens it.
	maxSecretFolders = 100
	maxSecretFile    = 256 << 10
	maxIgnoredBytes  = 512 << 10
)

// Secrets returns the Masker for work in dir. It knows the secrets of the settings, of the
// environment, of the logins that commands may read, and of the project's own files.
func Secrets(settings config.Settings, dir string) *secret.Masker {
	secrets := secret.New(settings.Secrets...)
	secrets.LearnVariables(os.Environ())
	for _, file := range sandbox.ReadableCredentials() {
		secrets.LearnLogin(file, readSecrets(file))
	}
	learnProject(secrets, dir)
	return secrets
}

// learnProject reads the files of secrets in dir, in the folders above it within
// its repository, and in the nearest ones below it.
func learnProject(secrets *secret.Masker, dir string) {
	dir = disk.WithoutLinks(dir)
	top := git.Top(dir)
	if top != "" { // the address of a remote may hold a password
		secrets.LearnCredentials("config", readSecrets(filepath.Join(top, ".git", "config")))
	}
	for above := dir; top != "" && above != top; {
		above = filepath.Dir(above)
		learnFolder(secrets, above)
	}
	queue := []string{dir}
	for i := 0; i < len(queue) && i < maxSecretFolders; i++ {
		queue = append(queue, learnFolder(secrets, queue[i])...)
	}
}

// learnIgnored reads the settings that git ignores. People keep them out of the repository for the passwords in them.
func learnIgnored(secrets *secret.Masker, start *snapshot.Snapshot) {
	room := maxIgnoredBytes
	for _, name := range start.IgnoredFiles() {
		if room > 0 && (secret.IsFile(name) || secret.IsSettings(name)) {
			text := readSecrets(filepath.Join(start.Root(), name))
			room -= len(text)
			secrets.LearnFile(name, text)
			secrets.LearnSettings(name, text)
		}
	}
}

// learnFolder returns the folders in dir that may hold further files of secrets.
func learnFolder(secrets *secret.Masker, dir string) (folders []string) {
	entries, _ := os.ReadDir(dir) // what twa cannot read, its commands cannot
	for _, entry := range entries {
		switch name := entry.Name(); {
		case derived.MarksEnvironment(name):
			return nil
		case entry.IsDir() && name != ".git" && !derived.IsCache(name) && !derived.IsDependencies(name):
			folders = append(folders, filepath.Join(dir, name))
		case !entry.IsDir() && secret.IsFile(name):
			secrets.LearnCredentials(name, readSecrets(filepath.Join(dir, name)))
		}
	}
	return folders
}

func readSecrets(file string) string {
	if _, err := os.Lstat(file); err != nil {
		return ""
	}
	state, _ := disk.Load(disk.WithoutLinks(file), maxSecretFile)
	return strings.ToValidUTF8(state.Data, "")
}
