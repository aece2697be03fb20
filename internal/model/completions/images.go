package completions

import "twa/internal/model"

// imagesAfterResults moves the images of a reply's results into a user's message
// that follows them, since the protocol's results hold only text.
func imagesAfterResults(history []model.Message) (moved []model.Message) {
	var images []model.Image
	for i, m := range history {
		if m.Role == model.ToolResult {
			images, m.Images = append(images, m.Images...), nil
		}
		moved = append(moved, m)
		if len(images) > 0 && (i == len(history)-1 || history[i+1].Role != model.ToolResult) {
			moved, images = append(moved, model.Message{Role: model.User, Text: "The images of those results:", Images: images}), nil
		}
	}
	return moved
}

// withImages adds a message's images to its text, which is a string or one textPart.
func withImages(text any, m model.Message) any {
	if len(m.Images) == 0 {
		return text
	}
	parts := []any{textPart{Type: "text", Text: m.Text}}
	if marked, ok := text.([]textPart); ok {
		parts[0] = marked[0]
	}
	for _, image := range m.Images {
		parts = append(parts, object{"type": "image_url", "image_url": object{"url": image.DataURL()}})
	}
	return parts
}
