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
	fileName
	filePath
	fileRest
)

const (
	fileVotes = fileRest + iota
	fileTitleVotes
	fileTextLong
	fileTested
	fileScaled
)

const (
	fileBaseCovered = fileScaled + iota
	fileBaseInTitle
	fileBaseWhole
	fileDefines
	fileDefinesMany
	fileDefinesTitle
	fileDefinesProse
	fileDefinesMember
	filePlace
	fileLink
	fileFrame
	fileInnerFrame
	fileModule
	filePhrases
	filePhrasesBest
	fileFolder
	fileSize
	fileSections
	fileDepth
	fileIsPackage
	fileIsOther
	fileIsExample
	fileIsTest
	fileIsDoc
	fileIsVendored
	fileIsGenerated
	fileFeatureCount
)

var fileFeatures = [fileFeatureCount]feature{
	{name: "text"}, {name: "text.title"}, {name: "text.code"}, {name: "text.prose"},
	{name: "section"}, {name: "section.title"}, {name: "section.code"}, {name: "section.prose"},
	{name: "names"}, {name: "names.title"}, {name: "names.code"}, {name: "names.prose"},
	{name: "name"}, {name: "name.title"}, {name: "name.code"}, {name: "name.prose"},
	{name: "path"}, {name: "path.title"}, {name: "path.code"}, {name: "path.prose"},
	fileVotes:         {name: "votes"},
	fileTitleVotes:    {name: "votes.title"},
	fileTextLong:      {name: "text.long"},
	fileTested:        {name: "tested"},
	fileBaseCovered:   {name: "base"},
	fileBaseInTitle:   {name: "base.title"},
	fileBaseWhole:     {name: "base.whole"},
	fileDefines:       {name: "defines"},
	fileDefinesMany:   {name: "defines.many"},
	fileDefinesTitle:  {name: "defines.title"},
	fileDefinesProse:  {name: "defines.prose"},
	fileDefinesMember: {name: "defines.member"},
	filePlace:         {name: "place"},
	fileLink:          {name: "place.line"},
	fileFrame:         {name: "frame"},
	fileInnerFrame:    {name: "frame.inner"},
	fileModule:        {name: "module"},
	filePhrases:       {name: "phrases"},
	filePhrasesBest:   {name: "phrases.best"},
	fileFolder:        {name: "folder"},
	fileSize:          {name: "size"},
	fileSections:      {name: "sections"},
	fileDepth:         {name: "depth"},
	fileIsPackage:     {name: "is.package"},
	fileIsOther:       {name: "is.other", prior: -2},
	fileIsExample:     {name: "is.example", prior: -2},
	fileIsTest:        {name: "is.test", prior: -4},
	fileIsDoc:         {name: "is.doc", prior: -4},
	fileIsVendored:    {name: "is.vendored", prior: -3},
	fileIsGenerated:   {name: "is.generated", prior: -4},
}

