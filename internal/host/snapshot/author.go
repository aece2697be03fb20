package snapshot

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sys/unix"

	"twa/internal/host/git"
	"twa/internal/host/trace"
	"twa/internal/text/secret"
)

// Author says whose a change is. The values are stored, so new ones go last.
//
//	Author       In the patch       Undone                    Rolled back by a strategy
//	User         no                 no                        no
//	Editor       yes                yes                       yes
//	Command      yes                yes                       yes
//	SideEffect   yes                yes                       only a deletion
//	Check        no                 in a file of the patch    no
//	Background   no                 in a file a command made  no
//	Checkout     no                 no                        no
//	Interrupted  but not committed  with Unclaimed            no
type Author uint8

// A trace shows which files a command left alone. Not every command has one, and the user may save a file that the
// command writes too. So whatever else changed while something ran may be the user's, and every version of it is saved.
const (
	User        Author = iota // nothing that twa ran wrote it, or another twa's editor wrote it
	Editor                    // twa's editor wrote it
	Command                   // it changed while a command of the model's ran that names it
	SideEffect                // it changed while a command of the model's ran that does not name it
	Check                     // it changed while a check or a git hook ran, or a command that has no reason to write it
	Checkout                  // it came with a submodule or a clone
	Background                // it changed while a process lived that a command had left behind
	Interrupted               // it changed between a kill during a command and the resume
)

func (a Author) String() string {
	switch a {
	case User:
		return "you"
	case Editor:
		return "twa's editor"
	case Command, Checkout:
		return "a command"
	default:
		return "a command, or you"
	}
}

// Step is one change to one file, and who made it.
type Step struct {
	Path          string
	Before, After version
	Author        Author
	Ignored       bool // git ignores the file
	Time          time.Time
}

func (s Step) inPatch() bool {
	return s.Author == Editor || !s.Ignored && (s.Author == Command || s.Author == SideEffect || s.Author == Interrupted)
}

// deliberate holds for what can be taken back unasked, since no save of the user's goes with it.
func (s Step) deliberate() bool {
	return s.inPatch() && s.Author != Interrupted && (s.Author != SideEffect || !s.After.exists())
}

// doubtful holds for what is as likely the user's as twa's.
func (s Step) doubtful() bool { return s.Author == Check || s.Author == Background }

// undoable returns the steps of one file that undo takes back. Bringing back a deleted file harms nobody.
func (h history) undoable() history {
	twas := slices.ContainsFunc(h, Step.inPatch)
	output := twas && !h[0].Before.exists() && !h.has(Editor) // such as the log of a server
	return h.only(func(s Step) bool {
		if s.doubtful() {
			return !s.After.exists() || s.Author == Check && twas || output
		}
		return s.Author != User && s.Author != Checkout
	})
}

// Activity is what twa has running. The zero value is nothing.
type Activity struct {
	Author Author // User, Command, Check or Background
	Text   string // of the model's commands, also those that live on in the background
	// Exhaustive says that Text names every file that the commands are meant to write.
	Exhaustive bool
	// Traces has one for each command.
	Traces []*trace.Trace
}

// leftAlone reports whether the traces prove that no command wrote a file, by this name or another hard link.
func (a Activity) leftAlone(root, name string) bool {
	mayHave := func(t *trace.Trace) bool { return t.MayHaveWritten(name) }
	return len(a.Traces) > 0 && !slices.ContainsFunc(a.Traces, mayHave) && !stat(root, name).Linked
}

