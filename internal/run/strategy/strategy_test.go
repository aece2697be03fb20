package strategy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"twa/internal/base/testenv"
	"twa/internal/config"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

// script is how a strategy gets as far as an edit, and on to the end.
type script struct {
	before, after []modeltest.Reply
	edit          modeltest.Reply
	purposes      string
}

func scripts() map[string]script {
	found, edit := say("It adds.\nshapes.sh"), areaEdit("+", "*")
	return map[string]script{
		"pipeline": {nil, []modeltest.Reply{say(areaScript)}, areaBlock("  echo $(($1 * $2))"), "repair reproduce"},
		"search":   {[]modeltest.Reply{found}, nil, edit, "search patch"},
		"explore":  {[]modeltest.Reply{say("1: 9"), say("Multiply."), found}, nil, edit, "rate plan search patch"},
		"team":     {[]modeltest.Reply{say(areaScript), found}, []modeltest.Reply{say("Right.\nAPPROVE")}, edit, "reproducer localiser editor verifier"},
		"review":   {[]modeltest.Reply{found}, []modeltest.Reply{say("**Verdict:** approve")}, edit, "planner editor reviewer"},
		"swarm":    {[]modeltest.Reply{found}, nil, edit, "assign owner"},
	}
}

func TestSolving(t *testing.T) {
	for name, script := range scripts() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, areaFiles(), append(append(script.before, script.edit), script.after...)...)
			s.solve(areaTask, "--strategy", name, "--verify", sound).Expect(0)
			s.spent(script.purposes)
			s.changed("M shapes.sh")
			s.golden(name)
			has(t, s.read("shapes.sh"), "$1 * $2")
			has(t, s.metrics(), `"verdict": "passed"`, fmt.Sprintf(`"llm_calls": %d`, len(s.server.Requests())))
			replies := gjson.Get(testenv.Read(t, s.Config("last_twa_run.traj.json")), `messages.#(role=="assistant")#.conversation`).Array()
			if len(replies) != len(s.server.Requests()) {
				t.Errorf("the trajectory's replies belong to %v", replies)
			}

			s.Run(s.dir, "undo").Expect(0)
			s.changed("")
		})
	}
}

func TestNonsenseEndsAndLeavesNothing(t *testing.T) {
	kinds := map[string]func(n int) modeltest.Reply{
		"prose":   func(int) modeltest.Reply { return say("Colourless green ideas sleep furiously.") },
		"cut off": func(n int) modeltest.Reply { return modeltest.Reply{Text: strconv.Itoa(n), CutOff: true} },
		"litter": func(n int) modeltest.Reply {
			reply := editing(fmt.Sprintf("junk/%d.txt", n), "", "junk").And("bash", map[string]string{"command": "rm -f notes.txt; touch scratch"})
			reply.Text = "shapes.sh"
			return reply
		},
		"wrong": func(n int) modeltest.Reply {
			reply := block(fmt.Sprintf("junk/%d.txt", n), "", "junk")
			reply.Text += "shapes.sh\n1: 9\nAPPROVE"
			return reply
		},
	}
	for _, name := range config.Strategies()[1:] {
		for kind, reply := range kinds {
			t.Run(name+"/"+kind, func(t *testing.T) {
				t.Parallel()
				s := sceneOf(t, areaFiles(), modeltest.ServeFunc(t, func(r modeltest.Request) modeltest.Reply { return reply(r.N) }))
				if p := s.solve(areaTask, "--strategy", name, "--verify", areaCheck, "--max-steps", "12"); p.Code != 3 && p.Code != 4 {
					t.Errorf("exit %d:\n%s%s", p.Code, p.Stdout, p.Stderr)
				}
				if calls := len(s.server.Requests()); calls > 12 {
					t.Errorf("made %d calls", calls)
				}
				s.changed("")
				if _, err := os.Stat(filepath.Join(s.dir, "junk")); err == nil {
					t.Error("a folder is left")
				}
			})
		}
	}
}

