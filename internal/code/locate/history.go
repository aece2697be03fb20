package locate

import (
	"math"

	"twa/internal/code/index"
)

// recentCommits is how many commits count toward a file's churn.
const recentCommits = 300

// scoreHistory credits the files that commits with subjects like the task's
// have changed. Subjects describe code in its users' words, as tasks do.
func (s *search) scoreHistory(commits []index.Commit) {
	if len(commits) == 0 {
		return
	}
	holders := make([]int32, s.set.Len())
	for _, commit := range commits {
		for _, term := range commit.Subject {
			if number := s.set.Find(term); number >= 0 {
				holders[number]++
			}
		}
	}
	weights := s.weighted(holders, len(commits))
	byPath := make(map[string]*match, len(s.files))
	for _, m := range s.files {
		byPath[m.Path] = m
	}
	s.scoreChangedTogether(commits, byPath)
	for age, commit := range commits {
		var likeness byView
		for _, term := range commit.Subject {
			if number := s.set.Find(term); number >= 0 {
				likeness.add(&weights[number], 1/sqrt(float32(len(commit.Subject)+6)))
			}
		}
		title, whole := likeness[viewTitle], likeness[viewProse]+likeness[viewAll]/2
		share := 1 / sqrt(float32(len(commit.Files)))
		for _, file := range commit.Files {
			if m := byPath[file]; m != nil {
				f := m.features
				f[fileChurn] += share * indicator(age < recentCommits)
				f[fileBestCommit] = max(f[fileBestCommit], title)
				// The fourth power lets a few close matches outweigh many loose ones.
				f[fileCommits] += share * whole * whole * whole * whole
				f[fileTitleCommits] += share * title * title * title * title
			}
		}
	}
	for _, m := range s.files {
		f := m.features
		f[fileChurn] = log1p(f[fileChurn])
		for _, sum := range []int{fileCommits, fileTitleCommits, fileChangedWithCode, fileChangedWithTests} {
			f[sum] = sqrt(f[sum])
		}
	}
}

// scoreChangedTogether credits the files that have changed along with a good
// match. That is how a test leads to the code behind it.
func (s *search) scoreChangedTogether(commits []index.Commit, byPath map[string]*match) {
	features := map[index.Role]int{index.Source: fileChangedWithCode, index.Test: fileChangedWithTests}
	var best [index.Generated + 1]float32
	changes := map[*match]float32{}
	for _, commit := range commits {
		for _, file := range commit.Files {
			if m := byPath[file]; m != nil {
				changes[m]++
				best[m.Role] = max(best[m.Role], m.rawScore())
			}
		}
	}
	for _, commit := range commits {
		for _, file := range commit.Files {
			from := byPath[file]
			if from == nil || features[from.Role] == 0 || from.rawScore() <= best[from.Role]/2 {
				continue
			}
			pull := float32(math.Pow(float64(from.rawScore()/best[from.Role]), 8)) / (changes[from] + 2) / sqrt(float32(len(commit.Files)))
			for _, other := range commit.Files {
				if to := byPath[other]; to != nil && to != from {
					to.features[features[from.Role]] += pull
				}
			}
		}
	}
}
