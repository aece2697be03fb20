package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/model/modeltest"
)

func TestCommandsDoNotOutliveAKilledTwa(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) { expectCommandsToEndWith(t, signal) })
	}
}

// Each process holds a FIFO open for as long as it lives.
func expectCommandsToEndWith(t *testing.T, signal syscall.Signal) {
	const hold = "sh -c 'trap \"\" TERM HUP; exec 3>alive; touch %s; exec sleep 600'"
	reply := running(fmt.Sprintf(hold+" &", "background")).
		And("bash", map[string]string{"command": "env -i PATH=\"$PATH\" " + fmt.Sprintf(hold, "foreground")})
	user, _ := userOf(t, reply)
	dir := t.TempDir()
	fifo := filepath.Join(dir, "alive")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	twa := user.Start(dir, "start them")
	alive, err := os.Open(fifo)
	if err != nil {
		t.Fatal(err)
	}
	defer alive.Close()
	waitForFile(t, filepath.Join(dir, "background"))
	waitForFile(t, filepath.Join(dir, "foreground"))

	if err := errors.Join(twa.Cmd.Process.Signal(signal), alive.SetReadDeadline(time.Now().Add(time.Minute))); err != nil {
		t.Fatal(err)
	}
	twa.Wait()
	if _, err := io.ReadAll(alive); err != nil {
		t.Errorf("a command is still running: %v", err)
	}
}

func TestARunUnderNohupOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, running("touch begun; until [ -e hung-up ]; do sleep 0.05; done"), modeltest.Say("Done."))
	dir := t.TempDir()
	twa := user.Command(dir, "wait for it")
	twa.Path = testenv.Program(t, "nohup")
	twa.Args = append([]string{"nohup"}, twa.Args...)
	if err := twa.Start(); err != nil {
		t.Fatal(err)
	}
	waitForFile(t, filepath.Join(dir, "begun"))
	if err := twa.Process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, filepath.Join(dir, "hung-up"), "")
	if err := twa.Wait(); err != nil {
		t.Error(err)
	}
}

func TestALaterSignalEndsARunThatIsStuckInARead(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t)
	pipe := filepath.Join(t.TempDir(), "agent.yaml")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	twa := user.Start(t.TempDir(), "wait for it", "--agent-config", pipe)
	silent, err := os.OpenFile(pipe, os.O_WRONLY, 0) // returns once twa is reading
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	go func() {
		for twa.Cmd.Process.Signal(syscall.SIGTERM) == nil {
			time.Sleep(200 * time.Millisecond)
		}
	}()
	if twa.Wait().Code == 0 {
		t.Error("it ended as if it had finished")
	}
}
