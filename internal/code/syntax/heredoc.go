package syntax

import "bytes"

// maxHeredocState is how many bytes the heredocs opened on one line may take in the
// state of Ruby's scanner. It aborts the process on a word of 256, or on 1,024 in all.
const maxHeredocState = 200

// withoutLongHeredocs turns each "<<" that would overfill the scanner into another
// operator of the same length. Real code has them too: out <<"a long string".
func withoutLongHeredocs(text []byte) []byte {
	safe, state := bytes.Clone(text), 0
	for i := range safe {
		if safe[i] == '\n' {
			state = 0
		}
		if rest, ok := bytes.CutPrefix(safe[i:], []byte("<<")); ok {
			if state += 4 + heredocWordLength(rest[:min(len(rest), 2*maxHeredocState)]); state > maxHeredocState {
				copy(safe[i:], "+ ")
			}
		}
	}
	return safe
}

func heredocWordLength(text []byte) int {
	text = bytes.TrimLeft(text, "-~")
	if len(text) > 0 && bytes.ContainsAny(text[:1], "\"'`") {
		word, _, _ := bytes.Cut(text[1:], text[:1])
		return len(word)
	}
	return len(text) - len(bytes.TrimLeftFunc(text, inWord))
}
