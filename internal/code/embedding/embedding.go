// Package embedding gives the ranker a second opinion: the files whose meaning,
// to an embedding model, is nearest to the task's. Vectors are cached by text
// and model, so a task pays for itself and for the files that have changed.
package embedding

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/code/memo"
	"twa/internal/code/syntax"
)

const batchSize = 32

// Ranker compares tasks and files by their vectors. Only Summary is optional.
type Ranker struct {
	Model string // tells one model's vectors from another's
	Embed func(ctx context.Context, texts []string) ([][]float32, error)
	Store memo.Store

	// MaxTokens is the longest text that the model takes.
	MaxTokens int

	// Mask hides secrets in a text before it is cut and sent.
	Mask func(text string) string

	// Summary returns a file's summary, or "".
	Summary func(path string) string
}

// Rank orders files by their nearness to the task.
func (r Ranker) Rank(ctx context.Context, snapshot *index.Snapshot, task string, files []*index.File) (locate.Opinion, error) {
	opinion := locate.Opinion{Reason: "near in meaning"}
	if len(files) < 2 {
		return opinion, nil
	}
	texts := []string{r.fitted(task)}
	for i, parsed := range snapshot.ParseAll(ctx, files) {
		texts = append(texts, r.fitted(r.describe(files[i].Path, parsed)))
	}
	vectors, err := r.vectors(ctx, texts)
	if err != nil {
		return opinion, err
	}
	nearness := map[string]float64{}
	for i, file := range files {
		if len(vectors[i+1]) != len(vectors[0]) {
			return locate.Opinion{}, fmt.Errorf("the vectors of %s differ in length; if the model has changed, delete %s", r.Model, r.Store)
		}
		opinion.Paths, nearness[file.Path] = append(opinion.Paths, file.Path), cosine(vectors[0], vectors[i+1])
	}
	slices.SortStableFunc(opinion.Paths, func(a, b string) int { return cmp.Compare(nearness[b], nearness[a]) })
	return opinion, nil
}

// describe stands for a file: its path, its summary and the names that it
// defines. That costs a fraction of its text, and most edits leave it as it was.
func (r Ranker) describe(path string, parsed *syntax.File) string {
	words := []string{path}
	if r.Summary != nil {
		words = append(words, r.Summary(path))
	}
	if parsed != nil {
		seen := map[string]bool{}
		for _, d := range parsed.Definitions {
			if name := d.Base(); !seen[name] {
				words, seen[name] = append(words, strings.ReplaceAll(name, "_", " ")+","), true
			}
		}
	}
	return strings.Join(words, " ")
}

// fitted masks a text and cuts it to the model's limit. A server refuses a whole
// batch for one text that is too long, so tokens are overestimated: one for each
// byte, but a half for a letter within a word and none for a space.
func (r Ranker) fitted(text string) string {
	const markers = 2 // that a model puts around a text
	text = strings.Join(strings.Fields(r.Mask(text)), " ")
	room, end := float64(r.MaxTokens-markers), 0
	for ; end < len(text) && room >= 1; end++ {
		if end > 0 && isLetter(text[end]) && isLetter(text[end-1]) {
			room -= 0.5
		} else if text[end] != ' ' {
			room--
		}
	}
	return strings.ToValidUTF8(text[:end], "")
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// vectors stores each batch as it comes, so a failure wastes nothing that was paid for.
func (r Ranker) vectors(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	var missing []int
	for i, text := range texts {
		if vectors[i] = decode(r.Store.Get(memo.Key(r.Model, text))); len(vectors[i]) == 0 {
			missing = append(missing, i)
		}
	}
	for batch := range slices.Chunk(missing, batchSize) {
		var asked []string
		for _, i := range batch {
			asked = append(asked, texts[i])
		}
		made, err := r.Embed(ctx, asked)
		if err != nil {
			return nil, err
		}
		for n, i := range batch {
			vectors[i] = made[n]
			data, _ := binary.Append(nil, binary.LittleEndian, made[n]) // numbers of a fixed size
			if err := r.Store.Put(memo.Key(r.Model, texts[i]), data); err != nil {
				return nil, fmt.Errorf("keeping the vectors: %w", err)
			}
		}
	}
	return vectors, nil
}

func decode(data []byte) []float32 {
	vector := make([]float32, len(data)/4)
	_, _ = binary.Decode(data, binary.LittleEndian, vector) // it was sized to fit
	return vector
}

func cosine(a, b []float32) float64 {
	var dot, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		dot, aa, bb = dot+x*y, aa+x*x, bb+y*y
	}
	if aa == 0 || bb == 0 {
		return 0
	}
	return dot / math.Sqrt(aa*bb)
}
