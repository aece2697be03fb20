package ranking

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/code/locate"
	"twa/internal/view/term"
)

// Report is the outcome of a benchmark.
type Report struct {
	Rows   []Row      `json:"summary"`
	Briefs []BriefRow `json:"briefs"`
	// Skipped counts the instances that could not be run. No row includes them.
	Skipped   int       `json:"skipped"`
	Instances []Outcome `json:"instances"`
}

// Outcome is the ranks of one instance, or why it has none.
type Outcome struct {
	ID         string     `json:"instance_id"`
	Error      string     `json:"error,omitempty"`
	Ranker     Ranks      `json:"twa,omitzero"`
	BM25       Ranks      `json:"bm25,omitzero"`
	Confidence float64    `json:"confidence,omitzero"`
	Brief      BriefScore `json:"brief,omitzero"`
}

// NewReport sums up results.
func NewReport(results []Result) *Report {
	r := &Report{Briefs: briefRows(results)}
	for _, result := range results {
		outcome := Outcome{ID: result.ID, Ranker: result.Ranker, BM25: result.BM25, Confidence: result.Confidence, Brief: result.Brief}
		if result.Err != nil {
			outcome.Error = result.Err.Error()
			r.Skipped++
		}
		r.Instances = append(r.Instances, outcome)
	}
	r.addRows("BM25", results, func(result Result) Ranks { return result.BM25 })
	r.addRows("twa", results, rankerRanks)
	return r
}

// Fit returns the weights that best explain the results of a thorough ranker,
// and adds rows that say how such weights do on instances that they have not seen.
func (r *Report) Fit(results []Result) locate.Weights {
	weights := fit(results, locate.PriorWeights())
	r.addRows("fitted, five folds", crossValidate(results, weights, byInstance), rankerRanks)
	r.addRows("fitted on other repositories", crossValidate(results, weights, byRepo), rankerRanks)
	return weights
}

func rankerRanks(result Result) Ranks { return result.Ranker }

// Row is the accuracy of one method on one set of instances.
type Row struct {
	Set    string `json:"set"`
	Method string `json:"method"`
	// Files and Functions say for how many instances every edited place is in the top so many.
	Files     Accuracy `json:"files"`
	Functions Accuracy `json:"functions"`
}

// Accuracy is a percentage of Instances for each cut-off.
type Accuracy struct {
	Instances int             `json:"instances"`
	Top       map[int]float64 `json:"top,omitempty"`
}

var (
	fileCutoffs     = []int{1, 3, 5, 10}
	functionCutoffs = []int{1, 5, 10}
)

// addRows adds a row for each set of instances, from the ranks that the given function picks.
func (r *Report) addRows(method string, results []Result, of func(Result) Ranks) {
	files, functions := map[string][]int{}, map[string][]int{}
	var sets []string
	for _, result := range results {
		if result.Err != nil {
			continue
		}
		if !slices.Contains(sets, result.Set) {
			sets = append(sets, result.Set)
		}
		ranks := of(result)
		files[result.Set] = append(files[result.Set], ranks.Files)
		if ranks.Functions > 0 {
			functions[result.Set] = append(functions[result.Set], ranks.Functions)
		}
	}
	for _, set := range sets {
		row := Row{filepath.Base(set), method, accuracy(files[set], fileCutoffs), accuracy(functions[set], functionCutoffs)}
		r.Rows = append(r.Rows, row)
	}
	slices.SortStableFunc(r.Rows, func(a, b Row) int { return cmp.Compare(a.Set, b.Set) })
}

func accuracy(ranks, cutoffs []int) Accuracy {
	a := Accuracy{Instances: len(ranks), Top: map[int]float64{}}
	for _, cutoff := range cutoffs {
		within := 0
		for _, rank := range ranks {
			if rank <= cutoff {
				within++
			}
		}
		if len(ranks) > 0 {
			a.Top[cutoff] = 100 * float64(within) / float64(len(ranks))
		}
	}
	return a
}

// WriteTable prints the rows for a person.
func (r *Report) WriteTable(w io.Writer) error {
	rows := [][]string{{"Set", "Method", "Issues", "Files@1", "@3", "@5", "@10", "Issues", "Functions@1", "@5", "@10"}}
	for _, row := range r.Rows {
		files, functions := row.Files.cells(fileCutoffs), row.Functions.cells(functionCutoffs)
		rows = append(rows, slices.Concat([]string{row.Set, row.Method}, files, functions))
	}
	var text strings.Builder
	fmt.Fprintln(&text, term.Tabulate(rows))
	fmt.Fprintln(&text, "Each figure is the percentage of issues with all edited files, or functions, in the top 1, 3, 5 or 10.")
	writeBriefRows(&text, r.Briefs)
	if r.Skipped > 0 {
		fmt.Fprintf(&text, "%d instances could not be run and are not counted.\n", r.Skipped)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (a Accuracy) cells(cutoffs []int) []string {
	cells := []string{fmt.Sprint(a.Instances)}
	for _, cutoff := range cutoffs {
		if a.Instances == 0 {
			cells = append(cells, "-")
		} else {
			cells = append(cells, fmt.Sprintf("%.1f", a.Top[cutoff]))
		}
	}
	return cells
}
