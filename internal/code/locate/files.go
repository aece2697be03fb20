package locate

import (
	"path"
	"slices"
	"strings"

	"twa/internal/code/index"
)

// The features of a file. Those before fileScaled are divided by the best source file's.
const (
	fileWords   = iota * views // BM25 of the whole text, for each view
	fileSection                // of its best section
	fileNames                  // of the names that it defines
	filePath                   // of its path
	fileRest
)

const (
	fileSpread     = fileRest + iota // words that recur in many sections
	fileDensity                      // words that it has far more often than other files do
	fileChurn                        // recent commits
	fileAllChurn                     // all commits
	fileSubjects                     // the task's words in the subjects of its commits
	fileBestCommit                   // the commit most like the title
	fileCommits                      // all commits, by their likeness to the task
	fileTitleCommits
	fileChangedWithTests
	fileScaled
)

const (
	fileBaseWhole   = fileScaled + iota // the task has the file's name of several words
	fileDefines                         // the most telling name of the task that it defines
	fileDefinesMany                     // all such names
	fileDefinesTitle
	filePlace // the task gives its path
	fileLink  // and a line
	fileFrame
	fileInnerFrame
	fileModule  // the task gives its dotted name
	filePhrases // runs of words that the task quotes
	filePassage // its best few lines
	filePairs   // words that stand side by side in the task too
	fileProsePairs
	fileRecency    // of its last commit
	fileCited      // the task cites a commit that changed it
	fileUsesLikely // the chances of related files, from a first round
	fileUsedByLikely
	fileIsHeader // it declares what is defined elsewhere
	fileFolder
	fileImportedByBest
	fileLanguage      // its language's share of the source
	fileBranchDensity // logic, as opposed to tables and declarations
	fileSections      // how many sections match at all
	fileIsSubject     // not source, but the title names it
	fileIsOther       // from here on, in the order of index.Role
	fileIsExample
	fileIsTest
	fileIsDoc
	fileIsVendored
	fileIsGenerated
	fileFeatureCount
)

// somewhat is the prior of a score that surely counts, but overlaps with many others.
const somewhat = 0.35

var fileFeatures = [fileFeatureCount]feature{
	fileWords:            {name: "text", prior: somewhat},
	fileSection:          {name: "section", prior: somewhat},
	fileNames:            {name: "names", prior: somewhat},
	filePath:             {name: "path", prior: somewhat},
	fileImportedByBest:   {name: "imported.best"},
	fileLanguage:         {name: "language"},
	fileBranchDensity:    {name: "branches.density"},
	fileSpread:           {name: "spread", prior: somewhat},
	fileDensity:          {name: "density", prior: somewhat},
	fileChurn:            {name: "churn", prior: somewhat},
	fileBestCommit:       {name: "commits.best", prior: somewhat},
	fileCommits:          {name: "commits", prior: somewhat},
	fileTitleCommits:     {name: "commits.title", prior: somewhat},
	fileBaseWhole:        {name: "base.whole"},
	fileDefines:          {name: "defines"},
	fileDefinesMany:      {name: "defines.many"},
	fileDefinesTitle:     {name: "defines.title"},
	filePlace:            {name: "place"},
	fileLink:             {name: "place.line"},
	fileFrame:            {name: "frame"},
	fileInnerFrame:       {name: "frame.inner"},
	fileModule:           {name: "module"},
	filePhrases:          {name: "phrases"},
	filePassage:          {name: "passage"},
	fileFolder:           {name: "folder"},
	fileSections:         {name: "sections"},
	fileIsSubject:        {name: "is.subject", prior: 6},
	fileChangedWithTests: {name: "changed.with.tests", prior: somewhat},
	fileAllChurn:         {name: "churn.all"},
	fileSubjects:         {name: "subjects"},
	filePairs:            {name: "pairs"},
	fileProsePairs:       {name: "pairs.prose"},
	fileRecency:          {name: "recency"},
	fileCited:            {name: "cited"},
	fileUsesLikely:       {name: "likely.callees"},
	fileUsedByLikely:     {name: "likely.callers"},
	fileIsHeader:         {name: "is.header"},
	fileIsOther:          {name: "is.other", prior: -2},
	fileIsExample:        {name: "is.example", prior: -2},
	fileIsTest:           {name: "is.test", prior: -4},
	fileIsDoc:            {name: "is.doc", prior: -4},
	fileIsVendored:       {name: "is.vendored", prior: -3},
	fileIsGenerated:      {name: "is.generated", prior: -4},
}

// describeFiles adds to the text scores every other feature that needs no file to be read.
func (s *search) describeFiles(commits []index.Commit) {
	s.scorePaths()
	s.scoreHistory(commits)
	s.scale()
	s.scoreDefinedNames()
	s.scorePlaces()
	s.scoreModules()
	s.scoreFolders()
	s.scoreImports()
	s.scoreLanguages()
	for _, m := range s.files {
		f := m.features
		f[fileIsHeader] = indicator(isHeader(m.Path))
		switch {
		case m.Role == index.Source:
		case s.isSubject(m):
			f[fileIsSubject] = 1
		case !m.unrivalled:
			f[fileIsOther+int(m.Role-index.Other)] = 1
		}
	}
}

