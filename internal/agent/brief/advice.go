package brief

// maxAdvisedFiles bounds the files that are named on the word of an adviser alone.
const maxAdvisedFiles = 3

// advisedFiles names the files that summaries or embeddings point at, for a task whose own words point at none.
func (c *composer) advisedFiles() (text string) {
	for _, file := range c.ranking.Files[:min(len(c.ranking.Files), maxAdvisedFiles)] {
		if file.Advised {
			text += c.summarised(file.Path) + "\n"
		}
	}
	if text == "" {
		return ""
	}
	return "Nearest in meaning:\n" + text
}

// summarised is a path with its summary, if it has one.
func (c *composer) summarised(path string) string {
	if c.Summary != nil {
		if line := c.Summary(path); line != "" {
			return path + ": " + line
		}
	}
	return path
}

// summaries has a line for each of the paths that has a summary.
func (c *composer) summaries(paths []string) (text string) {
	for _, path := range paths {
		if line := c.summarised(path); line != path {
			text += line + "\n"
		}
	}
	return text
}
