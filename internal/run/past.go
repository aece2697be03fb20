package run

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"twa/internal/config"
	"twa/internal/runlog"
)

// Past is an earlier run, as far as its log tells.
type Past struct {
	runlog.Summary

	ID      string
	Path    string
	Subject string // the start of the first request

	firstModel string // Start has the latest
}

// History yields the runs in which something was asked, the last used first.
// Unless root is empty, they are those of the workspace there.
func History(folders config.Folders, root string) iter.Seq[*Past] {
	return func(yield func(*Past) bool) {
		for _, path := range runlog.Folder(folders.Runs()).List() {
			// One damaged log must not hide the others. Resuming it names the damage.
			if past, _ := readPast(path, root); past != nil && past.Subject != "" && !yield(past) {
				return
			}
		}
	}
}

// FindPast returns the one run that id names.
func FindPast(folders config.Folders, id string) (*Past, error) {
	path, err := runlog.Folder(folders.Runs()).FindOne(id)
	if err != nil {
		return nil, err
	}
	past, err := readPast(path, "")
	if past == nil && err == nil {
		err = fmt.Errorf("%s holds no run", path)
	}
	return past, err
}

// readPast returns nil for a log that does not start as a run in root.
func readPast(path, root string) (past *Past, _ error) {
	for event, err := range runlog.ReadFile(path) {
		if errors.Is(err, runlog.ErrCutOff) {
			break
		} else if err != nil {
			return past, err
		}
		if past == nil {
			if event.Start == nil || root != "" && event.Start.Workspace != root {
				return nil, nil
			}
			past = &Past{ID: runlog.IDOf(path), Path: path, Subject: subject(event.Start.Task), firstModel: event.Start.Model}
		}
		past.Apply(event)
		if event.Type == runlog.TypeMessage && past.Subject == "" {
			past.Subject = subject(event.Text)
		}
	}
	return past, nil
}

// Carry gives settings the run's model, server, tier, cost limit and checks, where
// flags do not name others.
func (p *Past) Carry(settings *config.Settings, flags config.Flags) {
	if flags.Model == "" && p.Start.Model != "" { // `twa fix` may have had none
		if p.Start.Model != p.firstModel && p.Start.Model != settings.Model { // the configured server and key are another model's
			*settings = settingsFor(p.Start.Model, p.firstModel, *settings)
			settings.BaseURL = cmp.Or(flags.BaseURL, p.Start.BaseURL, settings.BaseURL)
			settings.APIKey = cmp.Or(flags.APIKey, settings.APIKey)
		}
		settings.Model = p.Start.Model
		settings.BaseURL = cmp.Or(settings.BaseURL, p.Start.BaseURL)
	}
	if flags.HalfPrice == nil {
		settings.HalfPrice = p.Start.HalfPrice
	}
	if flags.MaxCost == nil {
		settings.CostLimit = cmp.Or(p.Start.MaxCostUSD, settings.CostLimit)
	}
	if len(settings.Verify) == 0 {
		settings.Verify = p.Start.Verify
	}
}

// texts returns the Text of each event of one type.
func texts(events []runlog.Event, kind runlog.Type) (found []string) {
	for _, event := range events {
		if event.Type == kind {
			found = append(found, event.Text)
		}
	}
	return found
}
