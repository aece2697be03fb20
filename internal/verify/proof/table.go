package proof

// Outcome is how one test fared in one run.
type Outcome uint8

// The outcomes.
const (
	Absent Outcome = iota // the run had no such test
	Passed
	Skipped // or expected to fail
	Failed
	Unloaded // its file did not import or compile, or the runner did not start
	Unknown  // the run ended before the test's turn
)

func (o Outcome) fails() bool { return o == Failed || o == Unloaded }

// Row is one test's outcome in four runs.
type Row struct {
	A, B Outcome // on the old code: its old form, and its new form
	C, D Outcome // the same on the new code
	// Edited says that the test's own text has changed.
	Edited bool
}

// Finding is what a Row says of the change.
type Finding uint8

// The findings.
const (
	Nothing    Finding = iota
	Witness            // it fails without the change, and passes with it
	Regression         // it passed before, and fails now
	NewFailure         // it fails, and did not run before
	OldFailure         // it fails with or without the change
	Rewritten          // its old form fails on the new code, and it was edited, skipped or deleted
	Lost               // it passed before, and the new code keeps it from running
	Undecided          // it fails, and how it fared before is not known
)

// Finding reads the row.
func (r Row) Finding() Finding {
	switch {
	case r.A == Passed && r.D.fails():
		return Regression
	case r.D == Failed && r.A == Failed:
		return OldFailure
	case r.D == Failed && (r.A == Absent || r.A == Skipped):
		return NewFailure
	case r.D == Failed:
		return Undecided
	case r.D.fails() || r.D == Unknown:
		return Nothing // the failure of its file has a row of its own
	case r.C == Failed && r.A != Absent || r.C == Unloaded && r.A == Passed:
		return Rewritten
	case r.A == Passed && r.C != Passed && r.D != Passed:
		return Lost
	case r.A == Passed && r.B == Unloaded && !r.Edited:
		return Nothing // a new test beside it does not compile on the old code
	case r.B.fails() && r.D == Passed:
		return Witness
	}
	return Nothing
}
