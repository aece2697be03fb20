package coverage

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"unicode/utf16"

	"twa/internal/base/subpath"
	"twa/internal/text/plain"
	"twa/internal/text/script"
)

// Node returns the assignment that makes every Node process record what it runs.
func (p Probe) Node() string { return "NODE_V8_COVERAGE=" + script.Quote(filepath.Join(p.Dir, "v8")) }

// v8Script is one loaded file. Its first function is its top level, and the first
// range of a function is all of it. Offsets count UTF-16 units of the code as it was run.
type v8Script struct {
	URL       string
	Functions []struct {
		FunctionName string
		Ranges       []struct{ StartOffset, EndOffset, Count int }
	}
}

// nodeReader gathers the records of one command's processes.
type nodeReader struct {
	Probe
	isSource func(file string) bool
	files    Files
	worked   bool            // some of the project's code was seen
	untraced map[string]bool // files that ran in a form which no source map explains
}

// ReadNode returns the watched files that Node loaded, and whether it surely loaded
// no others. isSource tells the project's own files from what is built from them.
func (p Probe) ReadNode(isSource func(file string) bool) (files Files, complete bool) {
	r := nodeReader{Probe: p, isSource: isSource, files: Files{}, untraced: map[string]bool{}}
	entries, _ := os.ReadDir(filepath.Join(p.Dir, "v8")) // there are none if Node did not start
	for _, entry := range entries {
		var process struct {
			Result []v8Script
			Maps   map[string]json.RawMessage `json:"source-map-cache"`
		}
		data, _ := os.ReadFile(filepath.Join(p.Dir, "v8", entry.Name()))
		if json.Unmarshal(data, &process) != nil {
			continue // it was killed as it wrote
		}
		for _, s := range process.Result {
			r.read(s, process.Maps[s.URL])
		}
	}
	maps.DeleteFunc(r.files, func(file string, _ File) bool { return r.untraced[file] })
	return r.files, r.worked && len(r.untraced) == 0
}

func (r *nodeReader) read(s v8Script, cachedMap json.RawMessage) {
	file, ok := r.fileAt(s.URL)
	if !ok || len(s.Functions) == 0 || len(s.Functions[0].Ranges) == 0 {
		return
	}
	text, err := os.ReadFile(filepath.Join(r.Root, file))
	if err != nil {
		return // the code of node -e has a name too
	}
	r.worked = true
	_, watched := r.Watch[file]
	length := s.Functions[0].Ranges[0].EndOffset
	var m sourceMap
	if json.Unmarshal(cachedMap, &m) == nil && m.fits(length) {
		for source, anchors := range m.anchors(r.watchedAt) {
			s.trace(anchors).markIn(r.files, source)
		}
		if !watched || slices.ContainsFunc(m.Data.Sources, func(source string) bool { return r.watchedAt(source) == file }) {
			return
		}
	}
	if watched {
		for _, form := range []string{string(text), plain.TrimBOM(string(text))} {
			if units := utf16.Encode([]rune(form)); len(units) == length {
				s.trace(ownAnchors(units)).markIn(r.files, file)
				return
			}
		}
	}
	if watched || !r.isSource(file) {
		r.untraced[file] = true
	}
}

// fileAt returns the file of the project that a URL or an absolute path names.
func (p Probe) fileAt(address string) (string, bool) {
	if parsed, err := url.Parse(address); err == nil && parsed.Scheme == "file" {
		address = parsed.Path
	}
	file, ok := subpath.Rel(p.Root, address)
	return file, ok && filepath.IsAbs(address) && !strings.Contains("/"+file, "/node_modules/")
}

// watchedAt is fileAt for watched files, and empty for others.
func (p Probe) watchedAt(address string) string {
	file, ok := p.fileAt(address)
	if _, watched := p.Watch[file]; !ok || !watched {
		return ""
	}
	return file
}

// anchor ties an offset in the code that ran to a place in a source file.
type anchor struct {
	offset int
	position
}

// ownAnchors returns those of a file that ran as it is.
func ownAnchors(text []uint16) (anchors []anchor) {
	at := position{Line: 1}
	for offset, unit := range text {
		if unit > ' ' {
			anchors = append(anchors, anchor{offset, at})
		}
		if at.Column++; unit == '\n' {
			at = position{Line: at.Line + 1}
		}
	}
	return anchors
}

// trace says what became of the code at the anchors, which are in order.
func (s v8Script) trace(anchors []anchor) trace {
	t := trace{points: make([]point, len(anchors))}
	index := func(offset int) int {
		return sort.Search(len(anchors), func(i int) bool { return anchors[i].offset >= offset })
	}
	for i, f := range s.Functions { // each comes before those that it holds, and so do its ranges
		if strings.HasPrefix(f.FunctionName, "<") { // V8's own, such as the initializer of a class's fields
			continue
		}
		// tsx and bundlers put a file's top level in a function, which has no name or that of the file.
		isTop := i == 0 || len(f.Ranges) > 0 && index(f.Ranges[0].StartOffset) == 0 && (f.FunctionName == "" || strings.Contains(f.FunctionName, "/"))
		for j, r := range f.Ranges {
			first, end, state := index(r.StartOffset), index(r.EndOffset), Ran
			if r.Count == 0 {
				state = Missed
			} else if isTop {
				state = TopLevel
			}
			for k := first; k < end; k++ {
				t.points[k] = point{anchors[k].Line, state}
			}
			if order := func(a, b anchor) int { return a.compare(b.position) }; !isTop && j == 0 && first < end {
				from, to := slices.MinFunc(anchors[first:end], order), slices.MaxFunc(anchors[first:end], order)
				t.functions = append(t.functions, function{span{from.position, to.position}, f.FunctionName != "", r.Count > 0})
			}
		}
	}
	return t
}

// position is a place in a source file. Lines count from 1.
type position struct{ Line, Column int }

func (p position) compare(q position) int { return cmp.Or(p.Line-q.Line, p.Column-q.Column) }
