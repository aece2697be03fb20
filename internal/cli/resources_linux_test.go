package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/model/modeltest"
)

// peakMiB is the most memory that a running process has held. The figure that
// wait reports would include that of the test, which forked it.
func peakMiB(t testing.TB, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	if _, scanErr := fmt.Sscan(peak, &kib); scanErr != nil {
		t.Errorf("no peak for process %d: %v, %v", pid, err, scanErr)
	}
	return kib / 1024
}

// peaksAtRequests runs twa and returns its peak memory at each request to a model that answer plays.
func peaksAtRequests(t *testing.T, dir string, answer func(modeltest.Request) modeltest.Reply, args ...string) (peaks []float64) {
	pid := make(chan int, 1)
	server := modeltest.ServeFunc(t, func(r modeltest.Request) modeltest.Reply {
		id := <-pid
		peaks = append(peaks, peakMiB(t, id))
		pid <- id
		return answer(r)
	})
	twa := clitest.NewUser(t, server.Env(modeltest.Anthropic)...).Start(dir, append(args, "--quiet")...)
	pid <- twa.Cmd.Process.Pid
	twa.Wait().Expect(0)
	<-pid
	return peaks
}

func TestAGigabyteOfOutputTakesLittleMemory(t *testing.T) {
	t.Parallel()
	peaks := peaksAtRequests(t, t.TempDir(), func(r modeltest.Request) modeltest.Reply {
		if r.N == 0 {
			return modeltest.Use("bash", map[string]any{"command": "yes 'a line of output' | head -c 1000000000", "timeout": 900})
		}
		if len(r.Last()) > 8000 {
			t.Errorf("the model got %d bytes", len(r.Last()))
		}
		return modeltest.Say("Done.")
	}, "print a lot")
	t.Logf("the peak rose from %.1f to %.1f MiB", peaks[0], peaks[1])
	if peaks[1]-peaks[0] >= 50 {
		t.Error("that is 50 MiB or more")
	}
}

func TestFiveHundredStepsInASmallWindow(t *testing.T) {
	t.Parallel()
	const task, steps, window = "Survey  `log.txt`,\n\tpart by part ({{task}} and all).", 500, 32_000
	var lines strings.Builder
	for i := range 20 * steps {
		fmt.Fprintf(&lines, "entry %d of the survey, which holds nothing of interest\n", i)
	}
	dir := testenv.Dir(t, map[string]string{
		"log.txt":    lines.String(),
		"agent.yaml": fmt.Sprintf("agent:\n  step_limit: %d\n  llm_params: {max_input_tokens: %d}\n", steps, window),
	})

	step := 0
	peaks := peaksAtRequests(t, dir, func(r modeltest.Request) modeltest.Reply {
		switch {
		case !strings.Contains(r.Inputs[0], task):
			t.Errorf("request %d has lost the task", r.N)
		case len(r.Body)/4 > window:
			t.Errorf("request %d overflows the window", r.N)
		case strings.Contains(r.Last(), "context is nearly full"):
			return modeltest.Say("I have read part of it.")
		}
		if step++; step == steps {
			return modeltest.Use("submit", nil)
		}
		return modeltest.Use("smart_reader", map[string]string{"path": fmt.Sprintf("log.txt:%d-%d", 20*step+1, 20*step+20)})
	}, task, "--agent-config", "agent.yaml")

	early, last := peaks[150], peaks[len(peaks)-1]
	t.Logf("%d compactions; the peak was %.1f MiB at request 150 and %.1f MiB at the last", len(peaks)-steps, early, last)
	if step != steps || last > early*1.25+8 {
		t.Errorf("%d steps, or memory that grows", step)
	}
}

// BenchmarkFirstRequest measures the CPU time, children included, and the memory
// that it takes an agent to send its first request from a small repository.
func BenchmarkFirstRequest(b *testing.B) {
	b.Run("twa", func(b *testing.B) {
		twa := filepath.Join(b.TempDir(), "twa")
		if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", twa, "twa/cmd/twa").CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		measureFirstRequest(b, func(_, url string) []string {
			return []string{twa, "--model", "openai/stand-in", "--base-url", url, areaTask}
		})
	})
	b.Run("pi", func(b *testing.B) {
		pi := testenv.Program(b, "pi")
		measureFirstRequest(b, func(home, url string) []string {
			testenv.Write(b, filepath.Join(home, ".pi", "agent", "models.json"), fmt.Sprintf(
				`{"providers":{"test":{"baseUrl":%q,"api":"openai-completions","apiKey":"dummy","models":[{"id":"stand-in"}]}}}`, url))
			return []string{pi, "--offline", "--provider", "test", "--model", "stand-in", "-p", areaTask}
		})
	})
}

func measureFirstRequest(b *testing.B, commandLine func(home, url string) []string) {
	dir := testenv.Repo(b, map[string]string{
		"pyproject.toml":       "[project]\nname = \"shapes\"\n",
		"src/shapes.py":        "def area(width, height):\n    return width + height\n",
		"tests/test_shapes.py": "from src.shapes import area\n\n\ndef test_square():\n    assert area(2, 2) == 4\n",
	})
	asked, killed := make(chan struct{}), make(chan struct{})
	server := modeltest.ServeFunc(b, func(modeltest.Request) modeltest.Reply {
		asked <- struct{}{}
		<-killed
		return modeltest.Say("too late")
	})
	// One home serves all runs, so that each agent may keep its caches.
	home := b.TempDir()
	args := commandLine(home, server.URL)

	var cpuMs, peak float64
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		select {
		case <-asked:
		case err := <-ended:
			b.Fatalf("it ended with no request: %v", err)
		}
		peak = max(peak, peakMiB(b, cmd.Process.Pid))
		_ = cmd.Process.Kill() // it is waiting for the reply
		<-ended
		killed <- struct{}{}
		cpuMs += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds() * 1000
	}
	b.ReportMetric(cpuMs/float64(b.N), "cpu-ms/op")
	b.ReportMetric(peak, "peak-MiB")
}
