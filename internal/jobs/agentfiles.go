package jobs

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/config"
)

// DescribeAgentFiles returns text for an arm's About that changes when the user edits the agent's files.
func DescribeAgentFiles(settings config.Settings) string {
	paths := agentFiles(settings)
	if len(paths) == 0 {
		return ""
	}
	digest := sha256.New()
	for _, path := range paths {
		data, _ := os.ReadFile(path) // twa reports a file that it cannot read
		digest.Write(data)
	}
	return fmt.Sprintf(", agent files with digest %.6x", digest.Sum(nil))
}

// agentFiles lists the agent's YAML, its plan and the templates that its prompt may
// include. Their whole folder could hold the tasks too.
func agentFiles(settings config.Settings) (paths []string) {
	prompt := settings.System.Path
	if prompt != "" && strings.Contains(settings.System.Text, "{%") {
		_ = filepath.WalkDir(filepath.Dir(prompt), func(path string, _ fs.DirEntry, _ error) error {
			if filepath.Ext(path) == filepath.Ext(prompt) {
				paths = append(paths, path)
			}
			return nil // twa reports an include that is missing
		})
	}
	paths = append(paths, settings.AgentFile, settings.Plan, prompt)
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !filepath.IsAbs(path) || !isFile(path) })
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
