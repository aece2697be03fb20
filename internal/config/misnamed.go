package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/text/spelling"
)

// warnOfMisnamedFile looks for a missing file under the names that people and editors give it by mistake.
func (s *Settings) warnOfMisnamedFile(path string) {
	stem := strings.TrimSuffix(path, ".yaml")
	undotted := filepath.Join(filepath.Dir(path), strings.TrimPrefix(filepath.Base(path), "."))
	for _, other := range []string{stem + ".yml", path + ".txt", undotted} {
		if info, err := os.Stat(other); err == nil && other != path && !info.IsDir() {
			s.warnf("ignoring %s: twa reads %s", other, filepath.Base(path))
		}
	}
}

// warnOfMisnamedVariables allows one slip only: .env may hold other programs' variables.
func (s *Settings) warnOfMisnamedVariables(env dotenv) {
	known := append(KeyVariables(), ModelVariable, BaseURLVariable)
	for _, name := range slices.Sorted(maps.Keys(env.variables)) {
		for _, meant := range known {
			if !slices.Contains(known, name) && env.get(meant) == "" && spelling.Distance(strings.ToUpper(name), meant) <= 1 {
				s.warnf("%s: twa does not read this variable; did you mean %s?", env.source(name), meant)
			}
		}
	}
}
