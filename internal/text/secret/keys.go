package secret

import (
	"encoding/base64"
	"strings"
)

const (
	// minKeyLine is the length from which a run of base 64 in a key is surely no word or path.
	minKeyLine = 40
	// maxPreamble is how many lines, such as Proc-Type, may come before a key's body.
	maxPreamble = 4
)

// privateKeys finds the lines of private keys in PEM form, whatever quotes, escapes or
// line numbers surround them. Open is the start of a key that more text may continue, or -1.
func privateKeys(text string) (found []span, open int) {
	const begin = "-----BEGIN "
	for at := 0; ; {
		i := strings.Index(text[at:], begin)
		if i < 0 {
			return found, -1
		}
		start := at + i
		at = skip(text, start+len(begin), func(c byte) bool { return isUpper(c) || isDigit(c) || c == ' ' })
		if !strings.Contains(text[start:at], "PRIVATE KEY") || !strings.HasPrefix(text[at:], "-----") {
			continue
		}
		var body []span
		body, at = keyBody(text, at+len("-----"))
		if found = append(found, body...); at == len(text) {
			return found, start
		}
	}
}

// keyBody reads on from a key's first marker, and says where it stopped. Code that
// merely names the marker has no body.
func keyBody(text string, at int) (body []span, end int) {
	for lines := 0; at < len(text); lines++ {
		lineEnd, next := endOfKeyLine(text, at)
		line := text[:lineEnd]
		isLast := strings.HasPrefix(text[lineEnd:], "-----")
		runs := longRuns(line, at)
		// The last line is short, and the one before a checksum too.
		tail := skipBack(line, len(line), func(c byte) bool { return strings.IndexByte("\"'`,;+\\ \t\r", c) >= 0 })
		last := span{max(at, skipBack(line, max(at, tail), isBase64)), tail}
		switch {
		case len(runs) > 0 && (len(body) > 0 || isKeyMaterial(runs[0].of(text))):
			body = append(body, runs...)
			if isLast && last.start > runs[len(runs)-1].end {
				body = appendLast(body, text, last)
			}
		case last.start >= last.end: // only quotes, between an escaped and a real line end
		case len(body) > 0:
			closes, undecided := closesKey(text, lineEnd)
			if undecided {
				return body, len(text)
			} else if !closes {
				return body, at
			}
			body = appendLast(body, text, last)
		case lines > maxPreamble:
			return body, at
		}
		if isLast || len(body) == 0 && lines > 2*maxPreamble {
			return body, lineEnd
		}
		at = next
	}
	return body, at
}

// endOfKeyLine finds a line end, real or escaped, or a marker.
func endOfKeyLine(text string, at int) (end, next int) {
	for i := at; i < len(text); i++ {
		switch {
		case text[i] == '\n':
			return i, i + 1
		case text[i] == '\\' && strings.HasPrefix(text[i:], `\n`), text[i] == '\\' && strings.HasPrefix(text[i:], `\r`):
			return i, i + 2
		case text[i] == '-' && hasPrefix(text[i:], "-----END ", "-----BEGIN "):
			return i, i
		}
	}
	return len(text), len(text)
}

// closesKey reports whether the closing marker comes at the end of a line, or on one of the next two.
func closesKey(text string, lineEnd int) (closes, undecided bool) {
	for range 3 {
		end, next := endOfKeyLine(text, lineEnd)
		if end == len(text) || strings.HasPrefix(text[end:], "-----END ") {
			return end < len(text), end == len(text)
		}
		lineEnd = next
	}
	return false, false
}

// appendLast spares what stands before the closing marker and is no part of the key, such as a line number.
func appendLast(body []span, text string, last span) []span {
	if last.end-last.start < 4 || all(last.of(text), isDigit) {
		return body
	}
	return append(body, withoutSign(text, last))
}

func longRuns(line string, at int) (runs []span) {
	for ; at < len(line); at++ {
		end := skip(line, at, isBase64)
		if end-at >= minKeyLine {
			runs = append(runs, withoutSign(line, span{at, end}))
		}
		at = end
	}
	return runs
}

// withoutSign leaves out the + that may mark a line of a diff.
func withoutSign(text string, run span) span {
	if text[run.start] == '+' && run.end-run.start > 1 {
		run.start++
	}
	return run
}

func isKeyMaterial(run string) bool {
	m := mixOf(run)
	return m.upper*4 >= len(run) || m.random()
}

// isEncodedKey reads the rest of the marker of a PEM file in base 64, as a kubeconfig or a Kubernetes secret holds it.
func isEncodedKey(body string) bool {
	marker, _ := base64.StdEncoding.DecodeString("Ti" + body[:46])
	return strings.Contains(string(marker), "PRIVATE KEY")
}

// HoldsKey reports whether text holds a private key, also as a kubeconfig does.
func HoldsKey(text string) bool {
	keys, _ := privateKeys(text)
	return len(keys) > 0 || strings.Contains(text, "client-key-data:")
}
