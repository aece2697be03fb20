package cli

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/host/workspace/workspacetest"
	"twa/internal/model/modeltest"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
)

// A life is the texts that a file goes through, in order. The empty text stands for no file.
type life []string

func revised(body string) (l life) {
	for n := range 3 {
		l = append(l, fmt.Sprintf("revision %d;%s", n, body))
	}
	return l
}

func lives() map[string]life {
	long := strings.Repeat("\n"+strings.Repeat("filler ", 140), 2000)
	return map[string]life{
		"large.txt":         revised(long),
		"ignored/large.txt": revised(long),
		"docs/windows.txt":  revised("\r\ncaf\xe9\r\n"),
		"new/deep/made.txt": append(life{""}, revised(long[:50_000])...),
		"doomed.txt":        append(revised("\n"), ""),
	}
}

// stage is how far the file at path has come, or -1 if it holds none of its texts.
func (l life) stage(path string) int {
	data, _ := os.ReadFile(path)
	return slices.Index(l, string(data))
}

// nextEdits goes by the files, as a model would that looks before it repeats an interrupted call.
func nextEdits(dir string, files map[string]life) (reply modeltest.Reply) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		l := files[name]
		stage := l.stage(filepath.Join(dir, name))
		if stage < 0 || stage == len(l)-1 {
			continue
		}
		args := map[string]string{"path": name}
		switch now, next := l[stage], l[stage+1]; {
		case now == "":
			args["new"] = next
		case next == "":
			args["command"] = "delete"
		default:
			args["old"], _, _ = strings.Cut(now, ";")
			args["new"], _, _ = strings.Cut(next, ";")
		}
		reply = reply.And("smart_editor", args)
	}
	if len(reply.Calls) == 0 {
		return submitting(reply)
	}
	return reply
}

// ordeal is one run in a workspace of its own, which goes on after each kill.
type ordeal struct {
	*clitest.User
	t     *testing.T
	dir   string
	files map[string]life
	git   workspacetest.Tree
}

func newOrdeal(t *testing.T, protocol modeltest.Protocol) *ordeal {
	o := &ordeal{t: t, files: lives(), dir: testenv.Repo(t, map[string]string{".gitignore": "ignored/\n"})}
	for name, l := range o.files {
		if l[0] != "" {
			testenv.Write(t, filepath.Join(o.dir, name), l[0])
		}
	}
	testenv.Git(t, o.dir, "add", "docs")
	o.git = workspacetest.ReadTree(t, filepath.Join(o.dir, ".git"))
	server := modeltest.ServeFunc(t, func(modeltest.Request) modeltest.Reply { return nextEdits(o.dir, o.files) })
	o.User = clitest.NewUser(t, server.Env(protocol)...)
	return o
}

// logged sums up the log, of which a kill may have cut off the last line.
func (o *ordeal) logged() (run runlog.Summary, unanswered int, err error) {
	for _, path := range o.Logs() {
		for event, cause := range runlog.ReadFile(path) {
			if err = cause; err != nil {
				break
			}
			run.Apply(event)
			switch event.Type {
			case runlog.TypeReply:
				unanswered += len(event.Message.Calls)
			case runlog.TypeResult:
				unanswered--
			}
		}
	}
	return run, unanswered, err
}

// A moment returns when it has come, or when ctx ends.
type moment func(ctx context.Context)

func never(ctx context.Context) { <-ctx.Done() }

