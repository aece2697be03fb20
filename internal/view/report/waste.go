package report

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"twa/internal/model"
)

// remembered bounds the lines and the calls that are kept for comparison. No context window holds more.
const remembered = 1 << 17

// seenLines finds text that a context holds already. Its zero value is ready.
type seenLines struct {
	seed   maphash.Seed
	hashes map[uint64]struct{}
}

// add takes in a text, and returns the share of it that was there before. Lines
// count only in runs, since any two files have single lines in common.
func (s *seenLines) add(text string) float64 {
	const shortestLine, shortestRun = 12, 3
	if s.hashes == nil || len(s.hashes) > remembered {
		s.seed, s.hashes = maphash.MakeSeed(), map[uint64]struct{}{}
	}
	var fresh []uint64
	var repeated, runLines, runBytes int
	endRun := func() {
		if runLines >= shortestRun {
			repeated += runBytes
		}
		runLines, runBytes = 0, 0
	}
	for line := range strings.Lines(text) {
		// Tools number lines in different ways, and an edit renumbers them.
		content := strings.TrimSpace(strings.TrimLeft(line, "0123456789 \t:|→-"))
		if len(content) < shortestLine {
			runBytes += min(runLines, 1) * len(line)
			continue
		}
		hash := maphash.String(s.seed, content)
		if _, seen := s.hashes[hash]; seen {
			runLines, runBytes = runLines+1, runBytes+len(line)
			continue
		}
		endRun()
		if len(fresh) < remembered {
			fresh = append(fresh, hash)
		}
	}
	endRun()
	for _, hash := range fresh {
		s.hashes[hash] = struct{}{}
	}
	return float64(repeated) / float64(max(len(text), 1))
}

// seenCalls finds calls that are made again. Its zero value is ready.
type seenCalls struct {
	seed    maphash.Seed
	results map[uint64]uint64 // the hash of each call's latest result
	repeats map[uint64]Repeat
}

func (s *seenCalls) add(conversation string, call model.Call, result string) {
	if s.results == nil {
		s.seed, s.results, s.repeats = maphash.MakeSeed(), map[uint64]uint64{}, map[uint64]Repeat{}
	}
	if len(s.results) > remembered {
		clear(s.results)
		if len(s.repeats) > remembered/8 {
			least := best(s.list(), listed, moreRepeated)[listed-1]
			maps.DeleteFunc(s.repeats, func(_ uint64, r Repeat) bool { return moreRepeated(r, least) > 0 })
		}
	}
	key, hash := maphash.Comparable(s.seed, [3]string{conversation, call.Name, string(call.Args)}), maphash.String(s.seed, result)
	if before, made := s.results[key]; made {
		repeat, known := s.repeats[key]
		if !known {
			repeat = Repeat{Tool: label(call.Name), Subject: subject(call), Times: 1}
		}
		if repeat.Times++; before == hash {
			repeat.Unchanged++
		}
		s.repeats[key] = repeat
	}
	s.results[key] = hash
}

func (s *seenCalls) list() []Repeat { return slices.Collect(maps.Values(s.repeats)) }
