package snapshot

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"twa/internal/host/disk"
	"twa/internal/host/git"
)

// Patch returns the changes to source files since the snapshot in the form that
// git apply takes, with paths relative to the workspace. It names what it left out.
func (s *Snapshot) Patch(ctx context.Context) (patch string, omitted []Omission, err error) {
	return s.patch(ctx, func(string) bool { return true })
}

// UTF8Patch is Patch for where only UTF-8 survives, as in JSON. A change that
// shows other bytes is written as one to a binary file.
func (s *Snapshot) UTF8Patch(ctx context.Context) (patch string, omitted []Omission, err error) {
	return s.patch(ctx, utf8.ValidString)
}

func (s *Snapshot) patch(ctx context.Context, fitsText func(hunks string) bool) (patch string, omitted []Omission, err error) {
	deltas, omitted, err := s.Source(ctx)
	var out strings.Builder
	for _, d := range deltas {
		if d.Before.Exists && d.After.Exists && d.Before.IsLink() != d.After.IsLink() {
			// To git, a file that becomes a link is one deletion and one addition.
			writeDelta(&out, disk.Change{Path: d.Path, Before: d.Before}, fitsText)
			d.Before = disk.State{}
		}
		writeDelta(&out, d, fitsText)
	}
	return out.String(), omitted, err
}

func writeDelta(out *strings.Builder, d disk.Change, fitsText func(hunks string) bool) {
	oldMode, newMode := git.Mode(d.Before), git.Mode(d.After)
	sameData := d.Before.Data == d.After.Data
	if sameData && oldMode == newMode {
		return // git does not record this change of permissions
	}
	from, to := quotePath("a/"+d.Path), quotePath("b/"+d.Path)
	fmt.Fprintf(out, "diff --git %s %s\n", from, to)
	switch {
	case !d.Before.Exists:
		from = "/dev/null"
		fmt.Fprintf(out, "new file mode %s\n", newMode)
	case !d.After.Exists:
		to = "/dev/null"
		fmt.Fprintf(out, "deleted file mode %s\n", oldMode)
	case oldMode != newMode:
		fmt.Fprintf(out, "old mode %s\nnew mode %s\n", oldMode, newMode)
	}
	if sameData && d.Before.Exists && d.After.Exists {
		return
	}
	fmt.Fprintf(out, "index %s..%s", patchID(d.Before), patchID(d.After))
	if oldMode == newMode {
		fmt.Fprintf(out, " %s", newMode)
	}
	out.WriteByte('\n')
	if sameData {
		return // an empty file comes or goes
	}
	if !d.Before.IsBinary() && !d.After.IsBinary() {
		if hunks := disk.Hunks(d.Before.Data, d.After.Data); fitsText(hunks) {
			fmt.Fprintf(out, "--- %s\n+++ %s\n%s", endName(from), endName(to), hunks)
			return
		}
	}
	out.WriteString("GIT binary patch\n")
	writeLiteral(out, d.After.Data)
	writeLiteral(out, d.Before.Data)
}

func patchID(s disk.State) string {
	if !s.Exists {
		return strings.Repeat("0", 40)
	}
	return blobID(s.Data)
}

// endName marks the end of a name that holds a space, as patch(1) needs.
func endName(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// quotePath writes a path in git's C style if it is not plain ASCII.
func quotePath(name string) string {
	var quoted strings.Builder
	for _, c := range []byte(name) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, c)
		} else {
			quoted.WriteByte(c)
		}
	}
	if quoted.Len() == len(name) {
		return name
	}
	return `"` + quoted.String() + `"`
}

// writeLiteral writes data deflated and in git's base 85. A letter at the start
// of each line says how many bytes it holds.
func writeLiteral(out *strings.Builder, data string) {
	const (
		letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digits  = "0123456789" + letters + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	var deflated bytes.Buffer
	deflater := zlib.NewWriter(&deflated)
	_, _ = io.WriteString(deflater, data) // writing to memory cannot fail
	deflater.Close()
	fmt.Fprintf(out, "literal %d\n", len(data))
	for line := range slices.Chunk(deflated.Bytes(), len(letters)) {
		out.WriteByte(letters[len(line)-1])
		for group := range slices.Chunk(line, 4) {
			var padded [4]byte
			copy(padded[:], group)
			value := binary.BigEndian.Uint32(padded[:])
			for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
				out.WriteByte(digits[value/unit%85])
			}
		}
		out.WriteByte('\n')
	}
	out.WriteByte('\n')
}
