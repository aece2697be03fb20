package trace

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_X86_64

// olderCalls are those that take no folder's descriptor.
func olderCalls() map[uint32]call {
	return map[uint32]call{
		unix.SYS_OPEN:    opening(operand{none, 0, true}, 1),
		unix.SYS_CREAT:   having(Truncate, operand{none, 0, true}),
		unix.SYS_UNLINK:  having(Remove, operand{none, 0, false}),
		unix.SYS_RENAME:  renaming(operand{none, 0, false}, operand{none, 1, false}, none),
		unix.SYS_LINK:    having(Alter, operand{none, 0, false}, operand{none, 1, false}),
		unix.SYS_MKNOD:   having(Alter, operand{none, 0, false}),
		unix.SYS_SYMLINK: having(Alter, operand{none, 1, false}),
		unix.SYS_CHMOD:   having(Alter, operand{none, 0, true}),
	}
}
