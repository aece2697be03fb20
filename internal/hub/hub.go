// Package hub downloads public data sets from Hugging Face, or from a mirror of it.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// MirrorVariable names a server to use in place of the Hub.
const MirrorVariable = "HF_ENDPOINT"

const maxBytes = 256 << 20

// Endpoint is the mirror's address, or the Hub's if that is empty, without a closing slash.
func Endpoint(mirror string) string {
	return strings.TrimRight(cmp.Or(mirror, "https://huggingface.co"), "/")
}

// Get returns the file at url. An error that names the URL unwraps to the bare cause.
func Get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %w", request.URL.Redacted(), errors.New(response.Status))
	}
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBytes))
}
