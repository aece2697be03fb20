package child

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// The test runs itself as the parent. The child holds a FIFO open for as long as it lives.
func TestTheChildDiesWithAKilledParent(t *testing.T) {
	if fifo := os.Getenv("TWA_TEST_FIFO"); fifo != "" {
		child, err := Start(Command{Program: "/bin/sh", Args: []string{"-c", `exec >"$0"; echo up; exec sleep 3600`, fifo}})
		if err != nil {
			t.Fatal(err)
		}
		<-child.Exited()
		child.Kill()
		return
	}
	fifo := filepath.Join(t.TempDir(), "fifo")
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	parent.Env = append(os.Environ(), "TWA_TEST_FIFO="+fifo)
	must(t, syscall.Mkfifo(fifo, 0o600))
	must(t, parent.Start())
	file, err := os.Open(fifo)
	must(t, err)
	defer file.Close()
	_, err = bufio.NewReader(file).ReadString('\n')
	must(t, err)

	must(t, parent.Process.Kill())
	_ = parent.Wait()
	must(t, file.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(file); err != nil {
		t.Errorf("the child is still running: %v", err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
