// Package isolatetest makes container images for tests out of this machine's
// own programs, so that no registry is needed.
package isolatetest

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

// Contents is what an image holds besides a shell and the basic tools.
type Contents struct {
	// Name is the image's. One is made up if it is empty.
	Name string
	// Programs, by name or path, come with their libraries and are on PATH.
	Programs []string
	// Pytest adds python with pytest.
	Pytest bool
	// Root is a folder that is laid over the image's root.
	Root string
	Env  []string
}

// Image imports an image into Podman. When the test ends, it fails if a
// container of that image is left, and removes the image.
func Image(t testing.TB, c Contents) string {
	t.Helper()
	testenv.Program(t, "podman")
	if os.Getuid() != 0 {
		testenv.Skip(t, "without root, Podman would keep the image in the real home folder")
	}
	if c.Pytest && exec.Command(testenv.Program(t, "python3"), "-c", "import pytest").Run() != nil {
		testenv.Skip(t, "needs pytest in the python3 on PATH")
	}
	if c.Name == "" {
		c.Name = "localhost/twa-test-" + strings.ToLower(rand.Text()[:10])
	}
	root := testenv.Dir(t, map[string]string{"tmp/.keep": "", "root/.keep": "", "opt/bin/.keep": ""})
	files := []string{"/bin/sh"} // where every real image has it
	install := func(name, path string) {
		files = append(append(files, path), libraries(path)...)
		testenv.Write(t, filepath.Join(root, "opt/bin", name), "#!"+testenv.Program(t, "sh")+"\nexec "+path+" \"$@\"\n")
		run(t, "chmod", "+x", filepath.Join(root, "opt/bin", name))
	}
	for _, name := range append([]string{"sh", "bash", "cat", "sleep", "stat", "chown", "env", "ls", "rm", "mkdir", "sed", "grep"}, c.Programs...) {
		install(filepath.Base(name), testenv.Program(t, name))
	}
	if c.Pytest {
		found := strings.Split(run(t, testenv.Program(t, "python3"), "-c", listPython), "\n")
		install("python", found[0])
		c.Env, files = append(c.Env, "PYTHONPATH="+found[1]), append(files, found[2:]...)
		if i := slices.IndexFunc(found, func(path string) bool { return filepath.Base(path) == "lib-dynload" }); i >= 0 {
			modules, _ := filepath.Glob(filepath.Join(found[i], "*.so")) // the pattern is sound
			files = append(files, libraries(modules...)...)
		}
	}
	slices.Sort(files)
	run(t, "cp", slices.Concat([]string{"--recursive", "--dereference", "--parents", "--preserve=timestamps,mode"}, slices.Compact(files), []string{root})...)
	if c.Root != "" {
		run(t, "cp", "--archive", c.Root+"/.", root)
	}
	archive := filepath.Join(t.TempDir(), "image.tar")
	run(t, "tar", "--create", "--file", archive, "--directory", root, ".")
	args := []string{"import", "--quiet", "--change=ENV PATH=/opt/bin"}
	for _, variable := range c.Env {
		args = append(args, "--change=ENV "+variable)
	}
	run(t, "podman", append(args, archive, c.Name)...)
	t.Cleanup(func() {
		if left := Containers(t, c.Name); len(left) > 0 {
			t.Errorf("containers were left behind: %v", left)
		}
		run(t, "podman", "rmi", "--force", c.Name)
	})
	// An installed Podman may lack what it needs itself, such as iptables on PATH.
	// Its default limits are above what many machines allow.
	probe := exec.Command("podman", "run", "--rm", "--pull=never", "--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024", c.Name, "sh", "-c", ":")
	if out, err := probe.CombinedOutput(); err != nil {
		testenv.Skip(t, "needs a Podman that can start a container: %v: %s", err, out)
	}
	return c.Name
}

// listPython prints the interpreter, the folder of its packages, and then what pytest needs.
const listPython = `
import glob, os, sys, sysconfig
import pytest
library = sysconfig.get_path("stdlib")
packages = os.path.dirname(os.path.dirname(pytest.__file__))
print(os.path.realpath(sys.executable))
print(packages)
large = ("test", "site-packages", "idlelib", "ensurepip", "config-", "lib2to3", "tkinter", "pydoc_data", "__pycache__")
print(*(path for path in glob.glob(library + "/*") if not os.path.basename(path).startswith(large)), sep="\n")
for name in "pytest _pytest py.py pluggy iniconfig packaging pygments tomli exceptiongroup typing_extensions.py".split():
    for path in glob.glob(f"{packages}/{name}") + glob.glob(f"{packages}/{name}-*.dist-info"):
        print(path)
`

// Containers lists the containers of an image, running or not.
func Containers(t testing.TB, image string) (names []string) {
	t.Helper()
	for line := range strings.Lines(run(t, "podman", "ps", "--all", "--format={{.Names}} {{.Image}}")) {
		if name, of, _ := strings.Cut(line, " "); strings.HasPrefix(of, image) {
			names = append(names, name)
		}
	}
	return names
}

func libraries(programs ...string) (paths []string) {
	listing, _ := exec.Command("ldd", programs...).Output() // it fails for a static program, which needs none
	for word := range strings.FieldsSeq(string(listing)) {
		if filepath.IsAbs(word) && !strings.HasSuffix(word, ":") {
			paths = append(paths, word)
		}
	}
	return paths
}

func run(t testing.TB, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = "/", &stderr // cp --parents looks for attributes from its own folder
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, stderr.String())
	}
	return strings.TrimSpace(string(out))
}
