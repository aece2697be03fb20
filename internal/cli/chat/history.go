package chat

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"twa/internal/text/secret"
)

const (
	historyEntries = 500
	longestEntry   = 64 << 10 // a longer one lasts until twa exits
)

// history is what the user has sent in one workspace, kept as a JSON string a
// line. It is a convenience, so a failure to read or keep it is not reported.
type history struct {
	path string

	mu      sync.Mutex
	entries []string
	saved   int // how many of them are in the file
	back    int // how far from the newest the editor is
	draft   string
}

func openHistory(stateDir, root string) *history {
	key := sha256.Sum256([]byte(root))
	h := &history{path: filepath.Join(stateDir, "history", fmt.Sprintf("%x.jsonl", key[:8]))}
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
	h.saved = len(h.entries)
	return h
}

func (h *history) add(text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.back = 0
	if text == "" || isExit(text) || len(h.entries) > 0 && text == h.entries[len(h.entries)-1] {
		return
	}
	h.entries = append(h.entries, text)
}

// save appends the new entries to the file. It is apart from add because the
// editor takes keys before the settings, and with them the secrets, are known.
func (h *history) save(secrets *secret.Masker) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.saved == len(h.entries) || os.MkdirAll(filepath.Dir(h.path), 0o700) != nil {
		return
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	for _, text := range h.entries[h.saved:] {
		if len(text) <= longestEntry {
			_ = json.NewEncoder(file).Encode(secrets.Mask(text))
		}
	}
	h.saved = len(h.entries)
}

// step returns the entry before (-1) or after (1) the editor's text. After the newest comes the draft.
func (h *history) step(by int, current string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.back == 0 {
		h.draft = current
	}
	if h.back = min(max(h.back-by, 0), len(h.entries)); h.back == 0 {
		return h.draft
	}
	return h.entries[len(h.entries)-h.back]
}
