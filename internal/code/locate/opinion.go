package locate

import (
	"context"
	"math"

	"twa/internal/code/index"
)

// Opinion is another ranking of the files, by something that the index does not know.
type Opinion struct {
	// Reason says what the best files have in their favour.
	Reason string
	// Paths holds the files that it finds relevant, best first.
	Paths []string
}

// An Adviser ranks some of the files for a task. They come best first. An
// adviser that fails has no opinion, and tells the user itself.
type Adviser func(ctx context.Context, snapshot *index.Snapshot, task string, files []*index.File) Opinion

const (
	// maxAdvised bounds the source files that an adviser is asked about, and so its cost.
	maxAdvised = 1000

	// An opinion multiplies a file's odds by (opinionDepth/rank)^opinionWeight: about
	// 7 for its first. These are not fitted, as they must suit any model.
	opinionDepth  = 50
	opinionWeight = 0.5

	maxAdviceExplained = 5
)

// consult records what each adviser makes of the best source files.
func (s *search) consult(ctx context.Context, snapshot *index.Snapshot, task string, advisers []Adviser) {
	var files []*index.File
	byPath := map[string]*match{}
	for _, m := range s.files {
		if m.Role == index.Source && m.Code() && m.Size > 0 && len(files) < maxAdvised {
			files, byPath[m.Path] = append(files, m.File), m
		}
	}
	for _, advise := range advisers {
		opinion := advise(ctx, snapshot, task, files)
		for i, path := range opinion.Paths[:min(len(opinion.Paths), opinionDepth)] {
			if m := byPath[path]; m != nil {
				m.advice += opinionWeight * math.Log(opinionDepth/float64(i+1))
				if i < maxAdviceExplained {
					m.advisedFor = append(m.advisedFor, opinion.Reason)
				}
			}
		}
	}
}
