// Command twa is a coding agent that solves tasks for the fewest model calls
// and the smallest bill.
package main

import (
	"os"

	"twa/internal/cli"
)

func main() { os.Exit(cli.Main(takeArguments(os.Args))) }
