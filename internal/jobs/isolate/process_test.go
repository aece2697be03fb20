package isolate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/jobs/isolate/isolatetest"
)

func newPlace(t *testing.T, container *Container) Place {
	place, err := New("work")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := place.Remove(); err != nil {
			t.Error(err)
		}
	})
	place.Container = container
	return place
}

func output(t *testing.T, place Place, process Process) (string, Exit) {
	t.Helper()
	var out strings.Builder
	process.Stdout, process.Stderr = &out, &out
	exit, err := place.Run(t.Context(), process)
	if err != nil {
		t.Fatalf("%v\n%s", err, out.String())
	}
	return out.String(), exit
}

// conform is what holds on this machine and in a container alike.
func conform(t *testing.T, container *Container) {
	t.Run("runs in the workspace", func(t *testing.T) {
		place := newPlace(t, container)
		place.Env = []string{"SHARED=a b"}
		process := Script(`echo "$PWD $SHARED $OWN [$(cat)]"; echo made > file; exit 3`)
		process.Env = []string{"OWN=c=d"}
		if got, exit := output(t, place, process); got != place.Workspace()+" a b c=d []\n" || exit != (Exit{Code: 3}) {
			t.Errorf("got %q, %+v", got, exit)
		}
		testenv.Read(t, filepath.Join(place.Dir, "file"))
	})
	t.Run("times out", func(t *testing.T) {
		process := Script("sleep 600 & sleep 600")
		process.Timeout = 300 * time.Millisecond
		if _, exit := output(t, newPlace(t, container), process); !exit.TimedOut {
			t.Errorf("exit = %+v", exit)
		}
	})
	t.Run("is asked to stop", func(t *testing.T) {
		place := newPlace(t, container)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			for _, err := os.Stat(filepath.Join(place.Dir, "ready")); err != nil && ctx.Err() == nil; _, err = os.Stat(filepath.Join(place.Dir, "ready")) {
				time.Sleep(20 * time.Millisecond)
			}
		}()
		if _, err := place.Run(ctx, Script(`trap 'echo > saved; exit' TERM; echo > ready; while :; do sleep 1; done`)); !errors.Is(err, context.Canceled) {
			t.Errorf("err = %v", err)
		}
		testenv.Read(t, filepath.Join(place.Dir, "saved"))
	})
}

func TestOnThisMachine(t *testing.T) { conform(t, nil) }

func TestInAContainer(t *testing.T) {
	image := isolatetest.Image(t, isolatetest.Contents{Root: testenv.Dir(t, map[string]string{"testbed/.hidden": "built"})})
	container := &Container{Engine: "podman", Image: image, Memory: "256m", Processes: 77}
	conform(t, container)

	t.Run("is limited and inherits nothing", func(t *testing.T) {
		t.Setenv("OUTSIDE", "leaked")
		shown := filepath.Join(testenv.Dir(t, map[string]string{"file": "shown\n"}), "file")
		process := Script(`cd /sys/fs/cgroup; cat pids.max pids/pids.max memory.max memory/memory.limit_in_bytes 2>/dev/null
			ls /sys/class/net; cat /mounted; { echo > /mounted; } 2>/dev/null || echo "read-only$OUTSIDE"`)
		process.Network, process.Mounts = NoNetwork, []Mount{{Path: shown, At: "/mounted"}}
		if got, _ := output(t, newPlace(t, container), process); !strings.HasPrefix(got, "77\n268435456\n") || strings.Contains(got, "eth0") || !strings.HasSuffix(got, "shown\nread-only\n") {
			t.Errorf("got %q", got)
		}
	})
	t.Run("copies the image's testbed", func(t *testing.T) {
		place := newPlace(t, container)
		if err := place.CopyTestbed(t.Context()); err != nil {
			t.Fatal(err)
		}
		testenv.Read(t, filepath.Join(place.Dir, ".hidden"))
	})
	t.Run("reports an image that is not there", func(t *testing.T) {
		if _, err := newPlace(t, &Container{Engine: "podman", Image: image + "-absent"}).Run(t.Context(), Script("true")); err == nil {
			t.Error("it ran")
		}
	})
}

func TestKeysStayOffTheCommandLine(t *testing.T) {
	args := strings.Join(newPlace(t, &Container{Engine: "docker", Image: "x"}).runArgs("name", Process{Env: []string{"KEY=sk-secret"}}), " ")
	if strings.Contains(args, "sk-secret") || !strings.Contains(args, "--env=KEY ") {
		t.Error(args)
	}
}

func TestFindEnginePassesOverAClientWithoutItsDaemon(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	program := func(name, text string) {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	program("docker", "echo is the daemon running >&2; exit 1")
	if _, err := FindEngine(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "is the daemon running") {
		t.Errorf("err = %v", err)
	}
	program("podman", "exit 0")
	if engine, err := FindEngine(t.Context(), ""); engine != "podman" {
		t.Errorf("engine = %q, %v", engine, err)
	}
}

func TestRemoveTakesOnlyAJobsFolder(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{"work/file": ""})
	if (Place{Dir: filepath.Join(dir, "work")}).Remove() == nil {
		t.Error("a stranger's folder was removed")
	}
}
