package commit

import (
	"archive/zip"
	"compress/gzip"
	"io"
	"strings"

	"twa/internal/text/secret"
)

// maxUnpacked bounds what is read of one archive.
const maxUnpacked = 64 << 20

// secretsAdded returns the secrets that a file has gained, also inside a gzip or zip
// archive. There only known values count, since packages and fixtures hold made-up keys.
func secretsAdded(secrets *secret.Masker, before, after string) []string {
	added := secrets.Added(before, after)
	if content := unpack(after); content != "" {
		added = append(added, secrets.Known().Added(unpack(before), content)...)
	}
	return added
}

// unpack returns as much of an archive's content as can be read, and "" for any other file.
func unpack(data string) string {
	var content strings.Builder
	take := func(r io.Reader, err error) {
		if err == nil {
			_, _ = io.CopyN(&content, r, int64(maxUnpacked-content.Len()))
		}
	}
	take(gzip.NewReader(strings.NewReader(data)))
	if archive, err := zip.NewReader(strings.NewReader(data), int64(len(data))); err == nil {
		for _, file := range archive.File {
			take(file.Open())
		}
	}
	return content.String()
}