func after(wait time.Duration) moment {
	return func(ctx context.Context) {
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

// atChange is the nth time that a name or size changes in the workspace. Writes
// are so short that a moment chosen by the clock hardly ever falls in one.
func (o *ordeal) atChange(n int) moment {
	return func(ctx context.Context) {
		for last := o.sizes(); n > 0 && ctx.Err() == nil; time.Sleep(time.Millisecond) {
			if now := o.sizes(); !maps.Equal(now, last) {
				last = now
				n--
			}
		}
	}
}

// sizes has the workspace's files, which may come and go meanwhile.
func (o *ordeal) sizes() map[string]int64 {
	sizes := map[string]int64{}
	_ = fs.WalkDir(os.DirFS(o.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == ".git" {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && !info.IsDir() {
			sizes[name] = info.Size()
		}
		return nil
	})
	return sizes
}

// advance starts or resumes the run, and kills it at a moment.
func (o *ordeal) advance(await moment) (killed, done bool) {
	arg := "--continue"
	if run, _, _ := o.logged(); run.Began.IsZero() {
		arg = "revise the files"
	}
	twa := o.Start(o.dir, arg, "--max-cost", "1000")
	ctx, cancel := context.WithCancel(o.t.Context())
	defer cancel()
	go func() {
		await(ctx)
		_ = twa.Cmd.Process.Kill() // it may have ended
	}()
	if killed = !twa.Wait().Cmd.ProcessState.Exited(); !killed {
		twa.Expect(0)
	}
	for name, l := range o.files {
		if l.stage(filepath.Join(o.dir, name)) < 0 {
			o.t.Fatalf("%s is half-written", name)
		}
	}
	o.git.Check(o.t, filepath.Join(o.dir, ".git"))
	run, _, _ := o.logged()
	return killed, !killed || run.End.Stop != ""
}

// strays are the files that neither the user nor the script has put in the workspace.
func (o *ordeal) strays() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o.sizes())), func(name string) bool {
		return o.files[name] != nil || slices.Contains([]string{".gitignore", formats.MetricsFile, formats.SubmissionFile}, name)
	})
}

func (o *ordeal) expectRightEnd() {
	if run, unanswered, err := o.logged(); err != nil || run.End.Stop != runlog.Submitted || unanswered != 0 {
		o.t.Fatalf("the log ends with %+v and %d unanswered calls: %v", run.End, unanswered, err)
	}
	for name, l := range o.files {
		if stage := l.stage(filepath.Join(o.dir, name)); stage != len(l)-1 {
			o.t.Fatalf("%s has come only to stage %d", name, stage)
		}
	}
	if len(o.strays()) > 0 { // a kill after the end leaves them to the next run
		o.Run(o.dir, "submit again").Expect(0)
	}
	if strays := o.strays(); len(strays) > 0 {
		o.t.Fatalf("left in the workspace: %q", strays)
	}
}

func numberIn(t *testing.T, variable string, fallback int) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(variable), strconv.Itoa(fallback)))
	if err != nil {
		t.Fatalf("%s: %v", variable, err)
	}
	return n
}

func TestKillsAtRandomMomentsLoseNothing(t *testing.T) {
	t.Parallel()
	wanted, seed := numberIn(t, "TWA_TEST_KILLS", 12), numberIn(t, "TWA_TEST_SEED", rand.Int())
	t.Logf("TWA_TEST_SEED=%d", seed)
	random := rand.New(rand.NewPCG(uint64(seed), 0))

	whole, began := newOrdeal(t, modeltest.Anthropic), time.Now()
	whole.advance(never)
	span := time.Since(began)
	whole.expectRightEnd()

	kills, inWrites := 0, 0
	for round := 0; kills < wanted && !t.Failed(); round++ {
		t.Run(fmt.Sprint("run ", round), func(t *testing.T) {
			o := newOrdeal(t, modeltest.Protocols()[round%3])
			for done := false; !done; {
				await := after(time.Duration(random.Float64() * float64(span) / 2))
				if kills >= wanted {
					await = never
				} else if random.IntN(2) == 0 {
					await = o.atChange(1 + random.IntN(6))
				}
				strays := o.strays()
				var killed bool
				if killed, done = o.advance(await); killed {
					kills++
				}
				if slices.ContainsFunc(o.strays(), func(name string) bool { return !slices.Contains(strays, name) }) {
					inWrites++
				}
			}
			o.expectRightEnd()
		})
	}
	t.Logf("%d kills; %d left an unfinished write", kills, inWrites)
}
