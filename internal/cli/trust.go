package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/config"
	"twa/internal/text/plain"
)

func trustCommand() *cobra.Command {
	var dir string
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust [FILE]",
		Short: "Let this repository's .twa.yaml, or another of its files, apply",
		Long: "A .twa.yaml can run commands, loosen the sandbox and choose where your key is sent, " +
			"so twa ignores it until you have read and trusted it. Any change to it ends the trust.\n\n" +
			"FILE is a .mcp.json, or a slash command or skill that runs commands. These need the same trust.",
		Example: "  twa trust\n  twa trust .mcp.json\n  twa trust --revoke",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			project, err := readToTrust(dir, args)
			if errors.Is(err, fs.ErrNotExist) {
				return usageErrorf("nothing to trust: %w", err)
			}
			if err != nil {
				return usageError(err)
			}
			folders := config.FindFolders(os.Getenv)
			if revoke {
				if err := folders.Distrust(project); err != nil {
					return err
				}
				fmt.Fprintf(cmd.OutOrStdout(), "%s is not trusted.\n", plain.Visible(project.Path))
				return nil
			}
			if err := folders.Trust(project, os.Getenv); err != nil {
				return usageError(err)
			}
			fmt.Fprint(cmd.OutOrStdout(), plain.Visible(fmt.Sprintf(
				"%s\n\nTrusted %s as shown. `twa trust --revoke` undoes this.\n", strings.TrimSpace(project.Text), project.Path)))
			return nil
		},
	}
	addWorkingDir(cmd.Flags(), &dir)
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting the file")
	return cmd
}

func readToTrust(dir string, args []string) (config.Project, error) {
	if len(args) == 0 {
		return config.ReadProject(dir)
	}
	path := args[0]
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return config.ReadProjectFile(filepath.Dir(path), filepath.Base(path))
}
