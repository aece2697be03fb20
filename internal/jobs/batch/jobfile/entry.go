package jobfile

import (
	"cmp"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"twa/internal/config"
)

const (
	defaultIterations   = 5
	defaultFlakyReruns  = 100
	defaultCheckTimeout = 30 * time.Minute
)

// wholeJob is the key in places for the line where the job starts.
const wholeJob = ""

// entry is a job as it is written: its texts may hold placeholders.
type entry struct {
	Job
	runbook string
	with    map[string]string // an empty value is one that a runbook demands
	forEach *forEach
}

type readers = map[string]func(config.Node) error

// readEntry lays mappings over each other, so that a later one wins.
func readEntry(layers ...config.Node) (*entry, error) {
	e := &entry{with: map[string]string{}, Job: Job{
		MaxIterations: defaultIterations,
		CheckSeconds:  defaultCheckTimeout.Seconds(),
		places:        map[string]config.Node{wholeJob: layers[len(layers)-1]},
	}}
	known := e.readers()
	for key, read := range maps.Clone(known) {
		known[key] = func(n config.Node) error {
			e.places[key] = n
			return read(n)
		}
	}
	for _, layer := range layers {
		if err := layer.Fields(known); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (e *entry) readers() readers {
	return readers{
		"id":             into(&e.ID, config.Node.Text),
		"task":           into(&e.Task, whole(config.Node.Text)),
		"verify":         into(&e.Verify, whole(config.Node.Texts)),
		"setup":          into(&e.Setup, whole(config.Node.Texts)),
		"paths":          into(&e.Paths, globs),
		"repo":           into(&e.Repo, config.Node.Text),
		"commit":         into(&e.revision, config.Node.Text),
		"guard":          into(&e.Guard, config.Node.Bool),
		"flaky":          into(&e.Flaky, config.Node.Bool),
		"reruns":         into(&e.Reruns, positive),
		"max_iterations": into(&e.MaxIterations, positive),
		"max_cost":       into(&e.MaxCostUSD, dollars),
		"check_timeout":  into(&e.CheckSeconds, seconds),
		"model":          into(&e.Model, config.Node.Text),
		"strategy":       into(&e.Strategy, config.Node.Text),
		"item":           into(&e.Item, config.Node.Text),
		"series":         into(&e.Series, config.Node.Text),
		"runbook":        into(&e.runbook, config.Node.Text),
		"for_each":       into(&e.forEach, readForEach),
		"with":           e.readWith,
	}
}

func into[T any](target *T, read func(config.Node) (T, error)) func(config.Node) error {
	return func(n config.Node) (err error) {
		*target, err = read(n)
		return err
	}
}

// whole is for prose and commands, in which a # may be meant.
func whole[T any](read func(config.Node) (T, error)) func(config.Node) (T, error) {
	return func(n config.Node) (T, error) {
		value, err := read(n)
		return value, cmp.Or(err, n.CheckWhole())
	}
}

func (e *entry) readWith(n config.Node) error {
	values, err := n.Entries()
	if err != nil {
		return err
	}
	for _, value := range values {
		text := e.with[value.Key()]
		if !value.IsEmpty() {
			if text, err = whole(config.Node.Text)(value); err != nil {
				return err
			}
		}
		e.with[value.Key()] = text
	}
	return nil
}

func positive(n config.Node) (int, error) {
	number, err := n.Count()
	if err == nil && number == 0 {
		err = n.Errorf("must be at least 1")
	}
	return number, err
}

func dollars(n config.Node) (float64, error) {
	usd, err := n.Amount()
	if err == nil && usd == 0 {
		err = n.Errorf("must be more than 0; leave it out for no limit")
	}
	return usd, err
}

func seconds(n config.Node) (float64, error) {
	duration, err := n.Duration()
	if err == nil && duration == 0 {
		err = n.Errorf("must be more than 0")
	}
	return duration.Seconds(), err
}

func globs(n config.Node) ([]string, error) {
	patterns, err := names(n)
	if err != nil {
		return nil, err
	}
	if len(patterns) == 0 {
		return nil, n.Errorf("the list is empty")
	}
	for i, pattern := range patterns {
		switch item := n.Items()[i]; {
		case !filepath.IsLocal(pattern):
			return nil, item.Errorf("%q must be relative to the repository's root, and inside it", pattern)
		case strings.HasPrefix(pattern, "!"):
			return nil, item.Errorf("%q: a glob cannot be negated", pattern)
		case !doublestar.ValidatePattern(pattern):
			return nil, item.Errorf("%q is not a valid glob", pattern)
		}
	}
	return patterns, nil
}
