package proof

import (
	"strings"
	"testing"

	"twa/internal/runlog"
)

func TestFindings(t *testing.T) {
	outcomes := map[byte]Outcome{'-': Absent, 'P': Passed, 'S': Skipped, 'F': Failed, 'U': Unloaded, '?': Unknown}
	for want, rows := range map[Finding]string{
		Witness:    "FFPP -F-P -U-P UUPP PFPP PUPPe",
		Regression: "PPFF PPUU PPPF",
		NewFailure: "-F-F -P-F SSFF",
		OldFailure: "FFFF",
		Rewritten:  "PFFP PFUP P-F- PSFS FFFP F-F-",
		Lost:       "PPSS PP--",
		Undecided:  "??FF UUFF",
		Nothing:    "PPPP PUPP -P-P SSSS SSPP ??PP PP?? P-P- FFSS",
	} {
		for cells := range strings.FieldsSeq(rows) {
			row := Row{outcomes[cells[0]], outcomes[cells[1]], outcomes[cells[2]], outcomes[cells[3]], strings.HasSuffix(cells, "e")}
			if got := row.Finding(); got != want {
				t.Errorf("%s is finding %d, want %d", cells, got, want)
			}
		}
	}
}

func TestEveryPartOfTheEvidenceIsNeeded(t *testing.T) {
	one := []string{"x"}
	for name, c := range map[string]struct {
		alter func(*Evidence)
		want  runlog.Verdict
	}{
		"all there":              {func(*Evidence) {}, runlog.Passed},
		"a failure":              {func(e *Evidence) { e.Failures = one }, runlog.Failed},
		"a doubt":                {func(e *Evidence) { e.Doubts = one }, runlog.NotVerified},
		"no witness":             {func(e *Evidence) { e.Witnesses = nil }, runlog.NotVerified},
		"a function missed":      {func(e *Evidence) { e.Reach.Missed = one }, runlog.NotVerified},
		"a line missed":          {func(e *Evidence) { e.Reach.Lines = one }, runlog.Passed},
		"unmeasured":             {func(e *Evidence) { e.Reach.Unmeasured = one }, runlog.NotVerified},
		"unmeasured, but tested": {func(e *Evidence) { e.Reach.Unmeasured, e.Witnesses[0].Vouches = one, one }, runlog.Passed},
		"a test rewritten":       {func(e *Evidence) { e.Held.Rewritten = one }, runlog.NotVerified},
		"a test lost":            {func(e *Evidence) { e.Held.Lost = one }, runlog.NotVerified},
		"only old failures":      {func(e *Evidence) { e.Held = Held{OldFailures: 2} }, runlog.NotVerified},
		"a refactoring":          {func(e *Evidence) { e.Witnesses, e.Refactor = nil, true }, runlog.Passed},
		"one of unknown reach":   {func(e *Evidence) { e.Witnesses, e.Refactor, e.Reach = nil, true, Reach{Unmeasured: one} }, runlog.NotVerified},
		"one of no code":         {func(e *Evidence) { e.Witnesses, e.Refactor, e.Reach = nil, true, Reach{} }, runlog.NotVerified},
		"the user's commands":    {func(e *Evidence) { *e = Evidence{OwnCommands: true} }, runlog.Passed},
		"nothing at all":         {func(e *Evidence) { *e = Evidence{} }, runlog.NotVerified},
	} {
		e := Evidence{Witnesses: []Testimony{{Name: "t"}}, Reach: Reach{Ran: []string{"f"}}, Held: Held{Passed: 3}}
		c.alter(&e)
		if got, missing := e.Verdict(); got != c.want || (got == runlog.NotVerified) != (len(missing) > 0) {
			t.Errorf("%s: got %q for lack of %q, want %q", name, got, missing, c.want)
		}
	}
}
