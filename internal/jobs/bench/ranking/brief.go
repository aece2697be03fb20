package ranking

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"twa/internal/agent/brief"
	"twa/internal/text/distill"
)

// BriefScore is how the brief did on an instance.
type BriefScore struct {
	// Places counts the ranges of lines that the fix edits, and Shown those that the brief holds whole.
	Places int `json:"places"`
	Shown  int `json:"shown"`
	// Tokens is twa's own estimate.
	Tokens int    `json:"tokens"`
	Text   string `json:"-"`
}

func scoreBrief(b brief.Brief, instance Instance) BriefScore {
	score := BriefScore{Tokens: distill.Tokens(b.Text), Text: b.Text}
	for _, file := range instance.Files {
		for _, lines := range instance.Lines[file] {
			if score.Places++; b.Shows(file, lines[0], lines[1]) {
				score.Shown++
			}
		}
	}
	return score
}

// BriefRow sums up the briefs of the instances of one set whose edited lines are known.
type BriefRow struct {
	Set       string `json:"set"`
	Instances int    `json:"instances"`
	// All and Some are the percentages of Instances with every edited place shown, and with at least one.
	All        float64 `json:"all_lines"`
	Some       float64 `json:"some_lines"`
	MeanTokens float64 `json:"mean_tokens"`
}

func briefRows(results []Result) []BriefRow {
	var rows []BriefRow
	for _, result := range results {
		if result.Err != nil || result.Brief.Places == 0 {
			continue
		}
		i := slices.IndexFunc(rows, func(row BriefRow) bool { return row.Set == result.Set })
		if i < 0 {
			i, rows = len(rows), append(rows, BriefRow{Set: result.Set})
		}
		rows[i].Instances++
		rows[i].MeanTokens += float64(result.Brief.Tokens)
		if result.Brief.Shown == result.Brief.Places {
			rows[i].All += 100
		}
		if result.Brief.Shown > 0 {
			rows[i].Some += 100
		}
	}
	for i, row := range rows {
		n := float64(row.Instances)
		rows[i] = BriefRow{filepath.Base(row.Set), row.Instances, row.All / n, row.Some / n, row.MeanTokens / n}
	}
	return rows
}

func writeBriefRows(w io.Writer, rows []BriefRow) {
	for _, row := range rows {
		fmt.Fprintf(w, "On %s the brief shows every edited line for %.1f%% of %d issues and some for %.1f%%, at a mean of %.0f tokens (estimated).\n",
			row.Set, row.All, row.Instances, row.Some, row.MeanTokens)
	}
}
