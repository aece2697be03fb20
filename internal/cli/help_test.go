package cli

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"twa/internal/cli/clitest"
	"twa/internal/cli/help/helptest"
	"twa/internal/model/modeltest"
)

func TestEveryCommandHasGoodHelp(t *testing.T) {
	t.Parallel()
	helptest.Check(t, Tree("twa"))
	helptest.Check(t, Tree(busyProgram))
}

func TestHelpIsGrouped(t *testing.T) {
	t.Parallel()
	user := clitest.NewUser(t)
	page := user.Run(user.Home, "--help").Expect(0, "\nAfter a run:\n", "\nModel:\n      --model ID", "\nOther commands:\n  completion ").Stdout
	if strings.Contains(page, "--budget") {
		t.Errorf("an alias is shown:\n%s", page)
	}
	user.Run(user.Home, "help", "bench", "make").Expect(0, "-o, --output FILE")
}

func TestOtherSpellingsOfFlagsWork(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ command, alias, flag string }{
		{"", "budget", "max-cost"},
		{"summarize", "budget", "max-cost"},
		{"bench", "out", "output-dir"},
		{"bench make", "out", "output"},
		{"bench make", "runs", "repeats"},
		{"busy", "lang", "language"},
	} {
		cmd, _, _ := Tree("twa").Find(strings.Fields(c.command))
		if err := cmd.ParseFlags([]string{"--" + c.alias, "7"}); err != nil {
			t.Errorf("%+v: %v", c, err)
		}
		value := cmd.Flags().Lookup(c.flag).Value
		if dollars, ok := value.(optional[float64]); value.String() != "7" && (!ok || *dollars.target == nil) {
			t.Errorf("%+v: the value did not arrive", c)
		}
	}
}

func TestRunsAsJSON(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, modeltest.Say("Done."))
	dir := t.TempDir()
	user.Run(dir, "say done", "-q").Expect(0)
	line := user.Run(dir, "runs", "--json").Expect(0).Stdout
	jsonHas(t, line, map[string]string{"kind": "run", "state": "answered", "task": "say done", "llm_calls": "1"})
	user.Run(dir, "report", gjson.Get(line, "id").String()).Expect(0)
}
