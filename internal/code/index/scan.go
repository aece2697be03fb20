package index

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"slices"
	"sync/atomic"
	"time"
)

// scanSize returns how many bytes of a file are worth scanning.
func scanSize(file string, role Role) int64 {
	switch {
	case isBinaryName(file):
		return 0
	case isCode(file) || isProse(path.Base(file)):
		return MaxFileSize
	case role == Generated:
		return maxGeneratedSize
	}
	return maxDataSize
}

// withinBudget drops the least useful entries of a tree that is too large.
func withinBudget(entries []Entry) []Entry {
	var total int64
	for _, entry := range entries {
		total += min(entry.Size, MaxFileSize)
	}
	if total <= maxTotalSize {
		return entries
	}
	var byRole [Generated + 1][]Entry
	for _, entry := range entries {
		role := RoleOf(entry.Path)
		byRole[role] = append(byRole[role], entry)
	}
	var kept []Entry
	total = 0
	for role, group := range byRole {
		for _, entry := range group {
			if total += min(entry.Size, scanSize(entry.Path, Role(role))); total > maxTotalSize {
				return kept
			}
			kept = append(kept, entry)
		}
	}
	return kept
}

// refresh returns a File for each entry that can be read, sorted by path, and
// the number of entries for which there was no time.
func (ix *Index) refresh(ctx context.Context, entries []Entry) (files []*File, late int) {
	files = make([]*File, len(entries))
	var stale []int
	for i, entry := range entries {
		if old := ix.known[entry.Path]; old != nil && old.version == entry.Version && entry.Version != 0 {
			files[i] = old
		} else {
			stale = append(stale, i)
		}
	}

	ctx, cancel := withTimeLimit(ctx, maxScanTime, ix.Patient)
	defer cancel()
	var done atomic.Int64
	inParallel(ctx, len(stale), func() func(int) {
		scanner, buffer := newScanner(), new(bytes.Buffer)
		return func(n int) {
			files[stale[n]] = ix.scan(entries[stale[n]], scanner, buffer)
			done.Add(1)
		}
	})
	for _, i := range stale {
		if files[i] != nil {
			ix.unsaved += len(files[i].Path) + len(files[i].record)
		}
	}
	files = slices.DeleteFunc(files, func(f *File) bool { return f == nil })
	slices.SortFunc(files, func(a, b *File) int { return cmp.Compare(a.Path, b.Path) })
	return files, len(stale) - int(done.Load())
}

func withTimeLimit(ctx context.Context, limit time.Duration, patient bool) (context.Context, context.CancelFunc) {
	if patient {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, limit)
}

// scan reads one file. It returns nil if the file is gone or forbidden.
func (ix *Index) scan(entry Entry, scanner *scanner, buffer *bytes.Buffer) *File {
	file := &File{Path: entry.Path, Size: entry.Size, Role: RoleOf(entry.Path), version: entry.Version}
	size := scanSize(file.Path, file.Role)
	buffer.Reset()
	if size > 0 && entry.Size > 0 && ix.tree.Read(entry, size, buffer) != nil {
		return nil
	}
	text := buffer.Bytes()
	if size == 0 || bytes.IndexByte(text[:min(len(text), 8000)], 0) >= 0 {
		file.Binary = true
		return file
	}
	if file.Role == Source && looksGenerated(text) {
		file.Role = Generated
	}
	if file.Role == Other && path.Ext(file.Path) == "" && bytes.HasPrefix(text, []byte("#!")) {
		file.Role = Source
	}
	file.sum = checksum(text)
	if old := ix.known[file.Path]; old != nil && old.sum == file.sum && !old.Binary {
		file.record = old.record
	} else {
		file.record = scanner.scan(text, file.Code())
	}
	return file
}
