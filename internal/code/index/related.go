package index

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/code/terms"
)

// Change is a file that was edited, or is likely to be.
type Change struct {
	Path string
	// Names are the definitions concerned, such as "Class.method", if they are known.
	Names []string
}

// RelatedTest is a test file that probably exercises a change.
type RelatedTest struct {
	Path string
	// Score is 1 or more for a changed test and for one named after a changed
	// file. A test that only shares words with the change scores less.
	Score float64
}

// minRelatedScore keeps out tests that share no more than a common word.
const minRelatedScore = 0.15

// RelatedTests returns the test files that bear on changes, best first. It parses nothing.
func (s *Snapshot) RelatedTests(changes ...Change) []RelatedTest {
	tests := s.tests()
	return best(tests, s.relatednessToAny(tests, changes), minRelatedScore)
}

// RankTests orders all test files by how likely they are to run some changed code, given its text.
// The weights were fitted to the test files that real fixes touch.
func (s *Snapshot) RankTests(code string, changes ...Change) []RelatedTest {
	var names, paths []string
	for _, change := range changes {
		names, paths = append(names, change.Names...), append(paths, withoutExt(change.Path))
	}
	words := func(texts ...string) []terms.Term {
		found := terms.In(strings.Join(texts, " "))
		return found[:min(len(found), maxCodeWords)]
	}
	tests := s.tests()
	scores := make([]float64, len(tests))
	for _, sign := range []struct {
		weight float64
		shares []float64
	}{
		{1.2, s.relatednessToAny(tests, changes)},
		{5.7, overlap(tests, wholeTerms(names), appendTextHits)},
		{5.5, overlap(tests, words(names...), appendPathHits)},
		{6.9, overlap(tests, words(paths...), appendPathHits)},
		{7.6, overlap(tests, words(code), appendTextHits)},
		{1.7, overlap(tests, words(code), appendPathHits)},
	} {
		for i, share := range sign.shares {
			scores[i] += sign.weight * share
		}
	}
	return best(tests, scores, 0)
}

const maxCodeWords = 2000

func (s *Snapshot) tests() []*File {
	return lists.Keep(s.Files, func(file *File) bool { return file.Role == Test && file.Size > 0 && holdsTests(file) })
}

func best(tests []*File, scores []float64, least float64) (related []RelatedTest) {
	for i, test := range tests {
		if scores[i] >= least {
			related = append(related, RelatedTest{test.Path, scores[i]})
		}
	}
	slices.SortStableFunc(related, func(a, b RelatedTest) int { return cmp.Compare(b.Score, a.Score) })
	return related
}

func (s *Snapshot) relatednessToAny(tests []*File, changes []Change) []float64 {
	scores := make([]float64, len(tests))
	for _, change := range changes {
		for i, score := range s.relatedness(tests, change) {
			scores[i] = max(scores[i], score) + min(scores[i], score)/10
		}
	}
	return scores
}

// holdsTests leaves out fixtures and helpers. Python, Go and Ruby mark a test
// file by its name; in other languages the folder is enough.
func holdsTests(file *File) bool {
	switch path.Ext(file.Path) {
	case ".py", ".go", ".rb":
		return IsTestFile(file.Path)
	}
	return IsTestFile(file.Path) || file.Code() && !strings.Contains(file.Path, "fixtures/") && !strings.Contains(file.Path, "testdata/")
}

// relatedness scores each of tests against one change.
func (s *Snapshot) relatedness(tests []*File, change Change) []float64 {
	scores := make([]float64, len(tests))
	if i := slices.Index(tests, s.File(change.Path)); i >= 0 {
		scores[i] = 3
		return scores
	}
	module := moduleName(change.Path)
	byPath := overlap(tests, terms.In(withoutExt(change.Path)), appendPathHits)
	byNames := overlap(tests, wholeTerms(change.Names), appendTextHits)
	byModule := overlap(tests, wholeTerms(append(s.definedNames(change.Path), module)), appendTextHits)
	for i, test := range tests {
		if isCode(change.Path) && family(test.Path) != family(change.Path) {
			continue
		}
		score := 0.3*byPath[i] + 0.4*byNames[i] + 0.2*byModule[i]
		if sameWord(TestSubject(test.Path), module) && !s.belongsToAnother(test.Path, change.Path) {
			score++
		}
		if path.Dir(test.Path) == path.Dir(change.Path) {
			score += 0.2
		}
		scores[i] = score
	}
	return scores
}

