package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/exit"
	"twa/internal/model/modeltest"
)

// wantIn checks that got holds each text, and none of those that start with "not ".
func wantIn(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "not "); strings.Contains(got, text) == absent {
			t.Fatalf("want %q to be there: %t, in:\n%s", text, !absent, got)
		}
	}
}

func TestPipedInputGoesWithTheTaskOrIsIt(t *testing.T) {
	t.Parallel()
	const log = "\x1b[31mboom\x1b[0m\r\n!touch ran\r\n/exit\r\n"
	for want, args := range map[string][]string{
		"why?\n\n<stdin>\nboom\n!touch ran\n/exit\n</stdin>": {"why?"},
		"boom\n!touch ran\n/exit":                            nil,
	} {
		user, server := userOf(t, modeltest.Say("Seen."))
		user.Stdin = log
		dir := areaRepo(t)
		user.Run(dir, append(args, "--no-brief")...).Expect(0, "Seen.")
		if got := server.Requests(); len(got) != 1 || got[0].Last() != "<issue>\n"+want+"\n</issue>" {
			t.Errorf("%q sent %d requests, first %q", args, len(got), got[0].Last())
		}
		if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
			t.Error("a piped line ran")
		}
	}
}

func TestALongPipedLogIsDistilledAndSaved(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, modeltest.Say("Seen."))
	user.Env = append(user.Env, "MY_TOKEN=tok-4471-not-for-models")
	var log strings.Builder
	log.WriteString("Please look at the tariff.\n")
	for n := range 20000 {
		if fmt.Fprintf(&log, "case %d ... ok\n", n); n == 9000 {
			log.WriteString("case tariff ... FAILED: expected 7 with tok-4471-not-for-models\n")
		}
	}
	user.Stdin = log.String()
	user.Run(areaRepo(t), "--no-brief").Expect(0, "Standard input is long")

	sent := server.Requests()[0].Last()
	wantIn(t, sent, "Please look at the tariff.", "FAILED: expected 7", "not tok-4471", "not case 5000 ")
	if len(sent) > 8000 {
		t.Errorf("sent %d bytes", len(sent))
	}
	whole := regexp.MustCompile(`\[whole text: (.*)\]`).FindStringSubmatch(sent)[1]
	wantIn(t, testenv.Read(t, whole), "case 5000 ", "not tok-4471")
}

func TestAPipedMessageGoesOnWithAChatAsOne(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, modeltest.Say("Hello."), modeltest.Say("Seen."))
	dir := areaRepo(t)
	user.Run(dir, "-i", "hello").Expect(0, "Hello.")
	user.Stdin = "/undo\n!false\nthird\n"
	user.Run(dir, "--continue").Expect(0, "Seen.")
	wantIn(t, server.Requests()[1].Last(), "/undo\n!false\nthird")
}

func TestAPipeWithNothingToReadCostsNothing(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t)
	dir := areaRepo(t)
	user.Run(dir).Expect(exit.Usage, "there is no task", "-i")
	user.Stdin = "\x7fELF\x00\x00"
	user.Run(dir, "why?").Expect(exit.Usage, "standard input:1: not UTF-8 text")
	if logs := user.Logs(); len(logs) > 0 {
		t.Errorf("left %v", logs)
	}
}

func TestASilentPipeDoesNotHangARun(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, modeltest.Say("Done."))
	cmd := user.Command(areaRepo(t), "say done", "--no-brief")
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	wantIn(t, string(out), "standard input was silent", "Done.")
}
