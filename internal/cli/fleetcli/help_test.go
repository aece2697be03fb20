package fleetcli

import (
	"testing"

	"twa/internal/cli/help/helptest"
)

func TestEveryCommandHasGoodHelp(t *testing.T) { helptest.Check(t, Tree()) }
