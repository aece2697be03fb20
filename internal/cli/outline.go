package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/cli/help"
	"twa/internal/code/syntax"
	"twa/internal/text/plain"
)

func outlineCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:     "outline PATH[::NAME]...",
		Short:   "Print the definitions of a file or class",
		Long:    "Print the definitions of a file or class, with their line ranges. It needs no key.",
		Example: "  twa outline src/shapes.py\n  twa outline src/shapes.py::Circle server.go",
		Args:    takes(1, help.Any),
		RunE: func(cmd *cobra.Command, targets []string) error {
			for _, target := range targets {
				text, err := outline(dir, target)
				if err != nil {
					return err
				}
				if len(targets) > 1 {
					text = target + "\n" + text
				}
				fmt.Fprint(cmd.OutOrStdout(), plain.Text(text))
			}
			return nil
		},
	}
	addWorkingDir(cmd.Flags(), &dir)
	return cmd
}

func outline(dir, target string) (string, error) {
	path, name, _ := strings.Cut(target, "::")
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	text, err := readSource(path)
	if err != nil {
		return "", err
	}
	file := syntax.Parse(filepath.ToSlash(path), text)
	if file.Language == "" {
		return "", fmt.Errorf("%s is not in a language that twa parses (%s)", path, strings.Join(syntax.Languages(), ", "))
	}
	if name != "" {
		found := file.Find(name)
		if len(found) == 0 {
			return "", fmt.Errorf("%s does not define %s%s", path, name, nearDefinition(file, name))
		}
		name = found[0].Name
	}
	if skeleton := file.Outline(text, name, 0); skeleton != "" {
		return skeleton, nil
	}
	return "[no definitions]\n", nil
}

func nearDefinition(file *syntax.File, name string) string {
	if near := file.Nearest(name); len(near) > 0 {
		return "; did you mean " + near[0] + "?"
	}
	return ""
}

// readSource reads as much of a file as is parsed, and enough more to show that it goes on.
func readSource(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, syntax.MaxSize+1))
}
