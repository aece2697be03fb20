package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"twa/internal/base/subpath"
)

// The Landlock versions that brought what twa uses.
const (
	abiRename   = 2 // before it, no file can move between folders, which builds need
	abiTruncate = 3
	abiTCP      = 4
)

const (
	fileAccess = ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate
	dirAccess  = fileAccess | ll.AccessFSRefer | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	// Listing and executing are left alone. Device nodes are granted nowhere.
	handledAccess = dirAccess | ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

func landlockABI() int {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return abi
}

// sharedDevices are for shared memory and graphics cards.
func sharedDevices() []string {
	cards, _ := filepath.Glob("/dev/nvidia*")
	return append(cards, "/dev/shm", "/dev/mqueue", "/dev/dri", "/dev/kfd", "/dev/dxg")
}

// startUnderLandlock starts twa itself, which confines itself and becomes the
// command (see child_linux.go). The rules are built anew for each command, so
// that they cover files that have appeared beside the hidden ones.
func (r *rules) startUnderLandlock(cmd *exec.Cmd, abi int) error {
	file, err := r.ruleset(abi)
	if err != nil {
		return fmt.Errorf("setting up Landlock: %w", err)
	}
	defer file.Close()
	fd := strconv.Itoa(3 + len(cmd.ExtraFiles))
	cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	cmd.Path, cmd.Args = "/proc/self/exe", append([]string{childName, fd, cmd.Path}, cmd.Args...)
	return cmd.Start()
}

func (r *rules) ruleset(abi int) (*os.File, error) {
	attr := ll.RulesetAttr{HandledAccessFS: handledAccess}
	if abi < abiTruncate {
		attr.HandledAccessFS &^= ll.AccessFSTruncate
	}
	if r.noNetwork && abi >= abiTCP {
		attr.HandledAccessNet = ll.AccessNetConnectTCP
	}
	fd, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return nil, err
	}
	set := ruleset{fd: fd, handled: attr.HandledAccessFS}
	set.grantReading("/", present(r.hidden))
	devices := []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts"}
	for _, path := range slices.Concat(present(r.writable), outermost(append(devices, sharedDevices()...))) {
		set.grant(path, dirAccess)
	}
	return os.NewFile(uintptr(fd), "ruleset"), nil
}

type ruleset struct {
	fd      int
	handled uint64
}

// grantReading grants all of path but the hidden places, by granting their
// neighbours at every level.
func (s ruleset) grantReading(path string, hidden []string) {
	if slices.Contains(hidden, path) {
		return
	}
	if !slices.ContainsFunc(hidden, func(h string) bool { return subpath.Within(h, path) }) {
		s.grant(path, ll.AccessFSReadFile)
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		s.grantReading(filepath.Join(path, entry.Name()), hidden)
	}
}

// grant ignores errors, as for a file that has just gone: granting less is safe.
// A link needs no grant, because access is decided by its target.
func (s ruleset) grant(path string, access uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= fileAccess
	}
	_ = ll.LandlockAddPathBeneathRule(s.fd, &ll.PathBeneathAttr{AllowedAccess: access & s.handled, ParentFd: fd}, 0)
}
