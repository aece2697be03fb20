package locate

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/terms"
)

// The features of a file. Those before fileScaled are divided by the best source file's.
const (
	fileWords = iota * views
	fileSection
	fileNames
	filePath
	fileRest
)

const (
	fileVotes = fileRest + iota
	fileSpread
	fileTested
	fileChurn
	fileBestCommit
	fileCommits
	fileTitleCommits
	fileChangedWithCode
	fileChangedWithTests
	fileChangedWithDocs
	fileScaled
)

const (
	fileBaseCovered = fileScaled + iota
	fileBaseWhole
	fileDefines
	fileDefinesMany
	fileDefinesTitle
	fileDefinesMember
	filePlace
	fileLink
	fileFrame
	fileInnerFrame
	fileModule
	filePhrases
	filePhrasesBest
	fileFolder
	fileImportedByBest
	fileLanguage
	fileBranches
	fileBranchDensity
	fileSize
	fileSections
	fileIsSubject
	fileIsOther
	fileIsExample
	fileIsTest
	fileIsDoc
	fileIsVendored
	fileIsGenerated
	fileFeatureCount
)

var fileFeatures = [fileFeatureCount]feature{
	fileWords:            {name: "text"},
	fileSection:          {name: "section"},
	fileNames:            {name: "names"},
	filePath:             {name: "path"},
	fileImportedByBest:   {name: "imported.best"},
	fileLanguage:         {name: "language"},
	fileBranches:         {name: "branches"},
	fileBranchDensity:    {name: "branches.density"},
	fileVotes:            {name: "votes"},
	fileSpread:           {name: "spread"},
	fileTested:           {name: "tested"},
	fileChurn:            {name: "churn"},
	fileBestCommit:       {name: "commits.best"},
	fileCommits:          {name: "commits"},
	fileTitleCommits:     {name: "commits.title"},
	fileBaseCovered:      {name: "base"},
	fileBaseWhole:        {name: "base.whole"},
	fileDefines:          {name: "defines"},
	fileDefinesMany:      {name: "defines.many"},
	fileDefinesTitle:     {name: "defines.title"},
	fileDefinesMember:    {name: "defines.member"},
	filePlace:            {name: "place"},
	fileLink:             {name: "place.line"},
	fileFrame:            {name: "frame"},
	fileInnerFrame:       {name: "frame.inner"},
	fileModule:           {name: "module"},
	filePhrases:          {name: "phrases"},
	filePhrasesBest:      {name: "phrases.best"},
	fileFolder:           {name: "folder"},
	fileSize:             {name: "size"},
	fileSections:         {name: "sections"},
	fileIsSubject:        {name: "is.subject", prior: 6},
	fileChangedWithCode:  {name: "changed.with.code"},
	fileChangedWithTests: {name: "changed.with.tests"},
	fileChangedWithDocs:  {name: "changed.with.docs"},
	fileIsOther:          {name: "is.other", prior: -2},
	fileIsExample:        {name: "is.example", prior: -2},
	fileIsTest:           {name: "is.test", prior: -4},
	fileIsDoc:            {name: "is.doc", prior: -4},
	fileIsVendored:       {name: "is.vendored", prior: -3},
	fileIsGenerated:      {name: "is.generated", prior: -4},
}

