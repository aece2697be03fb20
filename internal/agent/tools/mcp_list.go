package tools

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"twa/internal/agent/mcp"
	"twa/internal/text/distill"
)

// catalogue lists the tools that best match some words, in as much detail as fits the budget.
func catalogue(listings []mcp.Listing, find string, budget int) string {
	listings, count := narrow(listings, find)
	note := ""
	if count < 0 {
		note = "No tool matches; these are all."
	}
	const few = 3
	details := []func(mcp.Tool) string{inBrief, mcp.Tool.Signature}
	if count > 0 && count <= few {
		details = slices.Insert(details, 0, inFull)
	}
	for _, detail := range details {
		if text := joinLines(note, listTools(listings, detail, "\n", find == "")); distill.Tokens(text) <= budget {
			return text
		}
	}
	names := listTools(listings, func(tool mcp.Tool) string { return tool.Name }, " ", false)
	return joinLines(note, "Names only; use find for more.", names)
}

// narrow keeps the tools that match the most words, and counts them. If there
// are none to keep, it keeps all and counts -1.
func narrow(listings []mcp.Listing, find string) (narrowed []mcp.Listing, count int) {
	best := 0
	for _, listing := range listings {
		for _, tool := range listing.Tools {
			best = max(best, relevance(tool, find))
		}
	}
	if best == 0 && strings.TrimSpace(find) != "" {
		return listings, -1
	}
	for _, listing := range listings {
		listing.Tools = slices.DeleteFunc(slices.Clone(listing.Tools), func(tool mcp.Tool) bool { return relevance(tool, find) < best })
		count += len(listing.Tools)
		if len(listing.Tools) > 0 || listing.Err != nil || best == 0 {
			narrowed = append(narrowed, listing)
		}
	}
	return narrowed, count
}

func relevance(tool mcp.Tool, find string) (score int) {
	const exactName = 1000
	text := strings.ToLower(tool.ID() + " " + tool.Description)
	for word := range strings.FieldsSeq(strings.ReplaceAll(find, ",", " ")) {
		switch {
		case word == tool.ID() || word == tool.Name && len(word) == len(find):
			return exactName
		case strings.Contains(text, strings.ToLower(word)):
			score++
		}
	}
	return score
}

func listTools(listings []mcp.Listing, detail func(mcp.Tool) string, separator string, instructions bool) string {
	const instructionsCap = 600 // bytes
	var parts []string
	for _, listing := range listings {
		var entries []string
		for _, tool := range listing.Tools {
			entries = append(entries, detail(tool))
		}
		heading := "# " + listing.Server
		switch {
		case listing.Err != nil:
			heading = "# " + trouble(listing)
		case len(entries) == 0:
			heading += " has no tools"
		case instructions:
			heading = joinLines(heading, window(strings.TrimSpace(listing.Instructions), 0, instructionsCap))
		}
		parts = append(parts, heading, strings.Join(entries, separator))
	}
	return joinLines(parts...)
}

// trouble says why a server's tools are unknown, if they are.
func trouble(listing mcp.Listing) string {
	switch {
	case listing.Err == nil:
		return ""
	case errors.Is(listing.Err, mcp.ErrSlow):
		return fmt.Sprintf("%[1]s has not answered yet (find %[1]q waits for it)", listing.Server)
	}
	return fmt.Sprintf("%s is not available: %v", listing.Server, listing.Err)
}

func inFull(tool mcp.Tool) string {
	return joinLines(tool.Name+" "+string(tool.Schema), tool.Description)
}

func inBrief(tool mcp.Tool) string {
	const limit = 100 // bytes
	sentence, _, _ := strings.Cut(tool.Description, "\n")
	sentence, _, _ = strings.Cut(sentence, ". ")
	if len(sentence) > limit {
		sentence = sentence[:runeStart(sentence, limit)] + "…"
	}
	return strings.TrimSpace(tool.Signature() + " " + sentence)
}
