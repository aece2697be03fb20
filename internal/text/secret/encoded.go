package secret

import (
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
)

const (
	// minEncoded is the length of the shortest run that is decoded.
	minEncoded = 16
	// minWrapped is the shortest line at which programs wrap: xxd -p does so at 60.
	minWrapped = 60
)

// encoded finds the stretches of base 64, of hexadecimal and of dumps whose data holds a secret.
// Each is hidden whole, line by line, since a secret starts and ends anywhere in it.
func encoded(text string, holdsSecret func(data string, places []span) bool) (found []span) {
	for at := 0; at < len(text); at++ {
		if at == 0 || text[at-1] == '\n' {
			if data, rows := dumpAt(text, at); len(rows) > 0 && holdsSecret(data, rows) {
				found, at = append(found, rows...), rows[len(rows)-1].end
				continue
			} else if len(rows) > 0 {
				at = rows[len(rows)-1].end
				continue
			}
		}
		end := skip(text, at, isEncoding)
		if end-at >= minEncoded {
			run, lines := runAt(text, span{at, end})
			if anyDecoding(run, func(data string) bool { return holdsSecret(data, lines) }) {
				found = append(found, lines...)
			}
			end = lines[len(lines)-1].end
		}
		at = end
	}
	return found
}

func isEncoding(c byte) bool { return isDashed(c) || c == '+' || c == '/' }
func isHex(c byte) bool      { return isDigit(c) || 'a' <= c|' ' && c|' ' <= 'f' }

// runAt joins a run with the lines over which it is wrapped.
func runAt(text string, first span) (run string, lines []span) {
	var joined strings.Builder
	for line := first; ; {
		lines = append(lines, line)
		joined.WriteString(line.of(text))
		if line.end-line.start < minWrapped || !strings.HasPrefix(text[line.end:], "\n") {
			return joined.String(), lines
		}
		line = span{line.end + 1, skip(text, line.end+1, isEncoding)}
		padded := skip(text, line.end, func(c byte) bool { return c == '=' })
		if line.start == line.end || padded < len(text) && text[padded] != '\n' {
			return joined.String(), lines
		}
	}
}

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/")

// anyDecoding tries each alignment, since a run may be cut from a longer one, or follow a path.
func anyDecoding(run string, test func(data string) bool) bool {
	decode, unit := base64.RawStdEncoding.DecodeString, 4
	if m := mixOf(run); all(run, isHex) {
		decode, unit = hex.DecodeString, 2
	} else if m.upper*5 < len(run) || m.lower == 0 { // a name or a path
		return false
	}
	run = toStandardBase64.Replace(run)
	for start := range unit {
		if data, _ := decode(run[start:]); test(string(data)) { // a last, odd character is of no account
			return true
		}
	}
	return false
}

// dumpAt reads the rows that xxd, hexdump -C, od -c or od -t x1 prints, and returns their places after the offsets.
func dumpAt(text string, at int) (data string, rows []span) {
	var all []byte
	for at < len(text) {
		bytes, row := dumpRow(text, at)
		if len(bytes) == 0 {
			break
		}
		all, rows, at = append(all, bytes...), append(rows, row), row.end+1
	}
	return string(all), rows
}

func dumpRow(text string, at int) (data []byte, row span) {
	const minOffset, maxOffset, bytesInRow = 6, 8, 16
	start := skip(text, at, isHex)
	if start-at < minOffset || start-at > maxOffset || text[at] != '0' || !hasPrefix(text[start:], " ", ": ") {
		return nil, row
	}
	row = span{start + 1, skip(text, start, func(c byte) bool { return c != '\n' })}
	if data = characterCells(text[start:row.end]); data != nil {
		return data, row
	}
	for field := range strings.FieldsSeq(row.of(text)) {
		bytes, err := hex.DecodeString(field)
		if err != nil || len(data) >= bytesInRow {
			break
		}
		data = append(data, bytes...)
	}
	return data, row
}

// characterCells reads a row of od -c, in which each byte takes four columns. It returns nil for any other row.
func characterCells(row string) (data []byte) {
	const width = 4
	for ; len(row) >= width && row[0] == ' '; row = row[width:] {
		switch cell := strings.TrimLeft(row[:width], " "); {
		case len(cell) <= 1:
			data = append(data, row[width-1])
		case len(cell) == 2 && cell[0] == '\\':
			data = append(data, '\n') // any control character ends a value
		default:
			octal, err := strconv.ParseUint(cell, 8, 8)
			if err != nil || len(cell) != 3 {
				return nil
			}
			data = append(data, byte(octal))
		}
	}
	if row != "" {
		return nil
	}
	return data
}

// startOfOpenBlock returns the start of the last whole lines of text that a further line could continue, or len(text).
func startOfOpenBlock(text string) int {
	cut := len(text)
	for cut > 0 {
		start := strings.LastIndexByte(text[:cut-1], '\n') + 1
		if data, _ := dumpRow(text, start); len(data) == 0 && cut-1-skipBack(text, cut-1, isEncoding) < minWrapped {
			break
		}
		cut = start
	}
	return cut
}
