package textcall

import "strings"

// proseStream shows a reply as it streams, up to the first line that may begin
// a block. Calls are shown when they run, and would otherwise appear twice.
type proseStream struct {
	show func(text string)

	shown   strings.Builder
	pending string // white space, shown only once prose follows it
	midLine bool
	held    bool
}

func (s *proseStream) write(text string) {
	from := s.shown.Len()
	for _, r := range text {
		switch {
		case s.held:
		case strings.ContainsRune(" \t\r\n", r):
			s.pending += string(r)
			s.midLine = s.midLine && r != '\n'
		case r == '<' || !s.midLine && strings.ContainsRune("`{[", r):
			s.held = true
		default:
			if s.shown.Len() > 0 {
				s.shown.WriteString(s.pending)
			}
			s.shown.WriteRune(r)
			s.pending, s.midLine = "", true
		}
	}
	if s.shown.Len() > from {
		s.show(s.shown.String()[from:])
	}
}

// finish shows what was held back of the reply's prose.
func (s *proseStream) finish(prose string) {
	if rest, ok := strings.CutPrefix(strings.TrimSpace(prose), s.shown.String()); ok && rest != "" && s.show != nil {
		s.show(rest)
	}
}
