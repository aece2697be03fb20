package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"twa/internal/host/derived"
	"twa/internal/host/disk"
	"twa/internal/jobs/isolate"
	"twa/internal/text/script"
)

// UsePython makes python, python3 and pytest mean one interpreter for every
// command in a place on this machine, so that the agent tests with what the
// grader uses. With none named, it only makes sure that there is a python.
func UsePython(place *isolate.Place, python string) error {
	// A named interpreter brings the tools beside it. One found on PATH must not move its folder,
	// often /usr/bin, ahead of the user's own node or go.
	path := os.Getenv("PATH")
	if python != "" {
		path = filepath.Dir(python) + ":" + path
		// The scripts below hide the environment, in which the gate looks for pytest and the linters.
		if env := filepath.Dir(filepath.Dir(python)); derived.IsVirtualEnv(env, disk.Exists) {
			place.Env = append(place.Env, "VIRTUAL_ENV="+env)
		}
	} else {
		if _, err := exec.LookPath("python"); err == nil {
			return nil
		}
		if python, _ = exec.LookPath("python3"); python == "" {
			return nil // the task may not need one
		}
	}
	bin := place.Aside("bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	// A link would take the interpreter out of its virtual environment.
	for name, args := range map[string]string{"python": "", "python3": "", "pytest": " -m pytest"} {
		text := "#!/bin/sh\nexec " + script.Quote(python) + args + " \"$@\"\n"
		if err := os.WriteFile(filepath.Join(bin, name), []byte(text), 0o755); err != nil {
			return err
		}
	}
	place.Env = append(place.Env, "PATH="+bin+":"+path)
	return nil
}

// FindPython returns the path of an interpreter, named as from dir. It leaves links alone:
// a virtual environment's python is one.
func FindPython(python, dir string) (string, error) {
	if python == "" {
		return "", nil
	}
	if strings.Contains(python, "/") && !filepath.IsAbs(python) {
		python = dir + "/" + python
	}
	found, err := exec.LookPath(python)
	if err != nil {
		return "", fmt.Errorf("python: %w", err)
	}
	return filepath.Abs(found)
}
