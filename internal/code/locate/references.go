package locate

import (
	"slices"

	"twa/internal/code/terms"
)

const (
	// References are followed from the best maxReferrers files to the best maxReferred.
	maxReferrers, maxReferred = 20, 60
	// minSectionShare is the share of its file's best score that a section needs for its references to count.
	minSectionShare = 0.6
)

// scoreReferences passes each likely file's chance on to the files that its best
// sections use, and to those that use it: a fault is often one call from where it shows.
func (s *search) scoreReferences() {
	likely := s.files[:min(len(s.files), maxReferred)]
	// A name that several files define leads to none.
	definers := map[terms.Term]*match{}
	for _, m := range likely {
		for section := range m.Sections() {
			if other, known := definers[section.Defines()]; !known {
				definers[section.Defines()] = m
			} else if other != m {
				definers[section.Defines()] = nil
			}
		}
	}
	for _, user := range likely[:min(len(likely), maxReferrers)] {
		references := user.references(definers)
		for _, used := range likely {
			strength := saturate(references[used], 2)
			used.features[fileUsedByLikely] += strength * float32(user.score)
			user.features[fileUsesLikely] += strength * float32(used.score)
		}
	}
	for _, m := range likely {
		for _, sum := range []int{fileUsesLikely, fileUsedByLikely} {
			m.features[sum] = sqrt(m.features[sum])
		}
	}
}

// references says how much a file's best sections use what each other file defines.
func (m *match) references(definers map[terms.Term]*match) map[*match]float32 {
	var best float32
	for _, section := range m.sections {
		best = max(best, section.score)
	}
	references, sections := map[*match]float32{}, slices.Collect(m.Sections())
	for _, section := range m.sections {
		if section.score <= minSectionShare*best {
			continue
		}
		share := section.score / best
		for term := range sections[section.number].Terms() {
			if other := definers[term]; other != nil && other != m {
				references[other] += share * share * share * share
			}
		}
	}
	return references
}
