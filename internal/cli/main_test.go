package cli

import (
	"testing"

	"twa/internal/cli/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, Main) }
