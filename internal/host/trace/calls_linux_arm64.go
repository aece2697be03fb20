package trace

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_AARCH64

// olderCalls are those that take no folder's descriptor, which this architecture never had.
func olderCalls() map[uint32]call { return nil }
