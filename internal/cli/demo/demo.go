// Package demo holds a small project with a bug, and replies that fix it for
// when no model is named.
package demo

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"

	"twa/internal/model"
	"twa/internal/model/catalog"
	"twa/internal/model/connect"
)

// The project is an archive because a folder with its own go.mod cannot be
// embedded. The archive's comment is the task.
//
//go:embed project.txtar
var project []byte

//go:embed replies.json
var replies []byte

// Unpack writes the project into a new folder dir and returns its task.
func Unpack(dir string) (task string, err error) {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	archive := txtar.Parse(project)
	for _, file := range archive.Files {
		if err := os.WriteFile(filepath.Join(dir, file.Name), file.Data, 0o644); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(string(archive.Comment)), nil
}

// Replies stands in for a model. It costs nothing, and its token counts are estimates.
func Replies() (*connect.Endpoint, error) {
	var messages []model.Message
	if err := json.Unmarshal(replies, &messages); err != nil {
		return nil, err
	}
	client := model.ClientFunc(func(_ context.Context, req model.Request) (model.Reply, error) {
		if len(messages) == 0 {
			return model.Reply{}, errors.New("the demo's replies have run out, and its checks still fail")
		}
		message := messages[0]
		messages = messages[1:]
		if req.OnText != nil {
			req.OnText(message.Text)
		}
		usage := model.Usage{Fresh: req.EstimateTokens(), Output: message.EstimateTokens(), Estimated: true}
		return model.Reply{Message: message, Finish: model.Finished, Usage: usage}, nil
	})
	return &connect.Endpoint{ID: "none (replies from a file)", Client: client, Info: catalog.Info{Price: &catalog.Price{}}}, nil
}
