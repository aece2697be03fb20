package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"twa/internal/host/disk"
)

const (
	configFolderName = "token-wise-agent"
	envFileName      = ".env"
	userAgentName    = "agent_config_user.yaml"
)

// ErrNoHome means that there is nowhere to keep the user's settings.
var ErrNoHome = errors.New("HOME is not set, so there is no config folder")

// Folders are where twa keeps its files. They need not exist yet.
type Folders struct {
	Home         string // empty if HOME is not set
	Config       string // empty if HOME is not set
	Trajectories string
	State        string
	Cache        string
}

// FindFolders names the folders and touches none. Those in Settings are better
// for writing: Load replaces any that is read-only.
func FindFolders(getenv func(string) string) Folders {
	var f Folders
	if home := getenv("HOME"); filepath.IsAbs(home) {
		f.Home, f.Config = home, filepath.Join(home, ".config", configFolderName)
	}
	base := func(variable, underHome string) string {
		if dir := getenv(variable); filepath.IsAbs(dir) {
			return dir
		}
		return filepath.Join(cmp.Or(f.Home, spareHome()), underHome)
	}
	f.State = filepath.Join(base("XDG_STATE_HOME", ".local/state"), "twa")
	f.Cache = filepath.Join(base("XDG_CACHE_HOME", ".cache"), "twa")
	f.Trajectories = filepath.Join(base("XDG_CONFIG_HOME", ".config"), configFolderName)
	if runtime.GOOS == "darwin" && f.Home != "" {
		f.Trajectories = filepath.Join(f.Home, "Library", "Application Support", configFolderName)
	}
	return f
}

// UsableFolders are those that Load would choose, for a command that needs no settings.
func UsableFolders(getenv func(string) string) Folders {
	f := FindFolders(getenv)
	f.ensureWritable()
	return f
}

// Runs holds the run logs.
func (f Folders) Runs() string { return filepath.Join(f.State, "runs") }

// Snapshots holds the copies that undo restores.
func (f Folders) Snapshots() string { return filepath.Join(f.State, "snapshots") }

// EnvFile is the path of the one .env that twa reads.
func (f Folders) EnvFile() string { return filepath.Join(f.Config, envFileName) }

// UserAgentFile is the path of the chat's agent YAML.
func (f Folders) UserAgentFile() string { return filepath.Join(f.Config, userAgentName) }

// CreateUserFiles writes .env and the chat's agent YAML where they are missing.
func (f Folders) CreateUserFiles() error {
	if f.Config == "" {
		return ErrNoHome
	}
	if err := os.MkdirAll(f.Config, 0o700); err != nil {
		return err
	}
	return errors.Join(
		createOnce(f.EnvFile(), builtinText("env.example")),
		createOnce(f.UserAgentFile(), builtinText(userAgentName)),
	)
}

// createOnce links a finished file into place, so that a twa which starts at
// the same moment never reads half of it.
func createOnce(path, text string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	temporary := disk.TemporaryBeside(path)
	defer os.Remove(temporary)
	if err := disk.WriteNew(temporary, disk.State{Exists: true, Mode: 0o600, Data: text}); err != nil {
		return err
	}
	if err := os.Link(temporary, path); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return os.Rename(temporary, path) // this file system has no hard links
}

// spareHome stands in for a home folder that is missing or read-only.
func spareHome() string { return filepath.Join(os.TempDir(), fmt.Sprintf("twa-%d", os.Getuid())) }

// ensureWritable moves the folders that cannot be written to a temporary place,
// and says so.
func (f *Folders) ensureWritable() (warnings []string) {
	spare := ""
	for name, dir := range map[string]*string{"state": &f.State, "cache": &f.Cache, "trajectories": &f.Trajectories} {
		homeless := f.Home == "" && strings.HasPrefix(*dir, spareHome())
		if !homeless && writable(*dir) {
			continue
		}
		if spare == "" {
			spare = claimSpareHome()
		}
		if spare != "" {
			*dir = filepath.Join(spare, name)
		}
	}
	if spare == "" {
		return nil
	}
	return []string{"the home folder is missing or read-only: twa keeps its files in " + spare}
}

func writable(dir string) bool {
	return os.MkdirAll(dir, 0o700) == nil && unix.Access(dir, unix.W_OK|unix.X_OK) == nil
}

// claimSpareHome returns a private temporary folder, or "" if there is none to
// be had. Anyone could have made the one with the fixed name.
func claimSpareHome() string {
	dir := spareHome()
	_ = os.Mkdir(dir, 0o700) // if this fails, so does the check below
	var stat unix.Stat_t
	if unix.Lstat(dir, &stat) == nil && stat.Mode == unix.S_IFDIR|0o700 && int(stat.Uid) == os.Getuid() {
		return dir
	}
	dir, _ = os.MkdirTemp("", "twa-")
	return dir
}

// resolve makes path absolute: "~" is the home folder, and the rest starts at dir.
func (f Folders) resolve(dir, path string) string {
	if f.Home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(f.Home, path[1:])
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}
