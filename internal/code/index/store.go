package index

import (
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"twa/internal/host/disk"
)

// store is a folder of cached values, bounded in size. A value is replaced in
// one step and carries a checksum, so processes need no lock, and a damaged
// value reads as a missing one. Errors are dropped: without a cache the index
// is slower and just as right. With no folder, nothing is kept.
type store struct {
	dir   string
	limit int64
}

const checksumSize = 8

// checksum joins two CRCs that processors compute in hardware.
func checksum(data []byte) uint64 {
	return uint64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))<<32 | uint64(crc32.ChecksumIEEE(data))
}

// read returns the value of key, or nil.
func (s store) read(key string) []byte {
	if s.dir == "" {
		return nil
	}
	file := filepath.Join(s.dir, key)
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > s.limit {
		return nil
	}
	data, err := os.ReadFile(file)
	end := len(data) - checksumSize
	if err != nil || end < 0 || binary.LittleEndian.Uint64(data[end:]) != checksum(data[:end]) {
		return nil
	}
	if now := time.Now(); now.Sub(info.ModTime()) > time.Hour {
		_ = os.Chtimes(file, now, now) // trim goes by this time
	}
	return data[:end]
}

// write stores value, which it may append to.
func (s store) write(key string, value []byte) {
	if s.dir == "" || int64(len(value)+checksumSize) > s.limit || os.MkdirAll(s.dir, 0o700) != nil {
		return
	}
	value = binary.LittleEndian.AppendUint64(value, checksum(value))
	_ = disk.Replace(filepath.Join(s.dir, key), value, 0o600) // a value that is not stored is worked out again
	s.trim()
}

// maxValues keeps trim quick where many small workspaces come and go.
const maxValues = 256

// trim removes the values that were used longest ago, down to the limits.
func (s store) trim() {
	entries, _ := os.ReadDir(s.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, file := range files {
		if total += file.Size(); total > s.limit || i >= maxValues {
			_ = os.Remove(filepath.Join(s.dir, file.Name()))
		}
	}
}
