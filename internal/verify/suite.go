package verify

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/code/index"
	"twa/internal/host/disk"
	"twa/internal/verify/runner"
	"twa/internal/verify/testlog"
)

const (
	// smallSuite is the number of units up to which a suite is run in one go, and
	// nearUnits how many of a larger one are run first.
	smallSuite, nearUnits = 12, 4
	// longRun bounds the tests that a task is about, and a suite that cannot be run in parts.
	longRun = 10 * time.Minute
)

// suite is the tests of one runner, and how far they have been run.
type suite struct {
	runner.Runner
	// owner says that the change is to the suite's own module. Its tests must then start.
	owner bool

	units   []string // the old tests, likeliest to break first
	pending []string
	// edited are the units whose tests were added, changed or deleted, and
	// helpers says that something has changed which any test may use.
	edited      []string
	helpers     bool
	helperDirs  []string
	editedTests []testlog.ID // by their definitions' names

	started bool          // some test has run
	trouble string        // why one did not
	crashes int           // runs that did not start, with or without the change
	done    int           // units that have run
	spent   time.Duration // on the old tests on the new code
	pace    time.Duration // of a unit, lately
}

// suites returns those that the change can affect, its own first.
func (c *check) suites() []*suite {
	runners, changed := c.project.Runners(), pathsOf(c.changes)
	// Any test may read a data file, or start a program in another language.
	foreign := slices.ContainsFunc(changed, func(file string) bool {
		return !slices.ContainsFunc(runners, func(r runner.Runner) bool { return r.Module().Speaks(file) })
	})
	related := c.relatedTests()
	var own, others []*suite
	for _, r := range runners {
		if s := c.newSuite(r, related); slices.ContainsFunc(changed, r.Module().Owns) || c.goal.tests {
			s.owner, own = true, append(own, s)
		} else if foreign || slices.ContainsFunc(changed, r.Module().Speaks) {
			others = append(others, s)
		}
	}
	return append(own, others...)
}

func (c *check) newSuite(r runner.Runner, related []string) *suite {
	s := &suite{Runner: r}
	var added, deleted []string
	for _, change := range c.changes {
		switch unit := r.UnitOf(change.Path); {
		case c.splitsTests(change):
			s.helpers = s.helpers || subpath.Within(change.Path, r.Module().Dir)
			s.noteEdits(unit, change)
		case !isTestSide(change.Path):
		case unit == "":
			s.helpers = s.helpers || subpath.Within(change.Path, r.Module().Dir)
			s.helperDirs = append(s.helperDirs, path.Dir(change.Path))
		case unit == change.Path && !change.Before.Exists:
			s.edited, added = append(s.edited, unit), append(added, unit)
		default:
			s.edited, deleted = append(s.edited, unit), append(deleted, unit)
			s.noteEdits(unit, change)
		}
	}
	all := lists.Distinct(slices.Concat(r.Units(pathsOf(c.changes)), deleted))
	ordered := slices.Clone(s.edited)
	for _, file := range related {
		ordered = append(ordered, r.UnitOf(file))
	}
	isOld := map[string]bool{}
	for _, unit := range all {
		isOld[unit] = !slices.Contains(added, unit)
	}
	s.edited = lists.Distinct(s.edited)
	s.units = lists.Distinct(append(lists.Keep(ordered, func(unit string) bool { return isOld[unit] }), lists.Keep(all, func(unit string) bool {
		return isOld[unit]
	})...))
	s.pending = s.units
	return s
}

// mayUseHelpers reports whether a unit lies under a changed helper's folder. One in a folder with no tests may serve any.
func (s *suite) mayUseHelpers(unit string) bool {
	return s.helpers && (len(s.helperDirs) == 0 || slices.ContainsFunc(s.helperDirs, func(dir string) bool {
		return subpath.Within(unit, dir) || !slices.ContainsFunc(s.units, func(other string) bool { return subpath.Within(other, dir) })
	}))
}

// nearest returns the units to run first, or nothing for all.
func (c *check) nearest(s *suite) (units []string, wanted bool) {
	if paths := c.goal.testPaths(c.project.Files); c.goal.tests {
		within := func(unit string) bool {
			return slices.ContainsFunc(paths, func(name string) bool { return subpath.Within(unit, name) || s.UnitOf(name) == unit })
		}
		if units = lists.Keep(s.units, within); len(units) > 0 && len(units) < len(s.units) {
			return lists.Distinct(append(units, s.edited...)), true
		}
		if len(units) > 0 || len(s.units) == 0 && slices.ContainsFunc(paths, func(name string) bool {
			return subpath.Within(name, s.Module().Dir) || subpath.Within(s.Module().Dir, name)
		}) {
			return nil, true
		}
	}
	if known := c.knownDuration(s); len(s.units) <= smallSuite || known > 0 && known < c.opts.Budget/6 {
		return nil, false
	}
	return lists.Distinct(slices.Concat(s.edited, s.units[:nearUnits])), false
}

