// Package exitcode names the exit codes of twa and twa-fleet. Scripts depend on them.
package exitcode

// The codes, as docs/usage.md explains them.
const (
	Done        = 0
	Error       = 1
	Usage       = 2 // the command line or the configuration is at fault
	Stopped     = 3 // work is left unfinished
	Unverified  = 4 // the work is finished, and its checks do not accept it
	Interrupted = 130
)
