// Command manual writes the man pages and shell completions of a release, from
// the programs' own command trees. It is apart from them, and so adds nothing to their size.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"twa/internal/base/version"
	"twa/internal/cli"
	"twa/internal/cli/fleetcli"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: manual SHARE-FOLDER DATE")
		os.Exit(2)
	}
	for _, program := range programs() {
		if err := write(os.Args[1], os.Args[2], program); err != nil {
			fmt.Fprintln(os.Stderr, "manual:", err)
			os.Exit(1)
		}
	}
}

// programs returns the trees with --version, which cobra adds only when they run.
func programs() []*cobra.Command {
	roots := []*cobra.Command{cli.Tree("twa"), fleetcli.Tree(), cli.Tree("busy-agent")}
	for _, root := range roots {
		root.InitDefaultVersionFlag()
	}
	return roots
}

// walk returns a command and all those under it.
func walk(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		if !sub.Hidden { // only twa itself calls it
			all = append(all, walk(sub)...)
		}
	}
	return all
}

func write(share, date string, root *cobra.Command) error {
	var bash, zsh, fish bytes.Buffer
	if err := errors.Join(root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh), root.GenFishCompletion(&fish, true)); err != nil {
		return err
	}
	for pattern, content := range map[string][]byte{
		"man/man1/%s.1":                     []byte(manPage(root, "twa "+version.String(), date)),
		"bash-completion/completions/%s":    bash.Bytes(),
		"zsh/site-functions/_%s":            zsh.Bytes(),
		"fish/vendor_completions.d/%s.fish": fish.Bytes(),
	} {
		path := filepath.Join(share, fmt.Sprintf(pattern, root.Name()))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