func TestInterruptTakesBackOnlyTheModelsWork(t *testing.T) {
	for name, script := range scripts() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, areaFiles(), append(script.before, script.edit)...)
			p := s.start(areaTask, "--strategy", name, "--verify", "if grep -qF '*' shapes.sh; then touch checking; sleep 100; fi")
			marker := filepath.Join(s.dir, "checking")
			for deadline := time.Now().Add(time.Minute); os.Remove(marker) != nil; time.Sleep(20 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("the patch was never checked")
				}
			}
			testenv.Write(t, filepath.Join(s.dir, "notes.txt"), "the user's own edit\n")
			if err := p.Cmd.Process.Signal(os.Interrupt); err != nil {
				t.Fatal(err)
			}
			p.Wait().Expect(130)
			s.changed("M notes.txt")
		})
	}
}

// The run is cut short before each call of each strategy in turn.
func TestACutShortRunLeavesNothing(t *testing.T) {
	for name, script := range scripts() {
		replies := append(append(script.before, script.edit), script.after...)
		for n := range replies {
			t.Run(fmt.Sprintf("%s/provider error at %d", name, n+1), func(t *testing.T) {
				t.Parallel()
				s := newScene(t, areaFiles(), append(slices.Clone(replies[:n]), modeltest.Reply{Status: 401, Error: "key revoked"})...)
				s.solve(areaTask, "--strategy", name, "--verify", sound).Expect(1, "key revoked")
				s.changed("")
			})
		}
		t.Run(name+"/cost limit", func(t *testing.T) {
			t.Parallel()
			dear := areaEdit("+", "-")
			if name == "pipeline" {
				dear = areaBlock("  echo 0")
			}
			dear.Usage = &model.Usage{Fresh: 1_000_000}
			s := newScene(t, areaFiles(), append(slices.Clone(script.before), dear)...)
			s.solve(areaTask, "--strategy", name, "--verify", sound, "--model", "openai/gpt-4o", "--max-cost", "1").Expect(3, "cost")
			if calls := len(s.server.Requests()); calls != len(script.before)+1 {
				t.Errorf("made %d calls", calls)
			}
			s.changed("")
		})
	}
}

func TestProviderErrorTakesBackTheWork(t *testing.T) {
	s := newScene(t, areaFiles(), say("shapes.sh"), areaEdit("+", "*"), modeltest.Reply{Status: 401, Error: "key revoked"})
	s.solve(areaTask, "--strategy", "review", "--verify", sound).Expect(1, "key revoked", "Taking back")
	s.changed("")
	has(t, s.metrics(), `"verdict": "not verified"`)
}

// Everything is long: the function, its docstring, the reports, the change and the failures.
func TestEveryRequestFitsASmallWindow(t *testing.T) {
	const window, replyRoom = 8192, 2048
	files := filler()
	files["app/long.py"] = "def total(x):\n    \"\"\"Sums.\n" + strings.Repeat("    More about the sums.\n", 400) + "    \"\"\"\n    x = -x\n" +
		strings.Repeat("    x = x + len(str(x)) - 1\n", 900) + "    return x\n"
	grown := "    x = +x\n" + strings.Repeat("    x = x + 0  # keeps the sign\n", 150)
	report := strings.Repeat("The sign is wrong, and that matters. ", 150)
	for _, name := range config.Strategies()[1:] {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sceneOf(t, files, modeltest.ServeFunc(t, func(r modeltest.Request) modeltest.Reply {
				switch {
				case slices.Contains(r.Tools, "smart_editor"):
					return submitting(editing("app/long.py", "    x = -x\n", grown))
				case strings.Contains(r.System, "SEARCH"):
					return block("app/long.py", "    x = -x", grown)
				}
				return say(report + "\napp/long.py::total\n1: 9\nREJECT")
			}))
			agent := filepath.Join(t.TempDir(), "agent.yaml")
			testenv.Write(t, agent, fmt.Sprintf("agent: {tools: [bash], llm_params: {max_input_tokens: %d}}\n", window))
			s.solve("total() is negative", "--strategy", name, "--agent-config", agent, "--max-steps", "12",
				"--verify", "! grep -q +x app/long.py || { head -c 9000 app/part1.py; false; }")
			sawBody := false
			for _, r := range s.server.Requests() {
				if tokens := model.EstimateTokens(r.System + r.Inputs[0]); tokens > window-replyRoom {
					t.Errorf("call %d opens with %d tokens", r.N+1, tokens)
				}
				sawBody = sawBody || strings.Contains(r.Text(), "not shown: docstring]\n    x = -x")
			}
			if !sawBody {
				t.Error("no request shows the code after the docstring")
			}
		})
	}
}

