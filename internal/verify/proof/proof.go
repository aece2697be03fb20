// Package proof is the gate's rule: evidence in, verdict out. It runs and reads nothing.
package proof

import (
	"fmt"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/runlog"
)

// Evidence is all that the gate has found out about a change.
type Evidence struct {
	// Failures are the tests, findings and commands that fail because of the change, or that the task must mend.
	Failures []string
	// Doubts are the things that should have been checked, and could not be.
	Doubts []string

	// OwnCommands says that the user's commands took the place of all that follows.
	OwnCommands bool
	// Refactor says that the change is declared to keep behaviour, so that it can have no witness.
	Refactor bool

	Witnesses []Testimony
	Reach     Reach
	Held      Held
}

// Testimony is a test or check that fails without the change, passes with it, and runs changed code.
type Testimony struct {
	Name string
	// Vouches are the files of Reach.Unmeasured that it is a test of.
	Vouches []string
	// IsLinter marks the witness of a task about lint. It reads the code, which therefore need not run.
	IsLinter bool
}

// Reach says how much of the changed code ran in the tests and checks that passed.
type Reach struct {
	// Ran and Missed are changed functions, or files whose top level changed.
	Ran, Missed []string
	// Lines are the changed lines that did not run, within what did.
	Lines []string
	// Unmeasured is changed code for which there is no coverage, and Data the other changed files.
	Unmeasured, Data []string
}

// Held says how the project's existing tests fared on the new code.
type Held struct {
	Passed         int
	Units, OfUnits int // the test files or packages that ran, and all that there are
	OldFailures    int
	// Rewritten and Lost are the tests with those findings.
	Rewritten, Lost []string
}

// Verdict applies the rule. For a change that is not verified, it says what is missing.
func (e Evidence) Verdict() (verdict runlog.Verdict, missing []string) {
	if len(e.Failures) > 0 {
		return runlog.Failed, nil
	}
	missing = slices.Clone(e.Doubts)
	if !e.OwnCommands {
		missing = slices.Concat(missing, e.missingWitness(), e.missingReach(), e.missingHeld())
	}
	if len(missing) > 0 {
		return runlog.NotVerified, missing
	}
	return runlog.Passed, nil
}

func (e Evidence) missingWitness() []string {
	switch {
	case len(e.Witnesses) > 0:
		return nil
	case !e.Refactor:
		return []string{"no test or check fails before the change, passes after it and runs the changed code"}
	case len(e.Reach.Ran) == 0 || e.Held.Passed == 0:
		return []string{"no existing test is known to run the changed code"}
	}
	return nil
}

func (e Evidence) missingReach() []string {
	if slices.ContainsFunc(e.Witnesses, func(w Testimony) bool { return w.IsLinter }) {
		return nil
	}
	unvouched := lists.Keep(e.Reach.Unmeasured, func(file string) bool {
		return !slices.ContainsFunc(e.Witnesses, func(w Testimony) bool { return slices.Contains(w.Vouches, file) })
	})
	return slices.Concat(say("no passing test or check ran %s", e.Reach.Missed), say("cannot tell whether any test ran %s", unvouched))
}

func (e Evidence) missingHeld() []string {
	missing := slices.Concat(
		say("changed expectation: %s fails in its old form, and was edited or removed", e.Held.Rewritten),
		say("%s passed before the change, and no longer runs", e.Held.Lost),
	)
	if e.Held.Passed == 0 && e.Held.OldFailures > 0 && len(e.Witnesses) > 0 {
		missing = append(missing, "none of the project's tests passes, with or without the change")
	}
	return missing
}

// Summary words the evidence in three lines.
func (e Evidence) Summary() *runlog.Evidence {
	return &runlog.Evidence{Witness: e.witnessLine(), Reached: e.Reach.line(), Held: e.Held.line()}
}

func (e Evidence) witnessLine() string {
	switch {
	case len(e.Witnesses) > 1:
		return fmt.Sprintf("%s and %d more fail before the change and pass after it", e.Witnesses[0].Name, len(e.Witnesses)-1)
	case len(e.Witnesses) == 1:
		return e.Witnesses[0].Name + " fails before the change and passes after it"
	case e.Refactor:
		return "none needed: the change is declared to keep behaviour"
	}
	return "none"
}

func (r Reach) line() string {
	parts := slices.Concat(say("%s", r.Ran), say("not %s", r.Missed), say("not the lines %s", r.Lines),
		say("unknown for %s", slices.Concat(r.Unmeasured, r.Data)))
	if len(parts) == 0 {
		return "no code changed"
	}
	return strings.Join(parts, "; ")
}

func (h Held) line() string {
	if h.Passed+h.OldFailures+h.OfUnits == 0 {
		return "no existing tests ran"
	}
	line := fmt.Sprintf("%d existing tests pass", h.Passed)
	if h.Passed == 1 {
		line = "1 existing test passes"
	}
	if h.Units < h.OfUnits {
		line += fmt.Sprintf(", in %d of %d files or packages", h.Units, h.OfUnits)
	}
	if h.OldFailures > 0 {
		line += fmt.Sprintf("; %d failed before the change too", h.OldFailures)
	}
	return line
}

// say words a list, unless it is empty.
func say(format string, items []string) []string {
	const named = 4
	if len(items) == 0 {
		return nil
	}
	return []string{fmt.Sprintf(format, lists.Some(items, ", ", named))}
}
