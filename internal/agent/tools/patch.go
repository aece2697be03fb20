package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"twa/internal/agent"
)

const patchStart, patchEnd = "*** Begin Patch\n", "\n*** End Patch"

// patchStep is one edit of a patch in the "*** Begin Patch" format.
type patchStep struct {
	operation, path, old, new string
}

// patch applies a patch step by step, and stops at the first that fails.
func (s *Set) patch(ctx context.Context, text string) (agent.Result, error) {
	steps, err := parsePatch(text)
	if err != nil {
		return agent.Result{}, err
	}
	var total agent.Result
	for i, step := range steps {
		e := &editing{Set: s, target: target{path: s.stored(step.path)}, old: step.old, new: step.new}
		if total = joinResults(total, e.apply(ctx, step.operation, 0)); total.IsError {
			total.Text += fmt.Sprintf("\nThe patch stopped at part %d of %d.", i+1, len(steps))
			break
		}
	}
	return total, nil
}

func parsePatch(text string) ([]patchStep, error) {
	_, body, begun := strings.Cut(strings.ReplaceAll(text, "\r\n", "\n"), patchStart)
	body, _, ended := strings.Cut(body, patchEnd)
	if !begun || !ended {
		return nil, errors.New("diff must stand between the lines *** Begin Patch and *** End Patch")
	}
	var steps []patchStep
	for section := range strings.SplitSeq(strings.TrimPrefix(strings.TrimLeft(body, "\n"), "*** "), "\n*** ") {
		heading, lines, _ := strings.Cut(section, "\n")
		kind, path, _ := strings.Cut(heading, ":")
		path = strings.TrimSpace(path)
		switch {
		case kind == "End of File":
		case kind == "Delete File" && path != "":
			steps = append(steps, patchStep{operation: "delete", path: path})
		case kind == "Add File" && path != "":
			_, repl := hunkSides(lines)
			steps = append(steps, patchStep{operation: "create", path: path, new: repl})
		case kind == "Update File" && path != "":
			hunks, err := parseHunks(path, lines)
			if err != nil {
				return nil, err
			}
			steps = append(steps, hunks...)
		default:
			return nil, fmt.Errorf("the patch has %q where Update File, Add File or Delete File should be", firstLine(heading))
		}
	}
	if len(steps) == 0 {
		return nil, errors.New("the patch changes nothing")
	}
	return steps, nil
}

func parseHunks(path, lines string) (steps []patchStep, _ error) {
	for hunk := range strings.SplitSeq("\n"+lines, "\n@@") {
		_, hunk, _ = strings.Cut(hunk, "\n") // the rest of the @@ line
		old, repl := hunkSides(hunk)
		if old == repl {
			continue
		}
		if old == "" {
			return nil, fmt.Errorf("a hunk of %s has no line to find its place by", path)
		}
		steps = append(steps, patchStep{operation: "replace", path: path, old: old, new: repl})
	}
	return steps, nil
}

func hunkSides(hunk string) (old, repl string) {
	var before, after strings.Builder
	for line := range strings.Lines(hunk) {
		line = strings.TrimSuffix(line, "\n") + "\n"
		switch line[0] {
		case '-':
			before.WriteString(line[1:])
		case '+':
			after.WriteString(line[1:])
		default:
			before.WriteString(strings.TrimPrefix(line, " "))
			after.WriteString(strings.TrimPrefix(line, " "))
		}
	}
	return before.String(), after.String()
}
