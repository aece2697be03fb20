package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/model/catalog"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
	"twa/internal/view/term"
)

// script writes the log of a run whose provider counts tokens as twa estimates them.
type script struct {
	log    bytes.Buffer
	now    time.Time
	thread runlog.Conversation
	cached int
	model  string
	priced bool
}

// At these rates, a token's price in dollars is easy to follow.
func testPrices() Prices {
	return Prices{User: map[string]catalog.UserPrice{"acme": {Input: 1000, Output: 5000, CacheRead: new(100.0)}}}
}

func newScript(modelID string, priced bool) *script {
	s := &script{now: time.Date(2026, 1, 2, 3, 4, 0, 0, time.UTC), thread: runlog.Conversation{Name: runlog.Main}, model: modelID, priced: priced}
	s.add(runlog.Event{Type: runlog.TypeStart, Start: &runlog.Start{Agent: "twa", Model: modelID, Task: "Fix it."}})
	s.add(runlog.Event{Type: runlog.TypeOpen, Open: &runlog.Open{System: strings.Repeat("rule", 2000)}})
	s.add(runlog.Event{Type: runlog.TypeMessage, Message: &model.Message{Role: model.User, Text: "Fix it."}})
	return s
}

func (s *script) add(event runlog.Event) {
	s.now = s.now.Add(time.Second)
	event.Time, event.Conversation = s.now, runlog.Main
	s.thread.Apply(event)
	_ = json.NewEncoder(&s.log).Encode(event)
}

func (s *script) step(tool, path, result string, outcome runlog.Outcome) {
	call := model.Call{ID: "a", Name: tool, Args: fmt.Appendf(nil, `{"path":%s}`, quoted(path))}
	reply := model.Message{Role: model.Assistant, Calls: []model.Call{call}}
	size := s.thread.Request().EstimateTokens()
	spend := runlog.Spend{Model: s.model, Usage: model.Usage{Fresh: size - s.cached, CacheRead: s.cached, Output: reply.EstimateTokens()}}
	if u := spend.Usage; s.priced {
		spend.CostUSD = new(float64(u.Fresh*10+u.CacheRead+u.Output*50) / 1e4)
	}
	s.cached = size
	s.add(runlog.Event{Type: runlog.TypeSpend, Spend: &spend})
	s.add(runlog.Event{Type: runlog.TypeReply, Message: &reply})
	s.add(runlog.Event{Type: runlog.TypeResult, Message: &model.Message{CallID: "a", Tool: tool, Text: result}, Outcome: &outcome})
}

func quoted(text string) []byte {
	data, _ := json.Marshal(text)
	return data
}

func (s *script) analyze(t *testing.T) *Run {
	t.Helper()
	for source, err := range formats.Decode("run.jsonl", bytes.NewReader(s.log.Bytes())) {
		if err != nil {
			t.Fatal(err)
		}
		return (&Analyzer{Prices: testPrices(), Transcripts: true}).Analyze(source)
	}
	return nil
}

// file is a text of so many tokens, the framing of its message included.
func file(name string, tokens int) string {
	var text strings.Builder
	for i := 0; text.Len() < tokens*4; i++ {
		fmt.Fprintf(&text, "%s_value_%d = compute()\n", name, i)
	}
	return text.String()[:(tokens-4)*4]
}

// wasteful reads one file twice, and lets the cache expire before its fourth call.
func wasteful(modelID string, priced bool) *script {
	s := newScript(modelID, priced)
	s.step("smart_reader", "a.py", file("a", 1000), runlog.Outcome{HeldBack: 8000})
	s.step("grep", "src", file("b", 200), runlog.Outcome{})
	s.step("smart_reader", "a.py", file("a", 1000), runlog.Outcome{})
	s.now, s.cached = s.now.Add(time.Hour), 0
	s.step("smart_editor", "a.py", "Edited.", runlog.Outcome{Diff: "@@ -1 +1 @@\n-a\n+b\n"})
	s.step("submit", "", "", runlog.Outcome{})
	s.add(runlog.Event{Type: runlog.TypeEnd, End: &runlog.End{Stop: runlog.Submitted, Answer: "Fixed."}})
	return s
}

func near(got *float64, want float64) bool { return got != nil && math.Abs(*got-want) < 1e-6 }

func TestResultsAreChargedEveryTimeTheyAreSent(t *testing.T) {
	run := wasteful("acme", true).analyze(t)
	// Fresh, cached, fresh again after the pause, cached.
	if r := run.Dearest[0]; r.Call != 1 || r.Tokens != 1000 || r.Sent != 4 || !near(r.CostUSD, 1+0.1+1+0.1) {
		t.Errorf("dearest: %+v at %v", r, value(r.CostUSD))
	}
	if l := run.ReadTwice; l.Count != 1 || l.Tokens != 2000 || !near(l.CostUSD, 1+0.1) {
		t.Errorf("read twice: %+v at %v", l, value(l.CostUSD))
	}
	if l := run.CacheMisses[0]; !slices.Equal(l.Calls, []int{4}) || !strings.Contains(l.Name, "expired") || !near(l.CostUSD, float64(l.Tokens)*0.0009) {
		t.Errorf("cache misses: %+v", l)
	}
	if want := []Repeat{{Tool: "smart_reader", Subject: "a.py", Times: 2, Unchanged: 1}}; !slices.Equal(run.Repeats, want) {
		t.Errorf("repeats: %+v", run.Repeats)
	}
	checkSums(t, run)
}

