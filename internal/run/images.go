package run

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/agent/picture"
	"twa/internal/base/lazy"
	"twa/internal/base/lists"
)

const maxImages = 10

var (
	fileEnding = lazy.Regexp(`\.[\w.]*\w`)
	// pathStart captures how a mention or a whole path begins.
	pathStart = lazy.Regexp(`(?:^|[^\w./~@-])(@|/|~/|file://)`)
	// A terminal pastes the path of a dropped file as a shell would want it.
	shellEscape = lazy.Regexp(`\\(.)`)
)

// imagesIn returns the images that text names as @path, or by a whole path as a pasted or dropped
// file has. A bare name is not one: "rename logo.png" needs no look at it.
func (s *session) imagesIn(text string) (paths []string) {
	const longestPath = 500
	for _, ending := range fileEnding().FindAllStringIndex(text, -1) {
		if !picture.Named(text[ending[0]:ending[1]]) {
			continue
		}
		line := text[max(ending[1]-longestPath, 0):ending[1]]
		line = line[strings.LastIndexByte(line, '\n')+1:]
		// A path may hold spaces, so only the disk tells where it starts.
		for _, start := range slices.Backward(pathStart().FindAllStringSubmatchIndex(line, -1)) {
			if path, ok := s.imageAt(line[start[2]:]); ok {
				paths = append(paths, path)
				break
			}
		}
	}
	return lists.Distinct(paths)
}

// imageAt also takes a mention of a missing file, which is a slip to report, unless its
// folder is missing too: @/assets/logo.png is a bundler's alias.
func (s *session) imageAt(written string) (path string, ok bool) {
	path, mentioned := strings.CutPrefix(written, "@")
	path = shellEscape().ReplaceAllString(strings.TrimLeft(path, `"'`), "$1")
	if address, err := url.Parse(path); err == nil && address.Scheme == "file" {
		path = address.Path
	}
	path = s.env.Workspace.Abs(path)
	_, err := os.Stat(path)
	if err != nil && mentioned && len(Words(written)) == 1 {
		_, err = os.Stat(filepath.Dir(path))
	}
	return path, err == nil
}

// attachImages adds the image files at paths, and then the images that came as data.
func (s *session) attachImages(t *task, paths []string, data [][]byte) error {
	switch count := len(paths) + len(data); {
	case count > 0 && s.endpoint.Info.TextOnly:
		return fmt.Errorf("%s cannot see images: leave the image out, or choose another model", s.endpoint.ID)
	case count > maxImages:
		return fmt.Errorf("a message takes at most %d images", maxImages)
	}
	for _, path := range paths {
		image, err := picture.Read(s.env.Workspace, path)
		if err != nil {
			return err
		}
		t.images = append(t.images, image)
	}
	for _, one := range data {
		image, err := picture.Fit(one)
		if err != nil {
			return fmt.Errorf("the attached file %w", err)
		}
		t.images = append(t.images, image)
	}
	return nil
}
