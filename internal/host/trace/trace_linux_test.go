package trace

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func allow(string, Effect) error { return nil }

func run(t testing.TB, dir, script string, guard Guard) (*Trace, error) {
	t.Helper()
	trace, cmd := New(dir), exec.Command(testenv.Program(t, "bash"), "-ec", script)
	cmd.Dir = dir
	trace.SetGuard(allow)
	if probe := exec.Command("true"); trace.Start(probe.Start) != nil || probe.Wait() != nil || trace.MayHaveWritten("a") {
		testenv.Skip(t, "needs seccomp's notifications")
	}
	trace.SetGuard(guard)
	if err := trace.Start(cmd.Start); err != nil {
		t.Fatal(err)
	}
	return trace, cmd.Wait()
}

func TestEveryWayToChangeAFileIsSeen(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{
		"read": "", "mode": "", "gone": "", "edited": "a", "target": "", "old/deep/f": "", "tree/f": "", "d/e/spared": "",
	})
	trace, err := run(t, dir, `cat read >/dev/null; echo >new; chmod +x mode; rm gone; sed -i s/a/b/ edited; mv old moved; rm -r tree
		ln -s target link; echo >>link; ln -s d/e deep; echo >deep/../up; ln -s absent dangling; echo >dangling; ln mode twin
		(cd d; echo >"$PWD/whole"; echo >/proc/self/cwd/own; echo >'é f') & wait; rmdir d 2>/dev/null || true`, allow)
	if err != nil {
		t.Fatal(err)
	}
	written := "new,mode,gone,edited,old/deep/f,moved/deep/f,tree/f,link,target,d/up,absent,twin,d/whole,d/own,d/é f"
	for name := range strings.SplitSeq(written, ",") {
		if !trace.MayHaveWritten(name) {
			t.Errorf("the write of %s was missed", name)
		}
	}
	for _, name := range []string{"read", "d/e/spared", "up", "other"} {
		if trace.MayHaveWritten(name) {
			t.Errorf("%s counts as written", name)
		}
	}
}

func TestAWriteUnderAnotherNameIsSeen(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{"linked": "", "input": "", "held": "", "d/spared": ""})
	trace, err := run(t, dir, `ln linked twin; echo >>twin; rm twin; (echo >/dev/stdin) <input; exec 5<held 6<d
		echo >/dev/fd/5; echo >/dev/fd/6/new; mkfifo node; echo >/dev/stdout; ! (echo >absent/f) 2>/dev/null`, allow)
	for name, want := range map[string]bool{"linked": true, "input": true, "held": true, "d/new": true, "node": true, "d/spared": false} {
		if err != nil || trace.MayHaveWritten(name) != want {
			t.Errorf("%s counts as written: %v (%v)", name, !want, err)
		}
	}
}

func TestASlowGuardHoldsUpNoOtherWrite(t *testing.T) {
	dir, other := testenv.Dir(t, nil), make(chan struct{})
	_, err := run(t, dir, "echo >slow & until test -e begun; do sleep 0.01; done; echo >other; wait $!", func(name string, _ Effect) error {
		if name == "other" {
			close(other)
			return nil
		}
		err := os.WriteFile(dir+"/begun", nil, 0o600)
		<-other
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestPathsMeanNothingInAContainerOfTheCommands(t *testing.T) {
	testenv.Program(t, "chroot")
	trace, _ := run(t, testenv.Dir(t, nil), "chroot . true", allow) // the attempt is enough
	if !trace.MayHaveWritten("any") {
		t.Error("the trace is still complete after a chroot")
	}
	trace = New("/")
	for i, thread := range []uint32{7, 7, 8} {
		if admitMount(trace, notification{thread: thread}); trace.lost != (i == 2) {
			t.Errorf("after mount %d the trace is lost: %v", i, trace.lost)
		}
	}
}

func TestTheGuardComesBeforeTheWriteAndCanRefuseIt(t *testing.T) {
	dir, refusal := testenv.Dir(t, map[string]string{"a": "kept"}), errors.New("no room")
	trace, err := run(t, dir, "! rm a; ! mv a b; ! echo >a; echo more >>a", func(_ string, effect Effect) error {
		if effect != Alter {
			return refusal
		}
		return nil
	})
	if got := testenv.Read(t, dir+"/a"); err != nil || got != "keptmore\n" || !errors.Is(trace.TakeRefusal(), refusal) {
		t.Errorf("the file holds %q: %v", got, err)
	}
}

func TestALocalServiceMayWriteForTheCommand(t *testing.T) {
	service, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer service.Close()
	trace, err := run(t, testenv.Dir(t, nil), fmt.Sprint(": </dev/tcp/127.0.0.1/", service.Addr().(*net.TCPAddr).Port), allow)
	if err != nil || !trace.MayHaveWritten("any") {
		t.Errorf("the trace still counts as complete: %v", err)
	}
}

// BenchmarkWrite measures a shell's opening of a file for writing.
func BenchmarkWrite(b *testing.B) {
	for name, guard := range map[string]Guard{"traced": allow, "plain": nil} {
		b.Run(name, func(b *testing.B) {
			if _, err := run(b, testenv.Dir(b, nil), fmt.Sprintf("for ((i = 0; i < %d; i++)); do : >>file; done", b.N), guard); err != nil {
				b.Fatal(err)
			}
		})
	}
}
