// Command twa-fleet runs the jobs of twa batch and the tasks of twa bench on
// many machines, through Temporal. It is apart from twa, which stays light.
package main

import (
	"os"

	"twa/internal/cli/fleetcli"
)

func main() { os.Exit(fleetcli.Main(os.Args)) }
