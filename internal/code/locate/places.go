package locate

import (
	"path"
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/terms"
)

// scorePlaces credits the files that the task's paths, links and stack frames point at.
func (s *search) scorePlaces() {
	if len(s.places) == 0 {
		return
	}
	byBase := map[string][]*match{}
	for _, m := range s.files {
		base := path.Base(m.Path)
		byBase[base] = append(byBase[base], m)
	}
	var stack []*match
	for _, p := range s.places {
		targets := closest(byBase[path.Base(p.path)], p.path)
		share := 1 / float32(max(1, len(targets)))
		for _, m := range targets {
			m.places = append(m.places, p)
			f := m.features
			if !p.frame {
				f[filePlace] = max(f[filePlace], share)
				f[fileLink] = max(f[fileLink], share*indicator(p.line > 0))
				continue
			}
			f[fileFrame] = max(f[fileFrame], share)
			if m.Role == index.Source && !slices.Contains(stack, m) {
				stack = append(stack, m)
				f[fileInnerFrame] = share / float32(len(stack))
			}
		}
	}
}

// closest returns the files whose paths agree with mention furthest from the end.
// A path into another project's folders that shares only the file name means none.
func closest(files []*match, mention string) []*match {
	var best []*match
	most := 1
	for _, m := range files {
		shared := sharedSuffix(m.Path, mention)
		if shared == 1 && strings.Contains(m.Path, "/") && strings.Contains(strings.TrimPrefix(mention, "./"), "/") {
			continue
		}
		if m.Path == mention {
			return []*match{m}
		}
		if shared > most {
			best, most = nil, shared
		}
		if shared == most {
			best = append(best, m)
		}
	}
	return best
}

// sharedSuffix counts the steps at the end of two paths that agree.
func sharedSuffix(a, b string) (steps int) {
	for a != "" && b != "" {
		i, j := strings.LastIndexByte(a, '/'), strings.LastIndexByte(b, '/')
		if a[i+1:] != b[j+1:] {
			break
		}
		a, b = a[:max(i, 0)], b[:max(j, 0)]
		steps++
	}
	return steps
}

// scoreModules credits the files that dotted names such as pkg.module.Class lead to.
func (s *search) scoreModules() {
	prefixes := map[string]float32{}
	for _, module := range s.modules {
		for weight := float32(1); strings.Contains(module, "/"); module = path.Dir(module) {
			prefixes[module] = max(prefixes[module], weight)
			weight *= 0.7
		}
	}
	if len(prefixes) == 0 {
		return
	}
	for _, m := range s.files {
		module := index.ModulePath(m.Path)
		for found := m.Code(); found; _, module, found = strings.Cut(module, "/") {
			m.features[fileModule] = max(m.features[fileModule], prefixes[module])
		}
		// A package's index file only passes names on.
		if path.Dir(m.Path) == index.ModulePath(m.Path) && m.named == "" {
			m.features[fileModule] /= 4
		}
	}
}

// scorePaths credits the files that have words of the task in their paths.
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
		// A name of several words scores for each and again for the whole. This lets a fit take some of that back.
		if base := terms.Of(baseIdentifier(m.Path)); len(base) > 1 && s.set.Find(base[0]) >= 0 {
			m.features[fileBaseWhole] = min(s.weights[s.set.Find(base[0])][viewAll], 2) / 2
		}
	}
}

// baseIdentifier returns a file's name as one identifier.
func baseIdentifier(file string) string {
	return strings.ReplaceAll(strings.ReplaceAll(path.Base(index.ModulePath(file)), "-", "_"), ".", "_")
}