// attribute sets the authors of steps that were made during an activity that began at since.
func (s *Store) attribute(ctx context.Context, steps []Step, during Activity, since time.Time, turnID string) {
	if during.Author == User || len(steps) == 0 {
		return
	}
	named, theirs, checkedOut := namesIn(during.Text), s.editedByOthers(turnID, since), s.checkoutsSince(ctx, since)
	// A new rule brings to light what earlier commands wrote, of which these traces say nothing.
	newRules := slices.ContainsFunc(steps, func(step Step) bool {
		return path.Base(step.Path) == ".gitignore" && !during.leftAlone(s.root, step.Path)
	})
	for i, step := range steps {
		uncovered := newRules && (!step.Before.exists() || step.Before.unread()) &&
			stat(s.root, step.Path).Stamp.Changed < since.UnixNano()
		switch {
		case theirs[Change{Path: step.Path, After: step.After}], !uncovered && during.leftAlone(s.root, step.Path):
			steps[i].Author = User
		case !step.Before.exists() && checkedOut(step):
			steps[i].Author = Checkout
		case named(step.Path) && (during.Author == Command || !step.Before.exists()): // a server names the code that the user edits
			steps[i].Author = Command
		case during.Author == Command && during.Exhaustive && !step.mayComeOfTests():
			steps[i].Author = Check
		case during.Author == Command:
			steps[i].Author = SideEffect
		default:
			steps[i].Author = during.Author
		}
	}
}

// mayComeOfTests holds for what a test run does without being told to, and the user seldom does meanwhile.
func (s Step) mayComeOfTests() bool {
	isRecord := slices.ContainsFunc([]string{".snap", ".lock", "-lock.json", "-lock.yaml", "go.sum"}, func(ending string) bool {
		return strings.HasSuffix(s.Path, ending)
	})
	return isRecord || s.Ignored && !secret.IsFile(s.Path)
}

// namesIn returns a test of whether a command mentions a file, by its last name or by a pattern such as *.py.
func namesIn(command string) func(file string) bool {
	var patterns []string
	separates := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("'\"`;:,=|&<>(){}", r) }
	for word := range strings.FieldsFuncSeq(command, separates) {
		// A star alone is likelier to be a product in a script.
		if word = path.Base(word); strings.ContainsFunc(word, unicode.IsLetter) || !strings.ContainsAny(word, "*?") {
			patterns = append(patterns, word)
		}
	}
	slices.Sort(patterns)
	words := slices.Compact(patterns)
	patterns = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.Contains(word, "*") })
	unquote := strings.NewReplacer(`\`, "", `'`, "", `"`, "")
	unquoted := unquote.Replace(command)
	return func(file string) bool {
		name := path.Base(file)
		_, found := slices.BinarySearch(words, name)
		if found || strings.ContainsFunc(name, separates) && strings.Contains(unquoted, unquote.Replace(name)) {
			return true
		}
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, name) // a malformed pattern matches nothing
			return matches
		})
	}
}

// editedByOthers returns what the editors of the workspace's other turns have written since a moment.
func (s *Store) editedByOthers(turnID string, since time.Time) map[Change]bool {
	written := map[Change]bool{}
	for _, id := range ids(s.dir, turnSuffix) {
		info, err := os.Stat(filepath.Join(s.dir, id+turnSuffix))
		if id == turnID || err != nil || info.ModTime().Before(since.Add(-clockTick)) {
			continue
		}
		turn, _ := s.turn(id) // a damaged record claims nothing
		for _, step := range turn.Steps {
			if step.Author == Editor && step.Time.After(since) {
				written[Change{Path: step.Path, After: step.After}] = true
			}
		}
	}
	return written
}

// checkoutsSince returns a test of whether a file is committed in a nested
// repository that was made after a moment. Removing it would leave that repository broken.
func (s *Store) checkoutsSince(ctx context.Context, since time.Time) func(Step) bool {
	blobs := map[string]map[string]bool{} // by the top of a repository
	return func(step Step) bool {
		top := git.Top(filepath.Join(s.root, path.Dir(step.Path)))
		if len(top) <= len(s.root) {
			return false
		}
		if _, asked := blobs[top]; !asked {
			blobs[top] = nil
			var st unix.Stat_t
			if mark := filepath.Join(top, ".git"); unix.Lstat(mark, &st) == nil && birth(mark, &st).After(since.Add(-clockTick)) {
				blobs[top] = committedBlobs(ctx, top)
			}
		}
		return blobs[top][step.After.Blob]
	}
}
