package run

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"twa/internal/agent/picture"
	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/host/disk"
)

const maxImages = 10

// quotedPath is how a terminal pastes the path of a dropped file that has spaces in it.
var quotedPath = lazy.Regexp(`@?'[^'\n]+\.\w{3,4}'|@?"[^"\n]+\.\w{3,4}"`)

// imagesIn returns the images that text names as @path, or by a whole path as a pasted or dropped
// file has. A bare name is not one: "rename logo.png" needs no look at it.
func imagesIn(text string) (paths []string) {
	for _, word := range append(Words(text), quotedPath().FindAllString(text, -1)...) {
		path, mentioned := MentionedBy(strings.TrimLeft(word, "(`"))
		path = strings.TrimRight(strings.TrimLeft(path, `"'`), ".,;:!?)\"'`")
		if address, err := url.Parse(path); err == nil && address.Scheme == "file" {
			path = address.Path
		}
		if path = disk.ExpandHome(path); !picture.Named(path) {
			continue
		}
		if _, err := os.Stat(path); mentioned || err == nil && filepath.IsAbs(path) {
			paths = append(paths, path)
		}
	}
	return lists.Distinct(paths)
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