func TestChoosing(t *testing.T) {
	s := newScene(t, areaFiles(), say("shapes.sh"), areaEdit("+", "*"))
	s.solve(areaTask, "--strategy", "best").Expect(2, "--strategy", "pipeline")
	s.solve(areaTask, "--strategy", "swarm", "--plan", "x.yaml").Expect(2, "--plan is for")
	s.Run(s.dir, "-i", "--strategy", "swarm").Expect(2, "uses the loop")
	testenv.Write(t, s.Config("config.yaml"), "\nstrategy: best\n")
	s.solve(areaTask).Expect(2, "config.yaml:2")

	testenv.Write(t, s.Config("config.yaml"), "strategy: search\n")
	s.solve(areaTask).Expect(0)
	s.spent("search patch")
	has(t, testenv.Read(t, s.Logs()[0]), `"max_steps":20`, `"strategy":"search"`)
}

func TestResumingRunsTheStrategyAgain(t *testing.T) {
	s := newScene(t, areaFiles(), say("shapes.sh"), areaEdit("+", "*"), say("notes.txt"), submitting(editing("notes.txt", "notes", "product")))
	s.solve(areaTask, "--strategy", "search").Expect(0)
	s.solve("--continue", "and note it", "--strategy", "swarm").Expect(2, "keeps its strategy")
	s.solve("--continue", "and note it", "--plan", "other.yaml").Expect(2, "--plan")
	s.solve("--continue", "and note it").Expect(0)
	s.spent("search patch search patch")
	has(t, s.request(2).Text(), areaTask, "and note it", "$1 * $2")
	s.changed("M notes.txt M shapes.sh")
}

func TestEscalation(t *testing.T) {
	const dear = "openai/dear"
	args := []string{areaTask, "--verify", areaCheck, "--escalate", dear}
	t.Run("not needed", func(t *testing.T) {
		s := newScene(t, areaFiles(), areaEdit("+", "*"))
		s.solve(args...).Expect(0)
		has(t, s.request(0).Get("model").Str, "!dear")
		s.solve("--continue", "more", "--escalate", dear).Expect(2, "--escalate")
	})
	t.Run("loop", func(t *testing.T) {
		littering := modeltest.Use("bash", map[string]string{"command": "touch scratch"})
		s := newScene(t, areaFiles(), littering, areaEdit("+", "-"), areaEdit("-", "/"), areaEdit("+", "*"))
		s.solve(args...).Expect(0, "Escalating to "+dear)
		has(t, s.request(2).Get("model").Str, "!dear")
		has(t, s.request(3).Get("model").Str, "dear")
		has(t, s.request(3).Text(), areaTask, "+  echo $(($1 / $2))", "fails (exit 1)", "!$1 - $2")
		s.changed("M shapes.sh")
	})
	t.Run("a stuck pipeline", func(t *testing.T) {
		s := sceneOf(t, areaFiles(), modeltest.ServeFunc(t, func(r modeltest.Request) modeltest.Reply {
			if r.Get("model").Str == "dear" {
				return areaBlock("  echo $(($1 * $2))")
			}
			return say("No idea.")
		}))
		s.solve(append(args, "--strategy", "pipeline")...).Expect(0, "Escalating")
		s.changed("M shapes.sh")
	})
	t.Run("one budget", func(t *testing.T) {
		s := newScene(t, areaFiles(), areaEdit("+", "-"), areaEdit("-", "/"))
		s.solve(append(args, "--max-steps", "2")...).Expect(3)
	})
	t.Run("half of the steps are kept for the dearer model", func(t *testing.T) {
		look := func(n int) modeltest.Reply {
			return modeltest.Use("bash", map[string]string{"command": fmt.Sprint("echo ", n)})
		}
		s := newScene(t, areaFiles(), look(1), look(2), areaEdit("+", "*"))
		s.solve(append(args, "--max-steps", "4")...).Expect(0, "Escalating")
		has(t, s.request(2).Get("model").Str, "dear")
	})
	t.Run("a bad model shows before any call", func(t *testing.T) {
		newScene(t, areaFiles()).solve(areaTask, "--escalate", "nobody/dear").Expect(2, "nobody/dear")
	})
}
