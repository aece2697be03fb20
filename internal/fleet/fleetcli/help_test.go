package fleetcli

import (
	"testing"

	"twa/internal/ui/help/helptest"
)

func TestEveryCommandHasGoodHelp(t *testing.T) { helptest.Check(t, Tree()) }
