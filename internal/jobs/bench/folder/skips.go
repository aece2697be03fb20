package folder

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/jobs"
	"twa/internal/verify/testlog"
)

var skippedByPytest = lazy.Regexp(`(?m)^SKIPPED \[(\d+)\] (.+?\.py):`)

// pytestLog adds the modules that were skipped whole, which only pytest's summary names.
func pytestLog(r io.Reader) testlog.Log {
	var tail jobs.Tail
	log := testlog.Pytest(io.TeeReader(r, &tail))
	output := tail.String()
	summary := output[max(0, strings.LastIndex(output, "short test summary info")):]
	var modules []testlog.Test
	skips := 0
	for _, found := range skippedByPytest().FindAllStringSubmatch(summary, -1) {
		count, _ := strconv.Atoi(found[1]) // it is digits
		skips += count
		if !slices.ContainsFunc(log.Tests, func(test testlog.Test) bool { return test.Suite == found[2] }) {
			modules = append(modules, testlog.Test{ID: testlog.ID{Suite: found[2]}, Status: testlog.Skipped})
		}
	}
	// The summary says where skip was called, which for a single test may be in another file.
	if skips > len(log.With(testlog.Skipped)) {
		log.Tests = append(log.Tests, modules...)
	}
	return log
}

// meansToSkip reports whether the task itself leaves these single tests out, as it
// may one for another platform, and has others that tell a fix from none.
func meansToSkip(skipped []testlog.ID, output string, atStart func() (outcome, error)) bool {
	if missingModule().MatchString(output) {
		return false
	}
	untouched, err := atStart()
	return err == nil && len(untouched.Failures) > 0 && !slices.ContainsFunc(skipped, func(id testlog.ID) bool {
		return id.Name == "" || untouched.log.Status(id) != testlog.Skipped
	})
}

// diagnoseSkips blames the environment for gold tests that were skipped, unless
// there is a sign that they would run with another patch.
func (t *Task) diagnoseSkips(ctx context.Context, patch string, skipped []testlog.ID, output string, atStart func() (outcome, error)) error {
	// Check has seen them run with the reference.
	if reference, err := t.Reference(ctx); err != nil || reference != "" && reference != patch {
		return err
	}
	cause := ""
	if missing := missingModule().FindStringSubmatch(output); missing != nil {
		if t.provides(missing[1]) {
			return nil
		}
		cause = ": " + missing[0]
	}
	untouched, err := atStart()
	if err != nil || slices.ContainsFunc(skipped, untouched.ran) {
		return err
	}
	return fmt.Errorf("every gold test must pass, but %s is skipped here%s", skipped[0], cause)
}

// ran reports whether a test, or any test of a whole suite, had its say.
func (o outcome) ran(id testlog.ID) bool {
	return slices.ContainsFunc(o.log.Tests, func(test testlog.Test) bool {
		return test.Status != testlog.Skipped && test.Suite == id.Suite && test.Name != "" && (id.Name == "" || test.Name == id.Name)
	})
}
