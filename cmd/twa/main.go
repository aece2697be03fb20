// Command twa is a coding agent that solves tasks for the fewest model calls
// and the smallest bill.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"twa/internal/cli"
)

func main() {
	postponeFirstCollection()
	os.Exit(cli.Main(takeArguments(os.Args)))
}

// postponeFirstCollection lets the heap reach 16 MB, not 4, before garbage is first collected.
// Starting takes a little over 4 MB, and a collection would be a tenth of its CPU time.
func postponeFirstCollection() {
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
