package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"twa/internal/jobs"
)

// arrayFile has the results of ResultsFile as a JSON array.
const arrayFile = "results.json"

// Prediction is a line of a predictions file for SWE-bench's harness.
type Prediction struct {
	ID    string `json:"instance_id"`
	Model string `json:"model_name_or_path"`
	Patch string `json:"model_patch"`
}

// Assemble makes a run's folder of one that holds the folders of attempts that were made elsewhere.
func Assemble(dir string, results []Result) error {
	if err := checkResults(dir); err != nil {
		return err
	}
	var lines bytes.Buffer
	for _, result := range results {
		if err := json.NewEncoder(&lines).Encode(result); err != nil {
			return err
		}
	}
	return errors.Join(jobs.WriteFile(filepath.Join(dir, ResultsFile), lines.Bytes()), writeDerived(dir, results))
}

// writeDerived writes the results as an array, and predictions for each arm and repeat.
func writeDerived(dir string, all []Result) error {
	err := jobs.WriteJSON(filepath.Join(dir, arrayFile), append([]Result{}, all...))
	files := map[string][]byte{}
	for _, result := range all {
		patch, absent := os.ReadFile(filepath.Join(result.key().folder(dir), PatchFile))
		if absent != nil {
			continue
		}
		name := "predictions.jsonl"
		if result.Repeat > 1 {
			name = fmt.Sprintf("predictions-%d.jsonl", result.Repeat)
		}
		path := filepath.Join(dir, result.Arm, name)
		line, _ := json.Marshal(Prediction{result.Task, result.Arm, string(patch)}) // strings always encode
		files[path] = append(append(files[path], line...), '\n')
	}
	for path, data := range files {
		err = errors.Join(err, jobs.WriteFile(path, data))
	}
	return err
}
