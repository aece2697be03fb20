package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"twa/internal/view/term"
)

const (
	maxPiped = 64 << 20

	// A program that starts twa may leave it a pipe that it never writes to or closes.
	firstByteWait = 3 * time.Second
	// A pipe that is known to be meant may come from a slow command, such as a test run.
	pauseWait = time.Minute
)

// readPipe returns what standard input holds, unless it is a terminal. It gives up
// on a pipe that stays silent, and says so. Needed says that there is nothing else to work on.
func readPipe(cmd *cobra.Command, needed bool) ([]byte, error) {
	in, errOut := cmd.InOrStdin(), cmd.ErrOrStderr()
	if term.TerminalOf(in) != nil {
		return nil, nil
	}
	wait, patient := firstByteWait, needed || term.TerminalOf(errOut) != nil
	var data []byte
	for chunks := readChunks(in); ; wait = pauseWait {
		select {
		case chunk, more := <-chunks:
			if data = append(data, chunk...); len(data) > maxPiped {
				return nil, usageErrorf("standard input is over %d MiB", maxPiped>>20)
			} else if !more {
				return data, nil
			}
		case <-cmd.Context().Done():
			return nil, cmd.Context().Err()
		case <-time.After(wait):
			if patient && wait < pauseWait {
				fmt.Fprintln(errOut, "twa: waiting for standard input")
				continue
			}
			fmt.Fprintf(errOut, "twa: standard input was silent for %s, and is read no further; --task-file - waits for its end\n", wait)
			return data, nil
		}
	}
}

// readChunks takes an input that cannot be read, as nohup leaves it, for an empty one.
func readChunks(in io.Reader) <-chan []byte {
	chunks := make(chan []byte)
	go func() {
		defer close(chunks)
		for {
			chunk := make([]byte, 64<<10)
			n, err := in.Read(chunk)
			if chunks <- chunk[:n]; err != nil {
				return
			}
		}
	}()
	return chunks
}
