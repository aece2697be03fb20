package brief

import "strings"

// Paragraphs joins the texts that are not empty with blank lines.
func Paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if text = strings.TrimRight(text, "\n"); text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n\n")
}
