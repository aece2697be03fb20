package bench

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const manifestFile = "run.json"

// manifest says what a run's folder holds.
type manifest struct {
	RunID string            `json:"run_id"`
	Arms  map[string]string `json:"arms"`
	// Order has the arms as they were given. Attempts end in any order, and the first arm is the baseline.
	Order []string `json:"order"`
	// Tasks has a digest of each task's statement.
	Tasks map[string]string `json:"tasks"`
	// Process is the id of the process that has the folder. One that is killed leaves it here.
	Process int `json:"process,omitempty"`
	// Finished says that the latest plan left nothing to retry.
	Finished bool `json:"finished"`
}

func readManifest(dir string) (m manifest, err error) {
	m.Arms, m.Tasks = map[string]string{}, map[string]string{}
	data, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err == nil {
		err = json.Unmarshal(data, &m)
	}
	return m, err
}

// Finished reports whether dir holds a run that came to its end.
func Finished(dir string) bool {
	m, err := readManifest(dir)
	return err == nil && m.Finished
}

// admit refuses to mix the results of two arms, or two tasks, that only share a name.
func (m *manifest) admit(plan Plan) error {
	for _, arm := range plan.Arms {
		if about, ok := m.Arms[arm.Name]; !ok {
			m.Arms[arm.Name], m.Order = arm.About, append(m.Order, arm.Name)
		} else if about != arm.About {
			return fmt.Errorf("%s holds results of another arm named %s; choose another name or folder\n  then: %s\n  now:  %s",
				plan.Dir, arm.Name, about, arm.About)
		}
	}
	for _, task := range plan.Tasks {
		digest := fmt.Sprintf("%.6x", sha256.Sum256([]byte(task.Statement())))
		if then, ok := m.Tasks[task.ID()]; ok && then != digest {
			return fmt.Errorf("%s holds results of %s from when its text was different; choose another folder", plan.Dir, task.ID())
		}
		m.Tasks[task.ID()] = digest
	}
	return nil
}

// sortByArm puts the results of the run in dir in the order of its arms.
func sortByArm(dir string, results []Result) {
	m, _ := readManifest(dir) // results that were copied elsewhere keep their order
	slices.SortStableFunc(results, func(a, b Result) int { return slices.Index(m.Order, a.Arm) - slices.Index(m.Order, b.Arm) })
}
