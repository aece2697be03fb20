package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/converter"

	"twa/internal/host/disk"
	"twa/internal/jobs/batch"
	"twa/internal/jobs/bench"
)

// Fetched is what Fetch found.
type Fetched struct {
	Outcomes []Outcome
	// Attempts are a benchmark's results.
	Attempts []bench.Result
}

// Fetch writes the files of the jobs that have ended to dir, as twa batch or
// twa bench would have left them. It needs no worker.
func (f *Fleet) Fetch(ctx context.Context, name, dir string) (fetched Fetched, err error) {
	l, err := f.loadList(ctx, name)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return fetched, err
	}
	for _, e := range l.Jobs {
		if l.Kind == JobFile {
			if err := batch.ClaimNames(dir, e.ID); err != nil {
				return fetched, RefusedError{fmt.Errorf("%s: %w", e.ID, err)}
			}
		}
	}
	fetched.Outcomes = make([]Outcome, len(l.Jobs))
	results := make([][]byte, len(l.Jobs))
	err = inParallel(ctx, len(l.Jobs), func(ctx context.Context, i int) (err error) {
		fetched.Outcomes[i], results[i], err = f.fetchJob(ctx, l, l.Jobs[i], dir)
		if fetched.Outcomes[i].ID = l.Jobs[i].ID; err != nil {
			return fmt.Errorf("%s: %w", l.Jobs[i].ID, err)
		}
		return nil
	})
	if err != nil {
		return fetched, err
	}
	if l.Kind == JobFile {
		return fetched, saveJobResults(dir, fetched.Outcomes, results)
	}
	for _, data := range results {
		var attempts []bench.Result
		if err := json.Unmarshal(data, &attempts); data != nil && err != nil {
			return fetched, err
		}
		fetched.Attempts = append(fetched.Attempts, attempts...)
	}
	return fetched, bench.Assemble(dir, fetched.Attempts)
}

// fetchJob returns the job's results file, which Fetch merges, and writes its other files.
func (f *Fleet) fetchJob(ctx context.Context, l list, e entry, dir string) (Outcome, []byte, error) {
	workflowID := l.workflowID(e)
	s, err := f.state(ctx, workflowID, false)
	if err != nil || s.Archive == "" {
		return s.Outcome, nil, err
	}
	parts := map[int][]byte{}
	for events := f.temporal.GetWorkflowHistory(ctx, workflowID, s.runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		if err != nil {
			return s.Outcome, nil, err
		}
		var p part
		signal := event.GetWorkflowExecutionSignaledEventAttributes()
		if signal.GetSignalName() == partSignal && converter.GetDefaultDataConverter().FromPayloads(signal.Input, &p) == nil &&
			p.Archive == s.Archive {
			parts[p.Index] = p.Data
		}
	}
	var packed bytes.Buffer
	for _, index := range slices.Sorted(maps.Keys(parts)) {
		packed.Write(parts[index])
	}
	if digestOf(packed.Bytes()) != s.Archive {
		return s.Outcome, nil, fmt.Errorf("its history holds %d parts that do not make up its files", len(parts))
	}
	content, err := unpack(packed.Bytes())
	if err != nil {
		return s.Outcome, nil, err
	}
	results := content[batch.ResultsFile].data
	delete(content, batch.ResultsFile)
	if l.Kind == JobFile {
		if err := setAside(dir, e.ID, content); err != nil {
			return s.Outcome, nil, err
		}
	}
	return s.Outcome, results, content.write(dir)
}

func saveJobResults(dir string, outcomes []Outcome, sent [][]byte) error {
	var all []batch.Result
	for i, o := range outcomes {
		results := []batch.Result{{ID: o.ID, Status: o.Status, Reason: o.Reason, Bill: o.Bill}}
		if sent[i] != nil {
			if err := json.Unmarshal(sent[i], &results); err != nil {
				return fmt.Errorf("%s: %w", o.ID, err)
			}
		} else if o.Status != Errored && o.Status != Unfinished {
			results[0].Status, results[0].Reason = batch.Unfinished, strings.TrimSuffix(string(o.Status)+": "+o.Reason, ": ")
		}
		all = append(all, results...)
		if o.Status != batch.Validated {
			if err := setAside(dir, o.ID, nil); err != nil {
				return err
			}
		}
	}
	return batch.SaveResults(dir, all)
}

// setAside renames a job's patch and description unless they are the ones to come, so that
// every *.patch is a valid one. They may be an earlier fetch's, or the user's own.
func setAside(dir, id string, coming files) error {
	for _, name := range []string{id + batch.PatchSuffix, id + batch.DescriptionSuffix} {
		path := filepath.Join(dir, name)
		if data, err := os.ReadFile(path); disk.IsAbsent(err) || len(data) > 0 && bytes.Equal(data, coming[name].data) {
			continue
		}
		aside := path + ".earlier"
		for n := 2; exists(aside); n++ {
			aside = fmt.Sprint(path, ".earlier-", n)
		}
		if err := os.Rename(path, aside); err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
