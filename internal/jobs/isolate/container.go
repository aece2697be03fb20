package isolate

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"twa/internal/host/disk"
)

// The folders of a container.
const (
	Testbed = disk.Testbed // the workspace
	Home    = "/root"      // an image with no user database would get the workspace for a home
)

// The default limits of a container.
const (
	DefaultMemory    = "4g"
	DefaultProcesses = 2048
)

//go:embed init.sh
var initScript string

// Container says how a Place's processes are contained. Each gets a new
// container, with the workspace at Testbed and what lies aside at its own path.
type Container struct {
	Engine Engine `json:"engine"`
	Image  string `json:"image"`
	// Dir is where the workspace goes, if not at Testbed.
	Dir string `json:"dir,omitempty"`
	// Memory is a size such as 4g. It and Processes have defaults.
	Memory    string `json:"memory,omitempty"`
	Processes int    `json:"processes,omitempty"`
}

// Network is what a contained process can reach.
type Network string

// The networks.
const (
	OwnNetwork  Network = ""     // the engine's default: the world, but not this machine's loopback
	HostNetwork Network = "host" // this machine's, loopback included
	NoNetwork   Network = "none"
)

// CopyTestbed fills the workspace with what the container's image has in its place.
func (p Place) CopyTestbed(ctx context.Context) error {
	c, name := p.Container, containerName()
	defer c.remove(ctx, name)
	if _, err := c.Engine.output(ctx, "create", "--name", name, "--entrypoint=sh", "--", c.Image); err != nil {
		return err
	}
	_, err := c.Engine.output(ctx, "cp", name+":"+p.Workspace()+"/.", p.Dir)
	return err
}

func containerName() string { return "twa-" + strings.ToLower(rand.Text()[:12]) }

func (c *Container) remove(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	// Either fails if the container has gone by itself, which is the aim.
	_, _ = c.Engine.output(ctx, "kill", name)
	_, _ = c.Engine.output(ctx, "rm", "--force", name)
}

// runContained stops the container by closing its input: see init.sh.
func (p Place) runContained(ctx context.Context, process Process) (code int, err error) {
	input, alive, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer input.Close()
	defer alive.Close()
	// The workspace may belong to another user than the container's.
	if err := os.WriteFile(p.Aside("gitconfig"), []byte("[safe]\n\tdirectory = *\n"), 0o644); err != nil {
		return 0, err
	}
	client, killClient := context.WithCancel(context.WithoutCancel(ctx))
	defer killClient()
	defer context.AfterFunc(ctx, func() {
		alive.Close()
		time.AfterFunc(2*grace, killClient)
	})()

	name := containerName()
	process.Args = p.runArgs(name, process)
	code, err = p.runGroup(client, process, input)
	// No status tells the engine's faults from the command's, so init.sh leaves a mark.
	started := os.Remove(p.Aside(name)) == nil
	if ctx.Err() != nil || !started || code > 128 {
		p.Container.remove(ctx, name)
	}
	if !started {
		err = errors.Join(err, fmt.Errorf("%s could not run %s", p.Container.Engine, p.Container.Image))
	}
	return code, err
}

func (p Place) runArgs(name string, process Process) []string {
	c := p.Container
	memory := cmp.Or(c.Memory, DefaultMemory)
	args := []string{
		string(c.Engine), "run", "--rm", "--interactive", "--pull=never", "--name=" + name, "--label=twa",
		"--memory=" + memory, "--memory-swap=" + memory, fmt.Sprint("--pids-limit=", cmp.Or(c.Processes, DefaultProcesses)),
		"--user=0:0", "--security-opt=no-new-privileges", "--security-opt=label=disable",
		"--volume=" + p.Dir + ":" + p.Workspace(), "--volume=" + p.Aside() + ":" + p.Aside(), "--workdir=" + p.Workspace(),
		"--env=HOME=" + Home, "--env=GIT_CONFIG_SYSTEM=" + p.Aside("gitconfig"), "--entrypoint=sh",
	}
	if process.Network != OwnNetwork {
		args = append(args, "--network="+string(process.Network))
	}
	for _, mount := range process.Mounts {
		access := ":ro"
		if mount.Writable {
			access = ":rw"
		}
		args = append(args, "--volume="+mount.Path+":"+cmp.Or(mount.At, mount.Path)+access)
	}
	for _, variable := range p.Env {
		args = append(args, "--env="+variable)
	}
	for _, variable := range process.Env {
		name, _, _ := strings.Cut(variable, "=")
		args = append(args, "--env="+name) // the engine takes the value from its own environment
	}
	return slices.Concat(args, ulimits(), []string{"--", c.Image, "-c", initScript, "sh", p.Aside(), name}, process.Args)
}

// ulimits replaces Podman's defaults, which are above what many machines allow.
func ulimits() []string {
	flag := func(name string, resource int) string {
		limit := unix.Rlimit{Max: 1024}
		_ = unix.Getrlimit(resource, &limit) // if this fails, the modest figure stands
		return fmt.Sprintf("--ulimit=%s=%d:%[2]d", name, min(limit.Max, 1<<14))
	}
	return []string{flag("nofile", unix.RLIMIT_NOFILE), flag("nproc", unix.RLIMIT_NPROC)}
}
