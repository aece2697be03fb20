package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"twa/internal/host/disk"
)

// The files in which a repository keeps its own settings, and the MCP servers that it shares between agents.
const (
	ProjectFileName = ".twa.yaml"
	MCPFileName     = ".mcp.json"
)

// Project is a file of a repository's that can name commands or endpoints, such as its
// .twa.yaml. It counts only once the user has trusted this very text at this very path.
type Project struct {
	Path string
	Text string
}

// ReadProject reads the .twa.yaml in workspace. Without one, the error is fs.ErrNotExist.
func ReadProject(workspace string) (Project, error) {
	return ReadProjectFile(workspace, ProjectFileName)
}

// ReadProjectFile is ReadProject for the file of another name, in any folder.
func ReadProjectFile(workspace, name string) (Project, error) {
	dir, err := filepath.Abs(workspace)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return Project{}, disk.Named(workspace, err)
	}
	path := filepath.Join(dir, name)
	info, err := os.Stat(path)
	if err != nil {
		return Project{}, disk.Named(path, err)
	}
	if !info.Mode().IsRegular() { // a link to a terminal or a pipe would block for ever
		return Project{}, fmt.Errorf("%s: not a regular file", path)
	}
	text, err := readText(path)
	return Project{Path: path, Text: text}, err
}

func (s *Settings) applyProject(p Project) error {
	apply := map[string]setter{
		ProjectFileName: s.applyOptions,
		MCPFileName:     s.mcpFields(filepath.Dir(p.Path)).strict,
	}[filepath.Base(p.Path)]
	if apply == nil { // a prompt, which holds no settings
		return nil
	}
	document, err := parseYAML(p.Path, p.Text)
	if err != nil {
		return err
	}
	return apply(document)
}

// readProject does not even parse a file that is not trusted, so that a cloned
// repository cannot stop twa from starting.
func (s *Settings) readProject(name string) error {
	if s.workspace == "" {
		return nil
	}
	trust := strings.TrimSuffix("twa trust "+name, " "+ProjectFileName)
	project, err := ReadProjectFile(s.workspace, name)
	recorded := s.Folders.trustedVersion(project)
	switch {
	case disk.IsAbsent(err) && name == ProjectFileName:
		s.warnOfMisnamedFile(filepath.Join(s.workspace, name))
	case disk.IsAbsent(err):
	case err != nil && recorded != "":
		return err
	case err != nil:
		s.warnf("ignoring %v", err)
	case recorded == project.version():
		return s.applyProject(project)
	case recorded != "":
		s.warnf("ignoring %s, which changed since you trusted it: read it, then run `%s`", project.Path, trust)
	default:
		s.warnf("ignoring %s, which is not trusted: read it, then run `%s`", project.Path, trust)
	}
	return nil
}

// Trust makes later runs obey the project's file until its text changes. It
// refuses a file that those runs could not load.
func (f Folders) Trust(p Project, getenv func(string) string) error {
	if f.Config == "" {
		return ErrNoHome
	}
	env, err := f.readDotenv(getenv)
	if err != nil {
		return err
	}
	trial := defaults(f)
	trial.Getenv, trial.workspace = env.get, filepath.Dir(p.Path)
	if err := trial.applyProject(p); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.trustFile(p)), 0o700); err != nil {
		return err
	}
	return disk.Replace(f.trustFile(p), []byte(p.version()), 0o600)
}

// Trusts reports whether the project's file applies.
func (f Folders) Trusts(p Project) bool { return f.trustedVersion(p) == p.version() }

// Distrust undoes Trust.
func (f Folders) Distrust(p Project) error {
	if f.Config == "" {
		return ErrNoHome
	}
	if err := os.Remove(f.trustFile(p)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// trustedVersion is "" if no version of the file is trusted.
func (f Folders) trustedVersion(p Project) string {
	if f.Config == "" {
		return ""
	}
	recorded, _ := os.ReadFile(f.trustFile(p))
	return string(recorded)
}

func (f Folders) trustFile(p Project) string {
	return filepath.Join(f.Config, "trusted", fmt.Sprintf("%x", sha256.Sum256([]byte(p.Path))))
}

func (p Project) version() string {
	return fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(p.Text)), p.Path)
}
