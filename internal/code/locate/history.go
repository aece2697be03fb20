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
	changed, changes := s.changedBy(commits)
	scoreChangedWithTests(changed, changes)
	for age, commit := range commits {
		if len(changed[age]) == 0 {
			continue
		}
		var likeness byView
		var votes float32
		for _, term := range commit.Subject {
			if number := s.set.Find(term); number >= 0 {
				likeness.add(&weights[number], 1/sqrt(float32(len(commit.Subject)+6)))
				votes += s.weights[number][viewProse] / float32(holders[number]+2)
			}
		}
		title, whole := likeness[viewTitle], likeness[viewProse]+likeness[viewAll]/2
		share := 1 / sqrt(float32(len(commit.Files)))
		recency, cited := 1/log1p(float32(age)/5+2), indicator(s.cited.has(commit))*sqrt(share)
		for _, m := range changed[age] {
			f := m.features
			f[fileChurn] += share * indicator(age < recentCommits)
			f[fileAllChurn] += share
			f[fileSubjects] += share * votes
			f[fileRecency], f[fileCited] = max(f[fileRecency], recency), max(f[fileCited], cited)
			f[fileBestCommit] = max(f[fileBestCommit], title)
			// The fourth power lets a few close matches outweigh many loose ones.
			f[fileCommits] += share * whole * whole * whole * whole
			f[fileTitleCommits] += share * title * title * title * title
		}
	}
	for m, count := range changes {
		f := m.features
		f[fileChurn], f[fileAllChurn] = log1p(f[fileChurn]), log1p(f[fileAllChurn])
		f[fileSubjects] /= count + 3 // a file that changes all the time meets every word
		for _, sum := range []int{fileCommits, fileTitleCommits, fileChangedWithTests, fileSubjects} {
			f[sum] = sqrt(f[sum])
		}
	}
}

// changedBy returns the files of each commit that still exist, and how many commits changed each.
func (s *search) changedBy(commits []index.Commit) (changed [][]*match, changes map[*match]float32) {
	byPath := make(map[string]*match, len(s.files))
	for _, m := range s.files {
		byPath[m.Path] = m
	}
	changed, changes = make([][]*match, len(commits)), map[*match]float32{}
	for i, commit := range commits {
		for _, file := range commit.Files {
			if m := byPath[file]; m != nil {
				changed[i] = append(changed[i], m)
				changes[m]++
			}
		}
	}
	return changed, changes
}

// scoreChangedWithTests credits the files that have changed along with a test
// that matches well. That is how a test leads to the code behind it.
func scoreChangedWithTests(changed [][]*match, changes map[*match]float32) {
	var best float32
	for m := range changes {
		if m.Role == index.Test {
			best = max(best, m.rawScore())
		}
	}
	for _, files := range changed {
		for _, test := range files {
			if test.Role != index.Test || test.rawScore() <= best/2 {
				continue
			}
			pull := float32(math.Pow(float64(test.rawScore()/best), 8)) / (changes[test] + 2) / sqrt(float32(len(files)))
			for _, m := range files {
				m.features[fileChangedWithTests] += pull * indicator(m != test)
			}
		}
	}
}
