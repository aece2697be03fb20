package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"twa/internal/cli/help"
	"twa/internal/jobs/isolate"
)

// containerFlags put a command's jobs in containers.
type containerFlags struct {
	on, build      bool
	engine, binary string
	container      isolate.Container
}

func (f *containerFlags) add(set *pflag.FlagSet) { help.Group(set, "Containers", f.declare) }

func (f *containerFlags) declare(set *pflag.FlagSet) {
	set.BoolVar(&f.on, "docker", false, "run the agent and the tests in containers, with Docker or Podman")
	set.StringVar(&f.container.Image, "docker-image", "", "run in `IMAGE` (default: "+isolate.DefaultImage+", or an instance's own)")
	set.BoolVar(&f.build, "docker-build", false, "build the default image even if it exists")
	set.StringVar(&f.engine, "docker-engine", "", "use this `PROGRAM`: docker or podman (default: the first that works)")
	set.StringVar(&f.binary, "docker-binary", "", "mount `FILE`, a static Linux build of twa (default: the running twa)")
	set.StringVar(&f.container.Memory, "docker-memory", isolate.DefaultMemory, "allow one container `SIZE` of memory")
	set.IntVar(&f.container.Processes, "docker-processes", isolate.DefaultProcesses, "allow `N` processes and threads in one container")
}

// open returns nil without --docker. If jobs bring no images of their own, or
// the user named one, it makes sure that the image is there.
func (f *containerFlags) open(ctx context.Context, ownImages bool, output io.Writer) (_ *isolate.Container, err error) {
	c := f.container
	switch {
	case !f.on && (f.build || slices.ContainsFunc([]string{c.Image, f.engine, f.binary}, func(value string) bool { return value != "" })):
		return nil, usageErrorf("the --docker-* flags need --docker")
	case !f.on:
		return nil, nil
	case c.Processes < 1 || !regexp.MustCompile(`^[1-9]\d*[kmgKMG]$`).MatchString(c.Memory):
		return nil, usageErrorf("--docker-processes must be at least 1, and --docker-memory a size such as 512m or 8g")
	}
	if c.Engine, err = isolate.FindEngine(ctx, f.engine); err != nil {
		return nil, err
	}
	if ownImages && c.Image == "" && !f.build {
		return &c, nil
	}
	c.Image = cmp.Or(c.Image, isolate.DefaultImage)
	if f.build || !c.Engine.Has(ctx, c.Image) {
		// Built under this name, twa's image would stand in for someone else's from now on.
		if !f.build && strings.Contains(strings.TrimPrefix(c.Image, "localhost/"), "/") {
			return nil, fmt.Errorf("%s is not on this machine: run %s pull %[1]s", c.Image, c.Engine)
		}
		fmt.Fprintf(output, "Building the default image as %s\n", c.Image)
		if err := c.Engine.BuildDefault(ctx, c.Image, output); err != nil {
			return nil, fmt.Errorf("%w; it needs Docker Hub, Debian's packages and PyPI, or give --docker-image an image that you have", err)
		}
	}
	return &c, nil
}

// twaBinary returns the program that runs each job.
func (f *containerFlags) twaBinary() (string, error) {
	if f.binary == "" {
		return os.Executable()
	}
	if _, err := os.Stat(f.binary); err != nil {
		return "", usageErrorf("--docker-binary: %w", err)
	}
	return filepath.Abs(f.binary)
}
