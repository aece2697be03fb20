package chat

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"twa/internal/text/secret"
)

const (
	historyEntries = 500
	longestEntry   = 64 << 10 // a longer one lasts until twa exits
)

// history is what the user has sent in one workspace, kept as a JSON string a
// line. It is a convenience, so a failure to read or keep it is not reported.
type history struct {
	path    string
	secrets *secret.Masker

	entries []string
	back    int // how far from the newest the editor is
	draft   string
}

func openHistory(stateDir, root string, secrets *secret.Masker) *history {
	key := sha256.Sum256([]byte(root))
	h := &history{path: filepath.Join(stateDir, "history", fmt.Sprintf("%x.jsonl", key[:8])), secrets: secrets}
	data, _ := os.ReadFile(h.path)
	lines := strings.SplitAfter(string(data), "\n")
	if len(lines) > 2*historyEntries {
		lines = lines[len(lines)-historyEntries:]
		_ = os.WriteFile(h.path, []byte(strings.Join(lines, "")), 0o600)
	}
	for _, line := range lines {
		var entry string
		if json.Unmarshal([]byte(line), &entry) == nil {
			h.entries = append(h.entries, entry)
		}
	}
	return h
}

func (h *history) add(text string) {
	h.back = 0
	if text == "" || isExit(text) || len(h.entries) > 0 && text == h.entries[len(h.entries)-1] {
		return
	}
	h.entries = append(h.entries, text)
	if len(text) > longestEntry || os.MkdirAll(filepath.Dir(h.path), 0o700) != nil {
		return
	}
	if file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		defer file.Close()
		_ = json.NewEncoder(file).Encode(h.secrets.Mask(text))
	}
}

// step returns the entry before (-1) or after (1) the editor's text. After the newest comes the draft.
func (h *history) step(by int, current string) string {
	if h.back == 0 {
		h.draft = current
	}
	if h.back = min(max(h.back-by, 0), len(h.entries)); h.back == 0 {
		return h.draft
	}
	return h.entries[len(h.entries)-h.back]
}
