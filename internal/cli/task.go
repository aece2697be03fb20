package cli

import (
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"twa/internal/host/disk"
	"twa/internal/text/plain"
	"twa/internal/text/spelling"
)

// maxTaskFile is more than any model's window holds.
const maxTaskFile = 4 << 20

// readTask returns the task's text followed by that of its file, or "" if neither is given.
func readTask(cmd *cobra.Command, text, file string) (string, error) {
	text = strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD"))
	if file == "" && cmd.Flags().Changed("task-file") { // an unset shell variable, most likely
		return "", usageErrorf("--task-file: the name is empty")
	}
	if file == "" {
		return text, nil
	}
	more, err := readText(cmd, file, maxTaskFile)
	if err != nil {
		return "", err
	}
	// A pasted terminal log brings its colour codes along.
	if more = strings.TrimSpace(plain.Text(more)); more == "" {
		return "", usageErrorf("the task file %s is empty", file)
	}
	return strings.TrimSpace(text + "\n\n" + more), nil
}

// readText reads a text file however it was saved; "-" is standard input.
func readText(cmd *cobra.Command, file string, limit int64) (string, error) {
	source := cmd.InOrStdin()
	if file == "-" {
		file = "standard input"
	} else {
		opened, err := disk.OpenInput(file)
		if err != nil {
			return "", usageError(err)
		}
		defer opened.Close()
		source = opened
	}
	data, err := readUntilCancelled(cmd, io.LimitReader(source, limit+1))
	if err != nil {
		return "", usageError(err)
	}
	if int64(len(data)) > limit {
		return "", usageErrorf("%s is over %d MiB", file, limit>>20)
	}
	text, err := plain.Decode(file, data)
	if err != nil {
		return "", usageError(err)
	}
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) {
			return "", usageErrorf("%s:%d: not UTF-8 text: save it as UTF-8", file, i+1)
		}
	}
	return text, nil
}

// readUntilCancelled lets Ctrl+C end a wait for standard input.
func readUntilCancelled(cmd *cobra.Command, r io.Reader) (data []byte, err error) {
	type read struct {
		data []byte
		err  error
	}
	done := make(chan read, 1)
	go func() {
		data, err := io.ReadAll(r)
		done <- read{data, err}
	}()
	select {
	case got := <-done:
		return got.data, got.err
	case <-cmd.Context().Done():
		return nil, cmd.Context().Err()
	}
}

// checkTaskArgs keeps a slip on the command line from being sent to a model and paid for.
func checkTaskArgs(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if cmd.ArgsLenAtDash() != 0 && !cmd.Flags().Changed("interactive") {
		if err := checkNotACommand(cmd, args[0]); err != nil {
			return err
		}
	}
	if len(args) > 1 {
		return usageErrorf("the task must be one argument; put it in quotes: twa %q", strings.Join(args, " "))
	}
	return nil
}

// checkNotACommand refuses a single word that was probably meant to run
// something. It also knows the words that are commands in other agents.
func checkNotACommand(root *cobra.Command, word string) error {
	sentences := []string{"Fix", "Review", "Verify"} // with a capital, these commands read as tasks
	if word = strings.TrimSpace(word); word == "" || strings.ContainsAny(word, " \n") || slices.Contains(sentences, word) {
		return nil
	}
	meanings := map[string]string{
		"help": "--help", "version": "--version", "resume": "--resume ID", "continue": "--continue", "list-tools": "--list-tools",
		"chat": "-i", "interactive": "-i", "config": "edit config", "login": "edit", "setup": "edit", "sessions": "runs",
		"run": `"TASK"`, "exec": `"TASK"`, "init": "doctor",
	}
	for _, cmd := range root.Commands() {
		meanings[cmd.Name()] = cmd.Name()
	}
	if near := spelling.Nearest(word, slices.Sorted(maps.Keys(meanings))); len(near) > 0 {
		return usageErrorf("%q is not a command; did you mean `twa %s`?\nTo send it as a task: twa -- %s", word, meanings[near[0]], word)
	}
	return nil
}
