package secret

import (
	"os/exec"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func encodeWith(t *testing.T, command, text string) string {
	testenv.Program(t, strings.Fields(command)[0])
	cmd := exec.Command("sh", "-c", command)
	cmd.Stdin = strings.NewReader(text)
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func TestAnEncodedSecretIsHiddenWhole(t *testing.T) {
	const value = "correct/horse battery?"
	for _, command := range []string{
		"base64", "base64 | tr -d '\\n=' | tr +/ -_ | cut -c2-", "od -c", "od -tx1", "od -An -tx1 | tr -d ' \\n' | fold -w60",
	} {
		// The padding moves the secret over the end of a line, and through each alignment.
		for _, padding := range []int{30, 31, 32} {
			start := "A=" + strings.Repeat("x1 ", padding)[:padding] + "\n"
			m, text := New(value), encodeWith(t, command, start+"LOGIN="+value+"\n")
			masked, stream := m.Mask(text), m.Stream()
			if left := strings.Trim(strings.ReplaceAll(masked, Placeholder, ""), "01234567= \n"); left != "" {
				t.Errorf("%s leaves %q", command, masked)
			}
			var streamed string
			for line := range strings.Lines(text) {
				streamed += stream.Mask(line)
			}
			if streamed += stream.Flush(); streamed != masked {
				t.Errorf("%s is streamed as %q", command, streamed)
			}
			if len(m.Known().Added("", text)) == 0 {
				t.Errorf("%s would be committed", command)
			}
			if other := encodeWith(t, command, start+"LOGIN=some other text\n"); m.Mask(other) != other {
				t.Errorf("%s of ordinary text becomes %q", command, m.Mask(other))
			}
		}
	}
}

func TestOtherEncodings(t *testing.T) {
	m := New(`p@ss"word/2024`)
	for text, want := range map[string]string{
		"00000000: 583d 7040 7373 2277 6f72 642f 3230 3234  X=p@ss\"word/2024\nend\n": "00000000:[secret]\nend\n",
		"00000000  58 58 58 70 40 73 73 22  77 6f 72 64 2f 32 30 32  |XXXp@ss\"word/202|\n" +
			"00000010  34                                                |4|\n": "00000000 [secret]\n00000010 [secret]\n",
		"> Authorization: Basic dTpwQHNzIndvcmQvMjAyNA==": "> Authorization: Basic [secret]==",
		"GET /?q=p%40ss%22word%2F2024 ":                   "GET /?q=[secret] ",
		`{"a": "p@ss\"word/2024"}`:                        `{"a": "[secret]"}`,
	} {
		if got := m.Mask(text); strings.TrimRight(got, "=") != strings.TrimRight(want, "=") {
			t.Errorf("%q becomes %q, want %q", text, got, want)
		}
	}
	token := encodeWith(t, "base64", "ghp_"+strings.Repeat("d0Xk9", 8))
	if m.Mask(token) == token {
		t.Error("a token's shape does not show through base 64")
	}
	if m.Exempt(token); m.Mask(token) != token {
		t.Error("what the model made up is hidden from it")
	}
}

// BenchmarkEncodedStream masks base 64 that arrives line by line, all of which a stream has to hold back.
func BenchmarkEncodedStream(b *testing.B) {
	line, stream := strings.Repeat("VGhlIHF1aWNrIGJyb3du", 4)[:76]+"\n", New("correct/horse battery?").Stream()
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		stream.Mask(line)
	}
}

func TestAStreamKeepsTheBodyOfAnUnfinishedKeyWithItsHeader(t *testing.T) {
	const header = "-----BEGIN RSA PRIVATE KEY-----"
	body := strings.Repeat("MIIEv/Q9", 8)
	for _, rest := range []string{header + "AbC9\n", "\nsum: " + strings.Repeat("a1", 32) + "\n"} {
		m, text := New(), header+"\n"+body+rest
		stream := m.Stream()
		if got := stream.Mask(text) + stream.Flush(); got != m.Mask(text) || strings.Contains(got, body) {
			t.Errorf("%q is streamed as %q", text, got)
		}
	}
}