func isHeader(file string) bool {
	return strings.HasSuffix(file, ".d.ts") || strings.HasSuffix(file, ".pyi") || strings.HasSuffix(file, ".h")
}

// isSubject reports whether the task's first line names the file, which
// outweighs the rule that fixes go to source files.
func (s *search) isSubject(m *match) bool {
	base := path.Base(m.Path)
	if stem, _, _ := strings.Cut(base, "."); base == m.Path && len(stem) > 3 && stem == strings.ToUpper(stem) {
		return strings.Contains(strings.ToUpper(s.title), stem) // README
	}
	if !strings.Contains(s.title, base) {
		return false
	}
	return m.features[filePlace]+m.features[fileFrame] >= 0.5 || base == m.Path && base != strings.ToLower(base) // Makefile
}

func (m *match) view(feature int) *byView { return (*byView)(m.features[feature:]) }

func (s *search) scoreText() {
	inFile, inSection := s.weighted(s.inFiles, s.sources), s.weighted(s.inSections, s.sections)
	inName := s.weighted(s.inNames, s.sources)
	text, spread, names := newTally(s.set.Len()), newTally(s.set.Len()), newTally(s.set.Len())
	exact := s.exactNames()
	for _, m := range s.files {
		start := int32(0)
		for i, section := range m.sections {
			var body byView
			damp := s.sectionDamping(section.length)
			for _, hit := range m.hits[start:section.end] {
				switch {
				case hit.Count > 0:
					body.add(&inSection[hit.Term], saturate(float32(hit.Count), damp))
					text.add(hit.Term, float32(hit.Count))
					spread.add(hit.Term, 1)
				case exact[hit.Term] != nil:
					m.defines = append(m.defines, hit.Term)
				default:
					names.add(hit.Term, 1)
				}
			}
			start = section.end
			m.view(fileSection).raiseTo(&body)
			m.sections[i].score = body[viewAll] + body[viewTitle] + body[viewProse]
		}
		relativeLength := float32(m.length) / s.fileLength
		m.features[fileBranchDensity] = min(1, 20*text.counts[s.branch]/float32(m.length+200))
		m.features[fileDensity] = s.density(text, inFile, m.length)
		*m.view(fileWords) = text.score(inFile, damping(relativeLength))
		*m.view(fileNames) = names.score(inName, damping(0.7+0.3*relativeLength))
		across := spread.score(inFile, 3)
		m.features[fileSpread] = across[viewProse] + across[viewTitle]
		m.features[fileSections] = log1p(len(m.sections)) / 4
	}
}

// density scores a file by how far its share of each word exceeds the usual one.
// Unlike BM25 it does not saturate, so it tells a file's subject from what it mentions.
func (s *search) density(text *tally, weights []byView, length int) (score float32) {
	// padding keeps a word of a short file from counting as its subject.
	const padding, gain = 1500, 10
	for _, term := range text.terms {
		share := text.counts[term] / float32(length+padding)
		usual := float32(s.inFiles[term]+1) / float32(s.sources+1)
		score += (weights[term][viewTitle] + weights[term][viewProse]) * log1p(gain*share/usual)
	}
	return score
}

// exactNames returns the task's names by the number of their exact term.
func (q *query) exactNames() []*name {
	byNumber := make([]*name, q.set.Len())
	for _, n := range q.names {
		if n.exact >= 0 {
			byNumber[n.exact] = n
		}
	}
	return byNumber
}

// rawScore sums up a file's text scores before they are scaled.
func (m *match) rawScore() float32 {
	return m.features[fileWords+viewProse] + m.features[fileWords+viewTitle] + m.features[fileSection]
}

// farAhead is how many times the best source score another file needs to be preferred.
const farAhead = 3

// scale makes scores comparable between tasks, by dividing by the best source file's.
func (s *search) scale() {
	var best [fileScaled]float32
	for _, m := range s.files {
		for i := range best {
			switch {
			case m.Role == index.Source:
				best[i] = max(best[i], m.features[i])
			case i < filePath && (m.Role == index.Other || m.Role == index.Doc):
				// Where no source file comes near, the best of them is not a good match.
				best[i] = max(best[i], m.features[i]/farAhead)
			}
		}
	}
	for _, m := range s.files {
		m.unrivalled = (m.Role == index.Other || m.Role == index.Doc) && m.features[fileWords] > 0 && m.features[fileWords]/farAhead == best[fileWords]
		for i, top := range best {
			if m.features[i] > 0 {
				m.features[i] = min(m.features[i]/top, 1.25)
			}
		}
	}
}

func (s *search) scoreDefinedNames() {
	exact := s.exactNames()
	for _, m := range s.files {
		slices.Sort(m.defines)
		m.defines = slices.Compact(m.defines)
		f := m.features
		for _, term := range m.defines {
			n := exact[term]
			share := 1 / float32(max(1, s.inNames[term]))
			weight := n.certainty * share
			if weight > f[fileDefines] {
				f[fileDefines] = weight
				if n.certainty >= capitalised {
					m.named = n.text
				}
			}
			f[fileDefinesMany] += weight
			f[fileDefinesTitle] = max(f[fileDefinesTitle], max(n.certainty, capitalised)*share*indicator(n.inTitle))
		}
		f[fileDefinesMany] = log1p(f[fileDefinesMany])
	}
}