// describeFiles fills in every feature that the index alone can give.
func (s *search) describeFiles() {
	s.scoreText()
	s.scorePaths()
	s.scoreTests()
	s.scale()
	s.scoreDefinedNames()
	s.scorePlaces()
	s.scoreModules()
	s.scoreFolders()
	for _, m := range s.files {
		f := m.features
		f[fileSize] = log1p(m.length) / 4
		f[fileDepth] = log1p(strings.Count(m.Path, "/"))
		f[fileIsPackage] = indicator(path.Dir(m.Path) == index.ModulePath(m.Path))
		if m.Role != index.Source && !s.isSubject(m) {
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

// vote is a section's score, which it gives to its file if it is among the best.
type vote struct {
	file  *match
	score byView
}

func (s *search) scoreText() {
	inFile, inSection := s.weighted(s.inFiles, s.sources), s.weighted(s.inSections, s.sections)
	inName := s.weighted(s.inNames, s.sources)
	text, long, names := newTally(s.set.Len()), newTally(s.set.Len()), newTally(s.set.Len())
	exact := s.exactNames()
	var votes []vote
	for _, m := range s.files {
		start := int32(0)
		for _, section := range m.sections {
			var body, name byView
			damp := damping(0.5 + float32(section.length)/s.sectionLength/2)
			for _, hit := range m.hits[start:section.end] {
				switch {
				case hit.Count > 0:
					body.add(&inSection[hit.Term], saturate(float32(hit.Count), damp))
					text.add(hit.Term, float32(hit.Count))
					long.add(hit.Term, 1)
				case exact[hit.Term] != nil:
					m.defines = append(m.defines, hit.Term)
				default:
					name.add(&inName[hit.Term], 1)
					names.add(hit.Term, 1)
				}
			}
			start = section.end
			m.view(fileSection).raiseTo(&body)
			m.view(fileName).raiseTo(&name)
			if m.Role == index.Source {
				votes = append(votes, vote{m, body})
			}
		}
		relativeLength := float32(m.length) / s.fileLength
		*m.view(fileWords) = text.score(inFile, damping(relativeLength))
		*m.view(fileNames) = names.score(inName, damping(0.7+0.3*relativeLength))
		spread := long.score(inFile, 3)
		m.features[fileTextLong] = spread[viewProse] + spread[viewTitle]
		m.features[fileSections] = log1p(len(m.sections)) / 4
	}
	castVotes(votes, viewAll, fileVotes)
	castVotes(votes, viewTitle, fileTitleVotes)
}

func castVotes(votes []vote, view, feature int) {
	const voters = 30
	var best []vote
	for _, v := range votes {
		if score := v.score[view]; score > 0 && (len(best) < voters || score > best[voters-1].score[view]) {
			at, _ := slices.BinarySearchFunc(best, score, func(b vote, score float32) int { return cmp.Compare(score, b.score[view]) })
			best = slices.Insert(best, at, v)[:min(len(best)+1, voters)]
		}
	}
	for rank, v := range best {
		v.file.features[feature] += 1 / float32(rank+3)
	}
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
		base := strings.NewReplacer("-", "_", ".", "_").Replace(path.Base(index.ModulePath(m.Path)))
		covered, whole := s.coverage(terms.Of(base))
		m.features[fileBaseCovered], m.features[fileBaseInTitle] = covered[viewAll], covered[viewTitle]
		m.features[fileBaseWhole] = whole
	}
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

// scoreTests credits a file with the score of the tests that are named after
// it: tests speak the language of a feature's users, as tasks do.
func (s *search) scoreTests() {
	bySubject := map[terms.Term]float32{}
	for _, m := range s.files {
		if m.Role == index.Test && m.Code() && len(m.hits) > 0 {
			if subject, ok := terms.Whole(index.TestSubject(m.Path)); ok {
				score := m.features[fileWords+viewProse] + m.features[fileWords+viewTitle] + m.features[fileSection]
				bySubject[subject] = max(bySubject[subject], score)
			}
		}
	}
	for _, m := range s.files {
		if m.Role == index.Source {
			subject, _ := terms.Whole(path.Base(index.ModulePath(m.Path)))
			m.features[fileTested] = bySubject[subject] * bySubject[subject]
		}
	}
}

// scale makes scores comparable between tasks, by dividing by the best source file's.
func (s *search) scale() {
	var best [fileScaled]float32
	for _, m := range s.files {
		if m.Role == index.Source {
			for i := range best {
				best[i] = max(best[i], m.features[i])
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
			f[fileDefinesProse] += weight * indicator(n.inProse)
			f[fileDefinesTitle] = max(f[fileDefinesTitle], max(n.certainty, capitalised)*share*indicator(n.inTitle))
			if slices.ContainsFunc(n.owners, func(owner string) bool { return s.definesName(m, owner) }) {
				f[fileDefinesMember] = max(f[fileDefinesMember], 0.5+indicator(n.inProse)/2)
			}
		}
		f[fileDefinesMany], f[fileDefinesProse] = log1p(f[fileDefinesMany]), log1p(f[fileDefinesProse])
	}
}

func (q *query) definesName(m *match, word string) bool {
	n := q.names[word]
	return n != nil && n.exact >= 0 && slices.Contains(m.defines, uint16(n.exact))
}

// scoreFolders credits a file with the best score of its neighbours.
func (s *search) scoreFolders() {
	best := map[string][2]float32{}
	score := func(m *match) float32 {
		return (m.features[fileWords] + m.features[fileWords+viewTitle] + m.features[fileSection]) / 3
	}
	for _, m := range s.files {
		if dir, _ := path.Split(m.Path); m.Role == index.Source {
			top := best[dir]
			best[dir] = [2]float32{max(top[0], score(m)), max(top[1], min(top[0], score(m)))}
		}
	}
	for _, m := range s.files {
		dir, _ := path.Split(m.Path)
		m.features[fileFolder] = (best[dir][0] + best[dir][1]) / 2
	}
}
