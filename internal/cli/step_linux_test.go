package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/model/modeltest"
)

// BenchmarkStep measures the CPU time of one step in a repository of 50,000 files, that of child
// processes included. TWA_BENCH_OTHER names another twa binary to measure beside this one.
func BenchmarkStep(b *testing.B) {
	binaries := [][2]string{{"this", filepath.Join(b.TempDir(), "twa")}}
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", binaries[0][1], "twa/cmd/twa").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	if other := os.Getenv("TWA_BENCH_OTHER"); other != "" {
		binaries = append(binaries, [2]string{"other", other})
	}
	files := map[string]string{}
	for i := range 50_000 {
		files[fmt.Sprintf("part%d/folder%d/file%d.txt", i/1000, i/20, i)] = fmt.Sprintln("text", i%1000)
	}
	dir := testenv.Repo(b, files)

	made := 0
	kinds := []struct {
		name  string
		reply func() modeltest.Reply
	}{
		{"edit", func() modeltest.Reply {
			return modeltest.Use("smart_editor", map[string]string{"path": "part0/folder0/file0.txt", "old": "text", "new": fmt.Sprint(made, " text")})
		}},
		{"command", func() modeltest.Reply {
			return modeltest.Use("bash", map[string]string{"command": fmt.Sprintf("echo %d >>part0/folder0/file1.txt", made)})
		}},
		{"command-with-new-file", func() modeltest.Reply {
			return modeltest.Use("bash", map[string]string{"command": fmt.Sprintf("echo text >part0/new%d.txt", made)})
		}},
	}
	for _, binary := range binaries {
		home := b.TempDir()
		for i, kind := range kinds {
			run := func(steps int) time.Duration {
				return cpuOfRun(b, binary[1], dir, home, steps, func() modeltest.Reply { made++; return kind.reply() })
			}
			if i == 0 {
				run(1) // fills the caches
			}
			b.Run(binary[0]+"/"+kind.name, func(b *testing.B) {
				const steps = 20
				var short, long time.Duration
				for b.Loop() {
					short, long = short+run(1), long+run(1+steps)
				}
				b.ReportMetric(float64((long-short).Milliseconds())/float64(steps*b.N), "cpu-ms/step")
				b.ReportMetric(float64(short.Milliseconds())/float64(b.N), "cpu-ms/run-of-1")
			})
		}
	}
}

func cpuOfRun(b *testing.B, binary, dir, home string, steps int, reply func() modeltest.Reply) time.Duration {
	server := modeltest.ServeFunc(b, func(request modeltest.Request) modeltest.Reply {
		if request.N == steps {
			return modeltest.Say("Done.")
		}
		return reply()
	})
	cmd := exec.CommandContext(b.Context(), binary, "--model", "openai/stand-in", "--base-url", server.URL, "--no-verify", "Change the text")
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
