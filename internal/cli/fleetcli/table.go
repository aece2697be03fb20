package fleetcli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"twa/internal/jobs"
	"twa/internal/jobs/batch"
	"twa/internal/jobs/fleet"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

// table prints a line for each outcome. Its rows may come from several goroutines.
type table struct {
	out    io.Writer
	style  term.Style
	asJSON bool

	mu      sync.Mutex
	idWidth int
}

// newTable makes room for the ids of the outcomes that are known already.
func newTable(out io.Writer, asJSON bool, known []fleet.Outcome) *table {
	t := &table{out: out, style: term.StyleFor(out, os.Getenv), asJSON: asJSON}
	for _, o := range known {
		t.idWidth = max(t.idWidth, len(o.ID))
	}
	return t
}

func (t *table) row(o fleet.Outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.asJSON {
		line, _ := json.Marshal(o) // it came as JSON
		fmt.Fprintf(t.out, "%s\n", line)
		return
	}
	paint, cost, remarks := t.style.Bad, o.Cost(), []string{}
	switch {
	case o.Status.OK() || o.Status == fleet.Measured:
		paint = t.style.Good
	case o.Status == fleet.Queued || o.Status == fleet.Running || o.Status == fleet.Cancelled:
		paint, cost = t.style.Faint, ""
	}
	if o.Status == fleet.Running {
		remarks = append(remarks, "on "+o.Worker)
	}
	if o.Try > 1 {
		remarks = append(remarks, fmt.Sprint("try ", o.Try))
	}
	if o.Reason != "" {
		remarks = append(remarks, strings.Join(strings.Fields(o.Reason), " "))
	}
	t.idWidth = max(t.idWidth, len(o.ID))
	remark := plain.Visible(strings.Join(remarks, ", "))
	fmt.Fprintln(t.out, jobs.Row(t.idWidth, paint(string(o.Status)), plain.Visible(o.ID), cost, remark))
}

func summary(outcomes []fleet.Outcome) string {
	results := make([]batch.Result, len(outcomes))
	for i, o := range outcomes {
		results[i] = batch.Result{Status: o.Status, Bill: o.Bill}
	}
	return batch.Summary(results)
}
