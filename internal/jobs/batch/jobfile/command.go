package jobfile

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"twa/internal/text/script"
)

// checkCommands finds a command that no change to the code could make pass, or fail.
func (e *entry) checkCommands() error {
	v := maps.Clone(e.with)
	v[item] = item
	job := e.job(v)
	for _, list := range []struct {
		key      string
		commands []string
	}{{"setup", job.Setup}, {"verify", job.Verify}} {
		for _, command := range list.commands {
			if err := checkCommand(command, v); err != nil {
				return e.Errorf(list.key, "`%.500s` %w", strings.TrimSpace(command), err)
			}
		}
	}
	return nil
}

func checkCommand(command string, v values) error {
	file, err := script.Parse(command)
	if err != nil {
		// The parser refuses a few things that bash takes, and then nothing can be quoted safely.
		if !v.standIn(command) && exec.Command("bash", "-n", "-c", command).Run() == nil {
			return nil
		}
		return fmt.Errorf("is not valid bash: %w", err)
	}
	if len(file.Stmts) == 0 {
		return errors.New("is only a comment")
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		for _, word := range call.Args {
			if name := placeholder().FindString(word.Lit()); name != "" && strings.HasPrefix(word.Lit(), name) {
				return fmt.Errorf("uses %s, which has no value; put it in quotes if it is no placeholder", name)
			}
		}
	}
	return nil
}
