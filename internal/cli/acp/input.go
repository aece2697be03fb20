package acp

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"twa/internal/agent/brief"
	"twa/internal/base/subpath"
	"twa/internal/run"
)

// inputOf keeps what the editor embeds apart from the user's own words, in which alone links and commands count.
func inputOf(blocks []sdk.ContentBlock, root string) (input run.Input, _ error) {
	for _, block := range blocks {
		switch {
		case block.Text != nil:
			input.Text += block.Text.Text
		case block.ResourceLink != nil:
			name, isFile := nameOf(block.ResourceLink.Uri, root)
			if isFile {
				name = run.Mention(name)
			}
			input.Text = strings.TrimRight(input.Text, " ") + " " + name + " "
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			embedded := block.Resource.Resource.TextResourceContents
			name, _ := nameOf(embedded.Uri, root)
			input.Text = strings.TrimRight(input.Text, " ") + " " + name + " "
			input.Document = brief.Paragraphs(input.Document, fmt.Sprintf("<attached from=%q>\n%s\n</attached>", name, embedded.Text))
		case block.Image != nil:
			data, err := base64.StdEncoding.DecodeString(block.Image.Data)
			if err != nil {
				return input, fmt.Errorf("the image is not in base64: %w", err)
			}
			input.Images = append(input.Images, data)
		default:
			return input, errors.New("twa takes text, files and images, but no audio or other data")
		}
	}
	if input.Text = strings.TrimSpace(input.Text); input.Empty() {
		return input, errors.New("the message is empty")
	}
	return input, nil
}

// nameOf turns file:///root/a.py#L3:9 into a.py:3-9. Any other address stays as it is.
func nameOf(uri, root string) (name string, isFile bool) {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" {
		return uri, false
	}
	name, inside := subpath.Rel(root, address.Path)
	if !inside {
		name = address.Path
	}
	if lines, ok := strings.CutPrefix(address.Fragment, "L"); ok {
		name += ":" + strings.NewReplacer(":", "-", "L", "").Replace(lines)
	}
	return name, true
}
