package cli

import (
	"os"
	"path/filepath"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/cli/exit"
)

// pathWith returns a PATH variable that finds these programs and no others.
func pathWith(t *testing.T, programs ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range programs {
		if err := os.Symlink(testenv.Program(t, name), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return "PATH=" + dir
}

func TestAShellCanCompleteAnAmbiguousFlag(t *testing.T) {
	t.Parallel()
	user := clitest.NewUser(t)
	user.Run(user.Home, "__complete", "--m").Expect(exit.Done, "--model\t", "--max-steps\t", "--max-cost\t")
	user.Run(user.Home, "__completeNoDesc", "doctor", "--a").Expect(exit.Done, "--api-key\n", "--allow-write\n")
}

func TestTheDemoSaysThatItsTestsNeedGo(t *testing.T) {
	t.Parallel()
	user := clitest.NewUser(t, pathWith(t, "sh"))
	user.Run(user.Home, "demo").Expect(exit.Done, "Go, which is not on PATH", "return (total + size - 1) / size", "not verified")
}
