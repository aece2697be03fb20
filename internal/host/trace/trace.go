// Package trace learns which files of a workspace a command writes, each just before the write. That tells the
// command's changes from what the user saves meanwhile, and gives twa time to save what is about to be destroyed.
//
// On Linux, a seccomp filter makes the calls that name a file to be changed wait for twa. It needs no privileges,
// and leaves reads and writes of data alone. It is evidence, and confines nothing.
package trace

import (
	"path"
	"strings"
	"sync"
)

// Effect is what a call is about to do to the file that it names.
type Effect int

// The effects. Only Move can harm what lies in a folder.
const (
	Alter    Effect = iota // create it, write into it, or change its mode
	Truncate               // discard its content
	Remove
	Replace // put another file or folder in its place, which fails for a folder that is not empty
	Move    // take it to another name
)

// Guard is called before each write, with a name relative to the workspace. Its error fails the call,
// and completes the words "refused to". It may be called again while a slow call is under way.
type Guard func(name string, effect Effect) error

// Trace follows one command and all that it starts. A nil Trace knows nothing. It is safe for concurrent use.
type Trace struct {
	root string

	mu      sync.Mutex
	guard   Guard
	started bool
	lost    bool            // a write may have gone unseen
	written map[string]bool // in lower case, since a file system may ignore case; what was moved ends in a slash
	refusal error
	mounter uint32 // the thread that sets up the sandbox, once it has mounted something
}

// New returns a Trace for the workspace at root, a path free of links.
func New(root string) *Trace { return &Trace{root: root, written: map[string]bool{}} }

// SetGuard replaces the guard. A command that starts without one is not traced.
func (t *Trace) SetGuard(guard Guard) {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.guard = guard
	}
}

// Start calls start, and traces the process that it starts if the system allows. That process cannot gain
// privileges, and cannot write files once twa has exited.
func (t *Trace) Start(start func() error) error {
	if t == nil {
		return start()
	}
	t.mu.Lock()
	wanted := t.guard != nil
	t.started, t.mounter = wanted, 0
	t.mu.Unlock()
	if !wanted {
		return start()
	}
	return t.startTraced(start)
}

// MayHaveWritten is false only if the command is known to have left a file alone.
func (t *Trace) MayHaveWritten(name string) bool {
	if t == nil {
		return true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	name = strings.ToLower(name)
	found := !t.started || t.lost || t.written[name]
	for ; !found && name != "."; name = path.Dir(name) {
		found = t.written[name+"/"]
	}
	return found
}

// TakeRefusal returns the guard's first error since the last call.
func (t *Trace) TakeRefusal() (err error) {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		err, t.refusal = t.refusal, nil
	}
	return err
}

// loseTrack notes that the command may write unseen.
func (t *Trace) loseTrack() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lost = true
}

// admit records a write, and reports whether it may go ahead.
func (t *Trace) admit(name string, effect Effect) bool {
	key := strings.ToLower(name)
	if effect == Move || effect == Replace {
		key += "/"
	}
	t.mu.Lock()
	t.written[key] = true
	guard := t.guard
	t.mu.Unlock()

	err := guard(name, effect)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.refusal == nil {
		t.refusal = err
	}
	return err == nil
}
