package locate

import (
	"context"
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/syntax"
)

// candidate is a definition that is being ranked.
type candidate struct {
	*Unit
	file *match
	// short is the last part of its name, and owner the part before, if any.
	short, owner string
	length       int32
	hits         []uint16
	phrases      []phrase
	pairs        []pair
	// uses holds the hashes of the names that its lines seem to refer to.
	uses     []uint32
	calls    []call
	named    bool
	features []float32
	score    float64
}

// call is a reference to a candidate. share is the chance that the name means this one.
type call struct {
	to    *candidate
	share float32
}

// Parsing is the slow step, so it covers only the files that are likely enough.
const (
	maxParsed     = 12
	maxParsedSize = 600 << 10
	// likelyEnough is the sum of file scores at which parsing stops.
	likelyEnough = 0.95
	// minSymbols is how many definitions a ranking has, if the workspace has them.
	minSymbols = 10
	// maxRounds is how many batches of files are parsed in search of those.
	maxRounds = 20
	// maxNamedFiles is how many more files are parsed because they define what the task names.
	maxNamedFiles = 3
	// maxNamesakes is how many definitions may share a name that is to count as naming them.
	maxNamesakes = 3
)

// candidates returns the definitions of the best files, and a sentence for each such file that was parsed in part.
func (s *search) candidates(ctx context.Context, snapshot *index.Snapshot, thorough bool) (all []*candidate, unparsed []string) {
	rest := slices.DeleteFunc(slices.Clone(s.files), func(m *match) bool { return !m.Parsable() || m.length == 0 })
	batch := s.worthParsing(rest, thorough)
	for round := 0; len(batch) > 0 && round < maxRounds && ctx.Err() == nil; round++ {
		files := make([]*index.File, len(batch))
		for i, m := range batch {
			files[i] = m.File
		}
		s.read(snapshot, batch)
		for i, parsed := range snapshot.ParseAll(ctx, files) {
			if parsed == nil {
				continue
			}
			if parsed.Partial != "" {
				unparsed = append(unparsed, batch[i].Path+": "+parsed.Partial)
			}
			all = append(all, candidatesOf(batch[i], parsed)...)
		}
		rest = slices.DeleteFunc(rest, func(m *match) bool { return slices.Contains(batch, m) })
		batch = slices.Clone(rest[:min(len(rest), (minSymbols-min(len(all), minSymbols)+1)/2)])
	}
	return all, unparsed
}

func (s *search) worthParsing(files []*match, thorough bool) []*match {
	var chosen []*match
	var size int64
	covered, named := 0.0, 0
	for i, m := range files {
		likely := i < maxParsed && (thorough || covered < likelyEnough && (i < 2 || size+m.Size <= maxParsedSize))
		switch {
		case likely:
			covered += m.score
		case named < maxNamedFiles && m.Role == index.Source && m.Size <= maxParsedSize/2 && s.definesNamed(m):
			named++
		default:
			continue
		}
		size += m.Size
		chosen = append(chosen, m)
	}
	return chosen
}

// definesNamed reports whether a file seems to be the only one to define something that the task's sentences name.
func (s *search) definesNamed(m *match) bool {
	return slices.ContainsFunc(m.defines, func(term uint16) bool {
		n := s.names[s.spellings[term]]
		return n != nil && n.isCertain() && s.inNames[term] == 1
	})
}

func candidatesOf(m *match, parsed *syntax.File) []*candidate {
	var candidates []*candidate
	for _, u := range Units(parsed) {
		owners := u.Owner()
		candidates = append(candidates, &candidate{
			Unit: u, file: m, short: u.Base(), owner: owners[strings.LastIndexByte(owners, '.')+1:],
			features: make([]float32, definitionFeatureCount),
		})
	}
	return candidates
}
