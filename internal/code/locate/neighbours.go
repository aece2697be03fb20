package locate

import (
	"path"

	"twa/internal/code/index"
	"twa/internal/code/terms"
)

// relevance is a rough score of a file from 0 to 1, for passing on to related
// ones. It depends on no fitted weight.
func (m *match) relevance() float32 {
	f := m.features
	return (f[fileWords] + f[fileWords+viewTitle] + f[fileSection] + f[filePath+viewTitle] + f[fileNames+viewTitle]) / 5
}

// scoreFolders credits a file with the two best scores of its folder.
func (s *search) scoreFolders() {
	best := map[string][2]float32{}
	for _, m := range s.files {
		if m.Role == index.Source {
			top := best[m.dir]
			best[m.dir] = [2]float32{max(top[0], m.relevance()), max(top[1], min(top[0], m.relevance()))}
		}
	}
	for _, m := range s.files {
		m.features[fileFolder] = (best[m.dir][0] + best[m.dir][1]) / 2
	}
}

// scoreImports credits the files that a good match imports. The words of a
// file's first section stand in for its imports.
func (s *search) scoreImports() {
	best := map[terms.Term]float32{}
	for _, m := range s.files {
		if m.Role == index.Source {
			best[m.module] = 0
		}
	}
	for _, m := range s.files {
		if m.Role != index.Source {
			continue
		}
		for section := range m.Sections() {
			for term := range section.Terms() {
				if score, isModule := best[term]; isModule && term != m.module {
					best[term] = max(score, m.relevance())
				}
			}
			break
		}
	}
	for _, m := range s.files {
		m.features[fileImportedByBest] = best[m.module] * best[m.module]
	}
}

// scoreLanguages credits files with their language's share of the source, which tells a project's code from its scripts.
func (s *search) scoreLanguages() {
	sizes, total := map[string]int{}, 1
	for _, m := range s.files {
		if m.Role == index.Source {
			sizes[path.Ext(m.Path)] += m.length
			total += m.length
		}
	}
	for _, m := range s.files {
		m.features[fileLanguage] = float32(sizes[path.Ext(m.Path)]) / float32(total)
	}
}
