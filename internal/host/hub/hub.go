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
	"time"
)

// MirrorVariable names a server to use in place of the Hub.
const MirrorVariable = "HF_ENDPOINT"

const (
	maxBytes   = 256 << 20
	maxSilence = time.Minute
)

var errTooLarge = errors.New("the file is over 256 MiB")

// Endpoint is the mirror's address, or the Hub's if that is empty, without a closing slash.
func Endpoint(mirror string) string {
	return strings.TrimRight(cmp.Or(mirror, "https://huggingface.co"), "/")
}

// Get returns the file at url. An error that names the URL unwraps to the bare cause.
func Get(ctx context.Context, url string) ([]byte, error) { return get(ctx, url, maxSilence) }

func get(ctx context.Context, url string, patience time.Duration) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the server sent nothing for %s", patience)) })
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %w", request.URL.Redacted(), errors.New(response.Status))
	}
	if response.ContentLength > maxBytes {
		return nil, errTooLarge
	}
	data, err := io.ReadAll(io.TeeReader(io.LimitReader(response.Body, maxBytes+1), progress(func() { silence.Reset(patience) })))
	switch {
	case err != nil:
		return nil, cmp.Or(context.Cause(ctx), err)
	case len(data) > maxBytes:
		return nil, errTooLarge
	}
	return data, nil
}

// progress is called for each piece that is written to it.
type progress func()

func (p progress) Write(piece []byte) (int, error) {
	p()
	return len(piece), nil
}
