package index

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"twa/internal/host/git"
	"twa/internal/host/listing"
)

// Tree is where an index finds files. Read is called concurrently.
type Tree interface {
	// List returns the regular files, and a sentence if it left some out.
	List(ctx context.Context) (entries []Entry, limit string, err error)
	// Read appends the first limit bytes of a listed file to into.
	Read(entry Entry, limit int64, into *bytes.Buffer) error
	// Repository returns where to run git for the history of the files, and their revision. dir is empty if there is none.
	Repository() (dir, revision string)
}

// Entry is a file of a Tree.
type Entry struct {
	Path string
	Size int64
	// Version changes whenever the content does. Zero means that the tree cannot promise that.
	Version uint64
}

// folder is the Tree of a folder on disk. It follows no symbolic link.
type folder string

func (f folder) List(ctx context.Context) ([]Entry, string, error) {
	found, err := listing.Files(ctx, string(f))
	if err != nil {
		return nil, "", err
	}
	found.Paths = found.WithoutCopies()
	entries := make([]Entry, len(found.Paths))
	now := time.Now()
	inParallel(ctx, len(entries), func() func(int) {
		return func(i int) {
			if info, err := os.Lstat(string(f) + "/" + found.Paths[i]); err == nil && info.Mode().IsRegular() {
				entries[i] = Entry{found.Paths[i], info.Size(), versionOf(info, now)}
			}
		}
	})
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Path == "" }), found.Partial, ctx.Err()
}

// versionOf gives no version to a file that changed within a tick of the file
// system's clock before now: a second edit in the same tick would not show.
func versionOf(info fs.FileInfo, now time.Time) uint64 {
	changed := changeTime(info)
	tick := 20 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if now.Sub(changed) < tick {
		return 0
	}
	stamp := make([]byte, 0, 24)
	for _, n := range []int64{info.Size(), info.ModTime().UnixNano(), changed.UnixNano()} {
		stamp = binary.LittleEndian.AppendUint64(stamp, uint64(n))
	}
	return checksum(stamp) | 1
}

func (f folder) Repository() (dir, revision string) {
	if git.Top(string(f)) == "" {
		return "", ""
	}
	return string(f), "HEAD"
}

func (f folder) Read(entry Entry, limit int64, into *bytes.Buffer) error {
	// The flags matter if a link or a pipe has taken the file's place since it was listed.
	file, err := os.OpenFile(filepath.Join(string(f), entry.Path), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	into.Grow(int(min(entry.Size, limit)) + bytes.MinRead)
	_, err = into.ReadFrom(io.LimitReader(file, limit))
	return err
}
