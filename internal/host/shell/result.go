package shell

import (
	"io"
	"os"
	"strings"
	"time"

	"twa/internal/host/sandbox"
)

// Command is a shell script and how to run it.
type Command struct {
	Text string
	// Timeout is DefaultTimeout if it is not positive.
	Timeout time.Duration
	// Dir is where the command starts: absolute, or relative to the workspace.
	Dir string
	// Env holds further variables as NAME=value.
	Env []string
	// DropEnv names further variables of twa's environment that it must not inherit.
	DropEnv []string
	// Sandbox, if set, takes the place of the Shell's own.
	Sandbox *sandbox.Sandbox
	// Approved says that the user has already agreed to the command, as they know it.
	Approved bool
	// Typed tells Options.Approve that Text is no script, but input for a program
	// that is running in a Session.
	Typed bool
	// Server tells Options.Approve that twa itself wants this helper, and can do without it.
	Server bool
	// Shown says that the output is read by the model, not parsed. Then what looks like a secret is masked
	// too, as with Watch. Otherwise only known ones are, since a test's name may hold a made-up key.
	Shown bool
	// Watch, if set, is given the output as it comes, cleaned and masked, until Run returns.
	Watch func(text string)
}

// Result is how a command ended and what it printed.
type Result struct {
	// Output is stdout and stderr in the order written: valid UTF-8 without
	// control sequences, overwritten progress lines or secrets. Of long output it
	// holds the start and the end, around a line that says how much is missing.
	Output string
	// Dropped is the number of bytes missing from the middle of Output.
	Dropped int64
	// File is an owner-only file with the whole output, cleaned in the same way,
	// of which only the middle of a flood of over 16 MiB is missing. It is empty
	// for output of up to 512 bytes, and if the file could not be written.
	File string

	// ExitCode is the exit status: 128+n after signal n, StillRunning in a Session.
	ExitCode int
	// Answered says that the status came from a search that found nothing or a
	// comparison that found a difference.
	Answered bool
	TimedOut bool
	Duration time.Duration
	// Running lists what the command left in the background. It runs until the
	// Shell is closed, and its further output is discarded.
	Running []Process
	// Denial says what the sandbox refused and which flag allows it, if the output
	// shows a refusal. It is meant for both the model and the user.
	Denial string
}

// StillRunning is the ExitCode of a Session's command that has not ended.
const StillRunning = -1

// Process is a running process.
type Process struct {
	PID  int
	Name string
}

// Failed reports whether the command went wrong.
func (r Result) Failed() bool {
	return r.TimedOut || (r.ExitCode > 0 && !r.Answered)
}

// Open streams the fullest copy of the output: File if there is one, else Output.
func (r Result) Open() io.ReadCloser {
	if file, err := os.Open(r.File); err == nil {
		return file
	}
	return io.NopCloser(strings.NewReader(r.Output))
}
