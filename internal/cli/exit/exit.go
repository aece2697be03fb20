// Package exit holds how twa and twa-fleet end: the signals that stop them, and
// their exit codes, on which scripts depend.
package exit

// The codes, as docs/usage.md explains them.
const (
	Done        = 0
	Error       = 1
	Usage       = 2 // the command line or the configuration is at fault
	Stopped     = 3 // work is left unfinished
	Unverified  = 4 // the work is finished, and its checks do not accept it
	Interrupted = 130
)
