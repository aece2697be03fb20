package coverage

import (
	"encoding/xml"
	"os"
	"path"
)

type jacocoReport struct {
	Packages []struct {
		Name  string `xml:"name,attr"`
		Files []struct {
			Name  string `xml:"name,attr"`
			Lines []struct {
				Number  int `xml:"nr,attr"`
				Covered int `xml:"ci,attr"`
			} `xml:"line"`
		} `xml:"sourcefile"`
	} `xml:"package"`
}

// ReadJaCoCo returns what ran of the watched files by an XML report, which
// knows only the ends of their paths. locate turns such an end into a path.
func (p Probe) ReadJaCoCo(name string, locate func(end string) string) Files {
	var report jacocoReport
	if data, err := os.ReadFile(name); err != nil || xml.Unmarshal(data, &report) != nil {
		return nil
	}
	files := Files{}
	for _, pkg := range report.Packages {
		for _, source := range pkg.Files {
			file := locate(path.Join(pkg.Name, source.Name))
			if _, watched := p.Watch[file]; !watched {
				continue
			}
			for _, line := range source.Lines {
				files.Mark(file, line.Number, ranIf(line.Covered > 0))
			}
		}
	}
	return files
}