// checkSums holds each division of the bill to the whole.
func checkSums(t testing.TB, run *Run) {
	t.Helper()
	sum := func(ls lines) (whole Line) {
		for _, l := range ls {
			whole.add(l)
		}
		return whole
	}
	for _, whole := range []Line{sum(run.ByKind), sum(run.ByPurpose), sum(run.ByModel)} {
		if whole.Tokens != run.InputTokens+run.OutputTokens || math.Abs(value(whole.CostUSD)-value(run.amount())) > 1e-6 {
			t.Errorf("%s: %d tokens at %v, of a bill of %v", run.Path, whole.Tokens, value(whole.CostUSD), value(run.amount()))
		}
	}
	if run.Format == string(formats.SWEAgent) {
		return
	}
	input, usd := sum(run.ByTool), value(run.amount())-value(run.ByKind.named("output").CostUSD)
	if math.Abs(float64(input.Tokens-run.InputTokens)) > float64(run.Calls*len(run.ByTool)) || math.Abs(value(input.CostUSD)-usd) > 1e-6 {
		t.Errorf("%s: tools have %d tokens at %v, of %d at %v", run.Path, input.Tokens, value(input.CostUSD), run.InputTokens, usd)
	}
}

func TestOnlyARecordedCostIsACost(t *testing.T) {
	recorded := *wasteful("acme", true).analyze(t).CostUSD
	if run := wasteful("acme", false).analyze(t); run.CostUSD != nil || !near(run.ListPriceUSD, recorded) {
		t.Errorf("with a list price alone: %v and %v", run.CostUSD, run.ListPriceUSD)
	}
	if run := wasteful("unheard-of", false).analyze(t); run.amount() != nil || run.ByKind[0].CostUSD != nil || run.Dearest[0].CostUSD != nil {
		t.Errorf("with no price: %+v", run.Figures)
	}
	run := wasteful("unheard-of", true).analyze(t)
	if checkSums(t, run); !run.TypicalRatios || run.ListPriceUSD != nil {
		t.Errorf("with a recorded cost alone: %+v", run)
	}
}

func TestEachCallKeepsItsOwnCost(t *testing.T) {
	s := newScript("acme", true)
	s.add(runlog.Event{Type: runlog.TypeSpend, Spend: &runlog.Spend{
		Model: "local", Purpose: runlog.PurposeEmbedding, Usage: model.Usage{Fresh: 900_000}, CostUSD: new(0.01),
	}})
	s.step("smart_reader", "a.py", file("a", 1000), runlog.Outcome{})
	s.add(runlog.Event{Type: runlog.TypeUndo})
	s.step("submit", "", "", runlog.Outcome{})
	run := s.analyze(t)
	if checkSums(t, run); !near(run.ByTool.named(embeddedSource).CostUSD, 0.01) || !near(run.ByModel.named("local").CostUSD, 0.01) ||
		!near(run.Dearest[0].CostUSD, 1) || len(run.chart.points) != 2 {
		t.Errorf("by tool %+v, by model %+v, dearest %+v", run.ByTool, run.ByModel, run.Dearest)
	}
	if !slices.ContainsFunc(run.transcript.Entries, func(e entry) bool { return strings.Contains(e.Text, "undid") }) {
		t.Error("the transcript does not tell of the undo")
	}
}

func TestCallsWithoutResultsStayInTheirPlace(t *testing.T) {
	s := newScript("acme", true)
	for range 2 {
		s.add(runlog.Event{Type: runlog.TypeSpend, Spend: &runlog.Spend{Usage: model.Usage{Fresh: 10}}})
		s.add(runlog.Event{Type: runlog.TypeCall, Call: &model.Call{ID: "a", Name: "bash", Args: []byte(`{}`)}})
	}
	run := s.analyze(t)
	var kinds []string
	for _, e := range run.transcript.Entries[2:] {
		kinds = append(kinds, e.Kind)
	}
	if run.ToolCalls != 2 || !slices.Equal(kinds, []string{"call", "fold", "call", "fold"}) {
		t.Errorf("%d tool calls, shown as %v", run.ToolCalls, kinds)
	}
}

func TestARunIsNamedByWhatTellsItFromOthers(t *testing.T) {
	for path, want := range map[string]string{
		"/out/mini/shop-1/2/trajectory.traj.json": "mini/shop-1/2",
		"/out/twa/shop-1/2/run.jsonl":             "twa/shop-1/2",
		"/out/nightly/output.jsonl":               "nightly shop-1",
		"/runs/0101-aaa.jsonl":                    "0101-aaa shop-1",
	} {
		if got := shortName(&formats.Run{Path: path}, "shop-1"); got != want {
			t.Errorf("%s is named %q", path, got)
		}
	}
}