// testNearest runs the tests that bear most on the change, under coverage, and the new tests.
func (c *check) testNearest(ctx context.Context, s *suite) {
	c.evidence.Held.OfUnits += len(s.units)
	if c.failed() || !s.owner && time.Now().After(c.deadline) {
		return
	}
	units, wanted := c.nearest(s)
	r := request{suite: s, cell: newCodeOldTests, units: units, watch: c.watch(), timeout: 3 * c.opts.Budget}
	if wanted || len(s.units) == 0 {
		r.timeout = max(r.timeout, longRun)
	}
	s.pending = lists.Keep(s.units, func(unit string) bool { return len(units) > 0 && !slices.Contains(units, unit) })
	c.testBatch(ctx, batch{request: r, first: true, wanted: wanted})
}

// testRest runs the other tests in growing batches, until the budget is spent.
func (c *check) testRest(ctx context.Context, s *suite) {
	if !c.goal.tests && !slices.ContainsFunc(c.changes, func(change disk.Change) bool { return !isProse(change.Path) }) {
		return
	}
	if known := c.knownDuration(s); known > 0 {
		s.pace = known / time.Duration(max(len(s.units), 1))
	}
	for size := 3 * nearUnits; len(s.pending) > 0 && !c.failed() && ctx.Err() == nil && s.crashes < maxCrashes; size *= 3 {
		left := time.Until(c.deadline)
		if left < c.opts.Budget/20 {
			return
		}
		fit := max(int(left/max(s.pace, time.Millisecond)), 1)
		if size = min(size, fit, len(s.pending)); fit >= len(s.pending) {
			size = len(s.pending)
		}
		r := request{suite: s, cell: newCodeOldTests, units: s.pending[:size], timeout: left + c.opts.Budget/10}
		if c.wantsReach() {
			r.watch = c.watch()
		}
		s.pending = s.pending[size:]
		c.testBatch(ctx, batch{request: r})
	}
	if s.done == len(s.units) && s.started {
		c.rememberDuration(s)
	}
}

func isProse(file string) bool {
	return slices.Contains([]string{".md", ".rst", ".adoc"}, path.Ext(file)) && index.RoleOf(file) == index.Doc
}

func (c *check) durationFile(s *suite) string {
	return filepath.Join(c.cacheFolder(), digest(s.Usage())+".duration")
}

// knownDuration is how long the whole suite took last time, or 0.
func (c *check) knownDuration(s *suite) time.Duration {
	if c.cacheFolder() == "" {
		return 0
	}
	text, _ := os.ReadFile(c.durationFile(s))
	known, _ := time.ParseDuration(string(text))
	return known
}

func (c *check) rememberDuration(s *suite) {
	if c.cacheFolder() != "" {
		_ = os.WriteFile(c.durationFile(s), []byte(s.spent.String()), 0o600) // without it the suite is run in parts
	}
}

// doubtUntested keeps a change from passing while the tests that there are for it could not run.
func (c *check) doubtUntested(suites []*suite) {
	for _, s := range suites {
		if partial, ok := s.Runner.(runner.Partial); ok && s.owner && len(partial.LeftOut()) > 0 {
			c.doubt("found no installed runner for tests such as %s; %s", partial.LeftOut()[0], verifyHint)
		}
		if !s.started && s.trouble != "" {
			report := c.note
			if s.owner {
				report = c.doubt
			}
			report("`%s` cannot start: %s; %s", s.Usage(), s.trouble, verifyHint)
		}
	}
	for _, code := range c.code {
		hasRunner := slices.ContainsFunc(suites, func(s *suite) bool { return s.Module().Speaks(code.path) })
		if i := slices.IndexFunc(c.project.Files, func(file string) bool {
			return path.Ext(file) == path.Ext(code.path) && index.IsTestFile(file) && index.RoleOf(file) == index.Test &&
				!slices.Contains(pathsOf(c.changes), file)
		}); i >= 0 && !hasRunner {
			c.doubt("found no installed runner for tests such as %s; %s", c.project.Files[i], verifyHint)
		}
	}
}