// describeFiles fills in every feature that the index alone can give.
func (s *search) describeFiles(history func() []index.Commit) {
	s.scoreText()
	s.scorePaths()
	s.scoreTests()
	s.scoreHistory(history())
	s.scale()
	s.scoreDefinedNames()
	s.scorePlaces()
	s.scoreModules()
	s.scoreFolders()
	s.scoreImports()
	s.scoreLanguages()
	for _, m := range s.files {
		f := m.features
		f[fileSize] = log1p(m.length) / 4
		f[fileBranchDensity] = min(1, 20*f[fileBranches]/float32(m.length+200))
		f[fileBranches] = log1p(f[fileBranches]) / 2
		switch {
		case m.Role == index.Source:
		case s.isSubject(m):
			f[fileIsSubject] = 1
		default:
			f[fileIsOther+int(m.Role-index.Other)] = 1
		}
	}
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

// vote is a section's score for the title, which it gives to its file if it is among the best.
type vote struct {
	file  *match
	score float32
}

func (s *search) scoreText() {
	inFile, inSection := s.weighted(s.inFiles, s.sources), s.weighted(s.inSections, s.sections)
	inName := s.weighted(s.inNames, s.sources)
	text, spread, names := newTally(s.set.Len()), newTally(s.set.Len()), newTally(s.set.Len())
	exact := s.exactNames()
	var votes []vote
	for _, m := range s.files {
		start := int32(0)
		for _, section := range m.sections {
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
			if m.Role == index.Source {
				votes = admit(votes, vote{m, body[viewTitle]})
			}
		}
		relativeLength := float32(m.length) / s.fileLength
		m.features[fileBranches] = text.counts[s.branch]
		*m.view(fileWords) = text.score(inFile, damping(relativeLength))
		*m.view(fileNames) = names.score(inName, damping(0.7+0.3*relativeLength))
		across := spread.score(inFile, 3)
		m.features[fileSpread] = across[viewProse] + across[viewTitle]
		m.features[fileSections] = log1p(len(m.sections)) / 4
	}
	for rank, v := range votes {
		v.file.features[fileVotes] += 1 / float32(rank+3)
	}
}

// admit adds a vote to the best so far, which are in order, if it is good enough.
func admit(best []vote, v vote) []vote {
	const voters = 30
	if v.score <= 0 || len(best) == voters && v.score <= best[voters-1].score {
		return best
	}
	at, _ := slices.BinarySearchFunc(best, v.score, func(b vote, score float32) int { return cmp.Compare(score, b.score) })
	return slices.Insert(best, at, v)[:min(len(best)+1, voters)]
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

func (s *search) scorePaths() {
	splitter := terms.NewSplitter()
	found := make([][]uint16, len(s.files))
	inPaths := make([]int32, s.set.Len())
	for i, m := range s.files {
		module := []byte(index.ModulePath(m.Path))
		for start, end := terms.Next(module, 0); start < end; start, end = terms.Next(module, end) {
			for _, term := range splitter.Of(module[start:end]) {
				if number := s.set.Find(term); number >= 0 && !slices.Contains(found[i], uint16(number)) {
					found[i] = append(found[i], uint16(number))
					inPaths[number] += int32(indicator(m.Role == index.Source))
				}
			}
		}
	}
	weights := s.weighted(inPaths, s.sources)
	for i, m := range s.files {
		if len(found[i]) == 0 {
			continue
		}
		for _, term := range found[i] {
			m.view(filePath).add(&weights[term], 1)
		}
		covered, whole := s.coverage(terms.Of(baseIdentifier(m.Path)))
		m.features[fileBaseCovered], m.features[fileBaseWhole] = covered[viewTitle], whole
	}
}

// baseIdentifier returns a file's name as one identifier.
func baseIdentifier(file string) string {
	return strings.ReplaceAll(strings.ReplaceAll(path.Base(index.ModulePath(file)), "-", "_"), ".", "_")
}

// coverage returns the share of an identifier's parts that each view has, and
// the task's weight for the identifier as a whole if it has several parts.
func (q *query) coverage(identifier []terms.Term) (covered byView, whole float32) {
	parts := identifier
	if len(identifier) > 1 {
		parts = identifier[1:]
		if number := q.set.Find(identifier[0]); number >= 0 {
			whole = min(q.weights[number][viewAll], 2) / 2
		}
	}
	for _, term := range parts {
		if number := q.set.Find(term); number >= 0 {
			for view, weight := range q.weights[number] {
				covered[view] += min(2*weight, 1) / float32(len(parts))
			}
		}
	}
	return covered, whole
}

// rawScore sums up a file's text scores before they are scaled.
func (m *match) rawScore() float32 {
	return m.features[fileWords+viewProse] + m.features[fileWords+viewTitle] + m.features[fileSection]
}

// scoreTests credits a file with the score of the tests that are named after
// it: tests speak the language of a feature's users, as tasks do.
func (s *search) scoreTests() {
	bySubject := map[terms.Term]float32{}
	for _, m := range s.files {
		if m.Role == index.Test && m.Code() && len(m.hits) > 0 {
			if subject, ok := terms.Whole(index.TestSubject(m.Path)); ok {
				bySubject[subject] = max(bySubject[subject], m.rawScore())
			}
		}
	}
	for _, m := range s.files {
		if m.Role == index.Source {
			m.features[fileTested] = bySubject[m.module] * bySubject[m.module]
		}
	}
}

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
				best[i] = max(best[i], m.features[i]/3)
			}
		}
	}
	for _, m := range s.files {
		for i, top := range best {
			if m.features[i] > 0 {
				m.features[i] = min(m.features[i]/top, 1.25)
			}
		}
	}
}

func (s *search) scoreDefinedNames() {
	exact := s.exactNames()
	withOwner := make([][]*match, len(exact))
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
			if m.Role == index.Source && slices.ContainsFunc(n.owners, func(owner string) bool { return s.definesName(m, owner) }) {
				withOwner[term] = append(withOwner[term], m)
			}
		}
		f[fileDefinesMany] = log1p(f[fileDefinesMany])
	}
	for term, files := range withOwner {
		for _, m := range files {
			prominence := (indicator(exact[term].inProse) + indicator(exact[term].inTitle)) / 2
			m.features[fileDefinesMember] = max(m.features[fileDefinesMember], prominence/float32(len(files)))
		}
	}
}

func (q *query) definesName(m *match, word string) bool {
	n := q.names[word]
	return n != nil && n.exact >= 0 && slices.Contains(m.defines, uint16(n.exact))
}