// belongsToAnother reports whether a test that is named like a source file is
// nearer to a namesake, as tests/checkers/test_utils.py is to checkers/utils.py.
func (s *Snapshot) belongsToAnother(test, source string) bool {
	subject, own := TestSubject(test), sharedFolders(test, source)
	return slices.ContainsFunc(s.Files, func(other *File) bool {
		return other.Role == Source && moduleName(other.Path) == subject && family(other.Path) == family(test) &&
			sharedFolders(test, other.Path) > own
	})
}

// sharedFolders counts the folders of a whose name a folder of b has too.
func sharedFolders(a, b string) (count int) {
	others := strings.Split(path.Dir(ModulePath(b)), "/")
	for folder := range strings.SplitSeq(path.Dir(a), "/") {
		if folder != "." && slices.Contains(others, folder) {
			count++
		}
	}
	return count
}

// overlap returns, for each file, a share between 0 and 1 of the wanted terms
// that it has. A term counts for more the fewer files have it.
func overlap(files []*File, wanted []terms.Term, appendHits func([]Hit, *File, *terms.Set) []Hit) []float64 {
	set := new(terms.Set)
	for _, term := range wanted {
		set.Add(term)
	}
	held := make([]map[uint16]float64, len(files))
	holders := make([]float64, set.Len())
	var hits []Hit
	for i, file := range files {
		hits = appendHits(hits[:0], file, set)
		held[i] = make(map[uint16]float64)
		for _, hit := range hits {
			if held[i][hit.Term] == 0 {
				holders[hit.Term]++
			}
			held[i][hit.Term] += float64(max(1, hit.Count))
		}
	}
	shares := make([]float64, len(files))
	// With a floor under the total, one common word is never a full match.
	total := math.Log(1+float64(len(files))) / 2
	for term, count := range holders {
		if count == 0 {
			continue
		}
		weight := math.Log(1 + float64(len(files))/count)
		total += weight
		for i := range files {
			times := held[i][uint16(term)]
			shares[i] += weight * times / (times + 0.5)
		}
	}
	for i := range shares {
		shares[i] /= total
	}
	return shares
}

func appendTextHits(hits []Hit, file *File, set *terms.Set) []Hit {
	for section := range file.Sections() {
		hits = section.AppendHits(hits, set)
	}
	return hits
}

func appendPathHits(hits []Hit, file *File, set *terms.Set) []Hit {
	for _, term := range terms.In(withoutExt(file.Path)) {
		if number := set.Find(term); number >= 0 {
			hits = append(hits, Hit{uint16(number), maxCount})
		}
	}
	return hits
}

// definedNames returns the names that a file appears to define.
func (s *Snapshot) definedNames(path string) []string {
	var names []string
	if file := s.File(path); file != nil {
		for section := range file.Sections() {
			names = append(names, string(section.name))
		}
	}
	return names
}

// wholeTerms returns a term for each part of each dotted name.
func wholeTerms(names []string) []terms.Term {
	var whole []terms.Term
	for _, name := range names {
		for _, part := range splitName(name) {
			if term, ok := terms.Whole(part); ok {
				whole = append(whole, term)
			}
		}
	}
	return whole
}

func sameWord(a, b string) bool {
	termA, ok := terms.Whole(strings.ReplaceAll(a, "-", "_"))
	termB, _ := terms.Whole(strings.ReplaceAll(b, "-", "_"))
	return a == b || ok && termA == termB
}

func withoutExt(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

// ModulePath returns the path by which other code imports a file: without its
// ending, and without a name such as __init__ that stands for the folder.
func ModulePath(file string) string {
	module := withoutExt(file)
	if dir, name := path.Split(module); dir != "" && (name == "__init__" || name == "index" || name == "mod") {
		return path.Clean(dir)
	}
	return module
}

func moduleName(file string) string { return path.Base(ModulePath(file)) }

// family names the group of languages whose tests can exercise a file.
func family(file string) string {
	switch ext := path.Ext(file); ext {
	case ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte":
		return ".js"
	case ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx":
		return ".c"
	case ".pyi", ".pyx", ".pxd":
		return ".py"
	case ".kt", ".scala", ".groovy":
		return ".java"
	default:
		return ext
	}
}
