package chat

import (
	"path/filepath"
	"strings"

	"twa/internal/base/subpath"
	"twa/internal/host/disk"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/view/term"
)

// maxExpanded is the most bytes of a saved output that are printed. A longer one is only named.
const maxExpanded = 256 << 10

// folded is a result of which the screen has only a preview.
type folded struct {
	call   model.Call
	result runlog.Event
	saved  string // the file with all of it, if the model too got only a part
}

func (f folded) expand(style term.Style) []string {
	message := *f.result.Message
	if whole, err := disk.ReadInput(f.saved, maxExpanded); err == nil {
		message.Text = string(whole)
	}
	return append([]string{"", style.Call(f.call)}, style.Whole(message, *f.result.Outcome)...)
}

// savedOutput returns the file that a shortened result names, or "". Any command can print such a line, so it must be one of twa's.
func savedOutput(result, stateDir string) string {
	_, rest, _ := strings.Cut(result, "\n[whole output: ")
	if path, _, _ := strings.Cut(rest, "]"); subpath.Within(filepath.Clean(path), filepath.Join(stateDir, "output")) {
		return path
	}
	return ""
}
