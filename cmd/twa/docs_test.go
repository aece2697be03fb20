package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli"
	"twa/internal/cli/help/helptest"
)

const readme = "../../README.md"

var (
	fenced   = regexp.MustCompile("(?ms)^```.*?^```$")
	codeSpan = regexp.MustCompile("`[^`\n]+`")
)

func manual(t *testing.T) []string {
	t.Helper()
	pages, _ := filepath.Glob("../../docs/*.md")
	if len(pages) == 0 {
		t.Fatal("found no pages")
	}
	return pages
}

// prose is a page without its blocks of code.
func prose(t *testing.T, page string) string {
	return fenced.ReplaceAllString(testenv.Read(t, page), "")
}

// anchors are a page's headings, as GitHub spells them in a link.
func anchors(t *testing.T, page string) (names []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose(t, page), -1) {
		name := regexp.MustCompile(`[^\pL\d _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	for _, page := range append(manual(t), readme) {
		text := codeSpan.ReplaceAllString(prose(t, page), "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(text, -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	_, table, _ := strings.Cut(testenv.Read(t, readme), "\n## Manual\n")
	for _, page := range manual(t) {
		if name := "docs/" + filepath.Base(page); !strings.Contains(table, "("+name+")") {
			t.Errorf("%s is not in the README's table", name)
		}
	}
}

func TestTheManualsCommandsUseRealFlags(t *testing.T) {
	root := cli.Tree("twa")
	for _, page := range append(manual(t), readme) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			blocks := strings.ReplaceAll(strings.Join(fenced.FindAllString(testenv.Read(t, page), -1), "\n"), "\\\n", "")
			for _, line := range append(strings.Split(blocks, "\n"), codeSpan.FindAllString(prose(t, page), -1)...) {
				for command := range strings.SplitSeq(strings.Trim(line, "`"), " | ") {
					helptest.CommandLine(t, root, command)
				}
			}
		})
	}
}
