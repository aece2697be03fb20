package cli

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/clipperhouse/displaywidth"

	"twa/internal/base/rawjson"
	"twa/internal/view/term"
)

func printJSONLines[T any](out io.Writer, values []T) error {
	encoder := rawjson.NewEncoder(out)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}

// printList keeps each row on one line, and cuts it at a terminal's edge.
func printList(out io.Writer, rows [][]string) {
	width := term.StyleFor(out, os.Getenv).Width
	for _, line := range (term.Style{}).Columns(rows) {
		if width > 0 {
			line = displaywidth.TruncateString(line, width, "…")
		}
		fmt.Fprintln(out, line)
	}
}

// outliveReader keeps a reader that leaves, such as head, from ending a run that is being paid for.
func outliveReader() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
