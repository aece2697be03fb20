package index

import (
	"fmt"
	"os"
	"sync"
)

// build names the running program. It is part of every cache key, so what one
// version scanned or parsed is never trusted by another.
var build = sync.OnceValue(func() string {
	if program, err := os.Executable(); err == nil {
		if info, err := os.Stat(program); err == nil {
			return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprint("process ", os.Getpid())
})
