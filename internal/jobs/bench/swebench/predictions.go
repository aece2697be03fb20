package swebench

import (
	"encoding/json"
	"errors"
	"strings"
)

// LoadPredictions reads patches by instance from any of the layouts that the official harness takes.
// A bad row is named in skipped, unless no row is good.
func LoadPredictions(path string) (patches map[string]string, skipped []error, err error) {
	type prediction struct {
		ID    string          `json:"instance_id"`
		Patch json.RawMessage `json:"model_patch"`
	}
	patches = map[string]string{}
	_, skipped, err = ReadAll(path, func(row *prediction) error {
		var patch string
		if row.ID == "" || json.Unmarshal(row.Patch, &patch) != nil {
			return errors.New("a prediction needs instance_id and model_patch")
		}
		patches[strings.TrimSpace(row.ID)] = patch
		return nil
	})
	if len(patches) == 0 && len(skipped) > 0 {
		return nil, nil, skipped[0]
	}
	return patches, skipped, err
}
