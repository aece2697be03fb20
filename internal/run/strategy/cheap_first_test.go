package strategy_test

import (
	"strings"
	"testing"

	"twa/internal/model/modeltest"
)

func TestCheapFirst(t *testing.T) {
	const cheap, named = "claude-haiku-5-5", "claude-sonnet-5-6"
	right, wrong := areaEdit("+", "*"), areaEdit("+", "-")
	for name, c := range map[string]struct {
		model   string
		verify  bool
		replies []modeltest.Reply
		asked   string   // each request's model and effort
		told    []string // to the last
	}{
		"passed":       {named, true, []modeltest.Reply{right}, cheap, nil},
		"failed":       {named, true, []modeltest.Reply{wrong, areaEdit("-", "/"), right}, cheap + " " + cheap + " " + named, []string{"$1 / $2", "failed"}},
		"not verified": {named, false, []modeltest.Reply{wrong, right}, cheap + " " + named, []string{"$1 - $2", "Mended", "could not be verified"}},
		"unavailable":  {named, true, []modeltest.Reply{{Status: 404, Error: "no such model"}, right}, cheap + " " + named, []string{"!attempt"}},
		"low effort":   {"xai/grok-4.7", false, []modeltest.Reply{wrong, right}, "grok-4.7low grok-4.7", []string{"$1 - $2"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, args := newScene(t, areaFiles(), c.replies...), []string{areaTask, "--cheap-first", "--model", c.model}
			if c.verify {
				args = append(args, "--verify", areaCheck)
			}
			s.solve(args...).Expect(0, "Starting on")
			var asked []string
			for _, request := range s.server.Requests() {
				asked = append(asked, request.Get("model").Str+request.Get("reasoning_effort").Str)
			}
			if got := strings.Join(asked, " "); got != c.asked {
				t.Errorf("asked %s, want %s", got, c.asked)
			}
			has(t, s.request(len(asked)-1).Text(), c.told...)
			has(t, s.read("shapes.sh"), "$1 * $2")
		})
	}
}

func TestCheapFirstIsRefusedWhereItCannotSave(t *testing.T) {
	s := newScene(t, areaFiles())
	s.solve(areaTask, "--cheap-first", "--no-verify").Expect(2, "needs a verdict")
	s.solve(areaTask, "--cheap-first", "--escalate", "gpt-6.3-astra").Expect(2, "leave out --escalate")
	s.solve(areaTask, "--cheap-first", "--model", "xai/grok-4.7", "--effort", "low").Expect(2, "nothing is known to cost less")
}
