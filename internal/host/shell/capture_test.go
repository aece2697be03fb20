package shell

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"twa/internal/base/testenv"
	"twa/internal/text/secret"
)

const key = "sk-test-0123456789abcdef"

func captured(t *testing.T, raw string, chunk int) Result {
	t.Helper()
	c := newShell(t, Options{Secrets: secret.New(key)}).newCapture()
	for ; raw != ""; raw = raw[min(chunk, len(raw)):] {
		c.write([]byte(raw[:min(chunk, len(raw))]))
	}
	var result Result
	c.finish(&result)
	return result
}

func whole(t *testing.T, result Result) string {
	t.Helper()
	file := result.Open()
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestOutputIsCleanedWhereverItIsCut(t *testing.T) {
	for raw, want := range map[string]string{
		"10%\r55%\r100%\ndone\n":                          "100%\ndone\n",
		"a\r\nb\r\r\n":                                    "a\nb\n",
		"50%\r\x1b[K   \r":                                "50%",
		"\x1b[2J\x1b[31mred\x1b[0m \x1b]0;t\x07Я\n":       "red Я\n",
		"a.go\x00b.go\x00":                                "a.go\nb.go\n",
		"caf\xe9 \xef\xf0\xe8\n":                          "caf� ���\n",
		"before\nPK\x03\x04\x00\x00\nab\n\xff\x01after\n": "before\n[12 bytes of binary data]\nafter\n",
		"k=" + key + "\n":                                 "k=[secret]\n",
		key[:5] + "\x1b[1m" + key[5:] + " " + key[:4]:     "[secret] sk-t",
	} {
		for _, chunk := range []int{1, 3, len(raw)} {
			if got := captured(t, raw, chunk); got.Output != want || whole(t, got) != want {
				t.Errorf("%q in chunks of %d: got %q, want %q", raw, chunk, got.Output, want)
			}
		}
	}
}

func TestBinaryDataIsOneLine(t *testing.T) {
	data := make([]byte, 1<<20)
	if _, err := rand.NewChaCha8([32]byte{}).Read(data); err != nil {
		t.Fatal(err)
	}
	got := captured(t, string(data)+"\x00\x00\nFAIL: after\n", 4096).Output
	if !regexp.MustCompile(`^\[\d+ bytes of binary data\]\nFAIL: after\n$`).MatchString(got) {
		t.Errorf("got %.300q", got)
	}
}

func TestLongOutputIsCutBetweenCharacters(t *testing.T) {
	for _, shift := range []string{"", "x"} {
		raw := shift + strings.Repeat("я", 100_000) + shift
		got := captured(t, raw, 4097)
		kept := int64(len(got.Output) - len(gap(got.Dropped)))
		if !utf8.ValidString(got.Output) || strings.ContainsRune(got.Output, utf8.RuneError) || kept+got.Dropped != int64(len(raw)) {
			t.Errorf("kept %d and dropped %d of %d bytes, or split a letter", kept, got.Dropped, len(raw))
		}
		if whole(t, got) != raw {
			t.Error("the file differs from the output")
		}
	}
}

func TestFileHoldsTheMiddle(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{"1.txt": "of an earlier run"})
	got := run(t, newShell(t, Options{OutputDir: dir}), "seq 20000; echo FAIL; seq 20000")
	if strings.Contains(got.Output, "FAIL") || !strings.Contains(whole(t, got), "\n20000\nFAIL\n1\n") {
		t.Error("the failure should be in the file alone")
	}
	if info, err := os.Stat(got.File); err != nil || info.Mode().Perm() != 0o600 || got.File != filepath.Join(dir, "2.txt") {
		t.Errorf("file %s: %v, %v", got.File, info, err)
	}
}

func TestOutputSurvivesAnUnwritableFolder(t *testing.T) {
	got := run(t, newShell(t, Options{OutputDir: filepath.Join(os.DevNull, "x")}), "seq 1000")
	if got.File != "" || !strings.HasSuffix(whole(t, got), "\n1000\n") {
		t.Errorf("got %+v", got)
	}
}

func TestFloodKeepsItsEndsInBoundedSpace(t *testing.T) {
	allocated := func(size string) (uint64, Result) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := run(t, newShell(t, Options{}), "echo first; yes "+strings.Repeat("y", 99)+" | head -c "+size+"; echo last; exit 3")
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc, got
	}
	small, _ := allocated("20000000")
	large, got := allocated("200000000")
	if large > small+20<<20 {
		t.Errorf("allocation grows with the output: %d, then %d bytes", small, large)
	}
	kept := int64(len(got.Output) - len(gap(got.Dropped)) + 1)
	if !strings.HasPrefix(got.Output, "first\n") || !strings.HasSuffix(got.Output, "\nlast\n") || got.ExitCode != 3 ||
		kept > 2*keptEach || kept+got.Dropped != 200_000_011 {
		t.Errorf("status %d, kept %d, dropped %d", got.ExitCode, kept, got.Dropped)
	}
	if text := whole(t, got); len(text) > floodStart+2*floodEnd || !strings.HasSuffix(text, "\nlast\n") {
		t.Errorf("the file has %d bytes", len(text))
	}
}

func TestNoPartOfAKeySurvivesAFlood(t *testing.T) {
	got := captured(t, strings.Repeat(key+" ", (floodStart+2*floodEnd)/len(key)), 65_521)
	if rest := regexp.MustCompile(`\n\[\d+ bytes left out\]\n`).ReplaceAllString(whole(t, got), ""); strings.ContainsAny(rest, "kf0123456789") {
		t.Error("a part of the key is in the file")
	}
}

func TestKeysAreDroppedAndMasked(t *testing.T) {
	t.Setenv("AGENT_API_KEY", key)
	dir := testenv.Dir(t, map[string]string{".env": "K=" + key + "\n"})
	s := newShell(t, Options{Dir: dir, DropEnv: []string{"AGENT_API_KEY"}, Secrets: secret.New(key)})
	const text = `echo "[$AGENT_API_KEY]"; cat .env; seq 500`
	for _, got := range []Result{run(t, s, text), send(t, s.Session(), Input{Text: text}).Result} {
		if !strings.HasPrefix(got.Output, "[]\nK=[secret]\n") || testenv.Read(t, got.File) != got.Output {
			t.Errorf("got %.40q, or the file differs", got.Output)
		}
	}
}

// BenchmarkGigabyte also reports by how much the peak resident size rose, in the
// unit of getrusage (KiB on Linux). Run it alone.
func BenchmarkGigabyte(b *testing.B) {
	s := newShell(b, Options{Secrets: secret.New(key)})
	var before, after syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &before)
	b.SetBytes(1 << 30)
	for b.Loop() {
		run(b, s, "yes | head -c 1073741824")
	}
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &after)
	b.ReportMetric(float64(after.Maxrss-before.Maxrss), "peak-rise-KiB")
}
