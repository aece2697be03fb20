package secret

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkTrees masks every text file under the folders in TWA_TEST_TREES, and lists what it hides.
func BenchmarkTrees(b *testing.B) {
	for _, root := range filepath.SplitList(os.Getenv("TWA_TEST_TREES")) {
		b.Run(filepath.Base(root), func(b *testing.B) {
			files, m := textFiles(b, root), New()
			lines, masked, size := 0, 0, 0
			for name, text := range files {
				lines, size = lines+strings.Count(text, "\n"), size+len(text)
				for _, s := range m.find(text) {
					masked++
					b.Logf("%s: %.60s", name, s.of(text))
				}
			}
			b.SetBytes(int64(size))
			for b.Loop() {
				for _, text := range files {
					m.Mask(text)
				}
			}
			b.ReportMetric(float64(lines), "lines")
			b.ReportMetric(float64(masked), "masked")
		})
	}
}

func textFiles(b *testing.B, root string) map[string]string {
	files, tree := map[string]string{}, os.DirFS(root)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(tree, name)
		if !bytes.Contains(data, []byte{0}) {
			files[name] = string(data)
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return files
}
