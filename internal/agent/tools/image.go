package tools

import (
	"errors"
	"fmt"

	"twa/internal/agent"
	"twa/internal/agent/picture"
	"twa/internal/model"
)

func (s *Set) readImage(path string) (agent.Result, error) {
	if s.TextOnly {
		return agent.Result{}, errors.New("is an image, which this model cannot see")
	}
	image, err := picture.Read(s.Workspace, path)
	if err != nil {
		return agent.Result{}, err
	}
	if s.sentBefore(picture.Key(image)) {
		return success("%s is unchanged since you were shown it.", path)
	}
	return agent.Result{Text: fmt.Sprintf("%s, shown at %dx%d:", path, image.Width, image.Height), Images: []model.Image{image}}, nil
}
