package main

import (
	"strings"
	"unsafe"
)

// takeArguments returns a copy of the process's own arguments, and overwrites the
// value of --api-key in the original, which other processes can read with ps.
func takeArguments(original []string) []string {
	args := make([]string, len(original))
	for i, arg := range original {
		args[i] = strings.Clone(arg)
	}
	for i, arg := range args {
		flag, _, joined := strings.Cut(arg, "=")
		switch {
		case len(flag) < len("--ap") || !strings.HasPrefix("--api-key", flag): // flags may be abbreviated
		case joined:
			overwrite(original[i][len(flag)+1:])
		case i+1 < len(args):
			overwrite(original[i+1])
		}
	}
	return args
}

// overwrite relies on os.Args pointing into the memory that the kernel shows as the command line.
func overwrite(arg string) {
	copy(unsafe.Slice(unsafe.StringData(arg), len(arg)), strings.Repeat("*", len(arg)))
}
