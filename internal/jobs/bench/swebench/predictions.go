package swebench

import (
	"encoding/json"
	"fmt"
	"strings"

	"twa/internal/jobs/bench"
)

// LoadPredictions reads patches by instance from any of the layouts that the official harness takes.
func LoadPredictions(path string) (map[string]string, error) {
	rows, err := readRows(path)
	if err != nil {
		return nil, err
	}
	patches := map[string]string{}
	for i, row := range rows {
		var prediction bench.Prediction
		if err := decodeRow(row, &prediction); err != nil {
			return nil, fmt.Errorf("%s row %d: %w", path, i+1, err)
		}
		var keys map[string]json.RawMessage
		if json.Unmarshal(row, &keys) != nil || prediction.ID == "" || keys["model_patch"] == nil {
			return nil, fmt.Errorf("%s row %d: a prediction needs instance_id and model_patch", path, i+1)
		}
		patches[strings.TrimSpace(prediction.ID)] = prediction.Patch
	}
	return patches, nil
}
