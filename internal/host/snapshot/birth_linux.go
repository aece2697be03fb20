package snapshot

import (
	"time"

	"golang.org/x/sys/unix"
)

// birth returns when a file was made, or if its file system does not say, last modified.
func birth(path string, st *unix.Stat_t) time.Time {
	var more unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &more) == nil && more.Mask&unix.STATX_BTIME != 0 {
		return time.Unix(more.Btime.Sec, int64(more.Btime.Nsec))
	}
	return time.Unix(st.Mtim.Unix())
}