func TestCompactionEndsTheResending(t *testing.T) {
	s := newScript("acme", true)
	s.step("smart_reader", "a.py", file("a", 1000), runlog.Outcome{})
	s.step("grep", "src", "none", runlog.Outcome{})
	s.add(runlog.Event{Type: runlog.TypeCompaction, Compaction: &runlog.Compaction{Replaces: 5}})
	s.cached = 0
	s.step("smart_reader", "a.py", file("a", 1000), runlog.Outcome{})
	s.step("submit", "", "", runlog.Outcome{})
	run := s.analyze(t)
	if checkSums(t, run); run.Dearest[0].Sent != 1 || run.ReadTwice.Tokens != 0 {
		t.Errorf("dearest %+v, read twice %+v", run.Dearest, run.ReadTwice)
	}
}

func TestALateLargeResultIsFoundAmongMany(t *testing.T) {
	s := newScript("acme", true)
	for i := range 450 {
		tokens := 10
		if i == 430 {
			tokens = 5000
		}
		s.step("grep", fmt.Sprint(i), file(fmt.Sprint("f", i), tokens), runlog.Outcome{})
	}
	run := s.analyze(t)
	if run.Dearest[0].Subject != "430" || run.Dearest[1].Subject != "0" || len(run.Dearest) != listed || len(run.chart.points) != 225 {
		t.Errorf("%d points; dearest %+v", len(run.chart.points), run.Dearest)
	}
}

func totalOf(runs ...*Run) *Total {
	var total Total
	for _, run := range runs {
		total.Add(run)
	}
	return &total
}

func TestText(t *testing.T) {
	priced, unpriced := wasteful("acme", true).analyze(t), wasteful("acme", false).analyze(t)
	for name, total := range map[string]*Total{"one.txt": totalOf(priced), "many.txt": totalOf(priced, unpriced)} {
		var out strings.Builder
		if err := total.WriteText(&out, term.Style{Width: 100}); err != nil {
			t.Fatal(err)
		}
		testenv.Golden(t, name, out.String())
	}
	if total := totalOf(priced, unpriced); total.CostUSD != nil || total.KnownCostUSD != *priced.CostUSD {
		t.Errorf("a total with an unknown part: %v, %v", total.CostUSD, total.KnownCostUSD)
	}
}

func TestRunsThatAreNotListedLeaveTheirRoomInThePage(t *testing.T) {
	var total Total
	kept := 0
	for range 2 * runsListed {
		run := &Run{transcript: &transcript{kept: &kept}}
		run.transcript.keep("ten bytes.")
		total.Add(run)
	}
	if kept != 10*runsListed || total.Runs != 2*runsListed {
		t.Errorf("%d bytes kept of %d runs", kept, total.Runs)
	}
}

func TestTextFromARunStaysText(t *testing.T) {
	const markup = "</pre></title><script>alert(1)</script>\"><img src=x>\x1b]0;title\x07\u009b2J"
	s := newScript(markup, true)
	s.add(runlog.Event{Type: runlog.TypeNotice, Text: markup})
	for range 3 {
		s.step(markup, markup, markup, runlog.Outcome{Diff: "+" + markup})
	}
	s.add(runlog.Event{Type: runlog.TypeVerify, Verification: &runlog.Verification{Verdict: markup, Notes: []string{markup}}})
	s.add(runlog.Event{Type: runlog.TypeEnd, End: &runlog.End{Stop: markup, Answer: markup}})
	run := s.analyze(t)
	run.Path = markup

	for _, total := range []*Total{totalOf(run), totalOf(run, run)} {
		var terminal, page strings.Builder
		document := JSON{W: &terminal}
		for _, err := range []error{total.WriteText(&terminal, term.Style{}), document.Add(run), total.WriteHTML(&page)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		if strings.ContainsAny(terminal.String()+page.String(), "\x1b\x07\u009b") {
			t.Errorf("a control character got through:\n%q", terminal.String())
		}
		if html := page.String(); strings.Contains(html, "<script") || strings.Contains(html, "<img") ||
			!strings.Contains(html, `<span class="added">&#43;&lt;/pre&gt;`) || !strings.Contains(html, `<rect class="fresh"`) {
			t.Error(html)
		}
	}
}

func eachPublishedRun(t testing.TB, visit func(*Run)) {
	t.Helper()
	files, err := formats.Finder{}.Find(testenv.Data(t, "traces"))
	if err != nil {
		t.Fatal(err)
	}
	var analyzer Analyzer
	for _, path := range files {
		for source, err := range formats.Read(path) {
			if err == nil {
				visit(analyzer.Analyze(source))
			} else if filepath.Ext(path) == ".gz" && !strings.HasSuffix(path, ".txt.gz") {
				t.Error(err)
			}
		}
	}
}

func TestTheBillsOfPublishedRunsAddUp(t *testing.T) {
	eachPublishedRun(t, func(run *Run) { checkSums(t, run) })
}

func BenchmarkPublishedRuns(b *testing.B) {
	for b.Loop() {
		eachPublishedRun(b, new(Total).Add)
	}
}
