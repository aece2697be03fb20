package runlog

import "time"

// DefaultTaskID labels a task that was given no id.
const DefaultTaskID = "task"

// DefaultRunID labels a run that was given no id.
func DefaultRunID(now time.Time) string { return now.Format("run_2006-01-02_15-04-05") }
