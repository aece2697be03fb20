// Package cloud signs requests to Azure, AWS and Google Cloud with the vendors'
// own credential libraries. None of them looks for credentials until a request
// needs some. They read the process's environment themselves, so what the user
// may have put in .env is handed to them.
package cloud

import (
	"context"
	"net/http"
	"time"

	"twa/internal/model/transport"
)

// tokenLimit bounds one request for a token.
const tokenLimit = 30 * time.Second

// Getenv reads the environment, over .env.
type Getenv func(name string) string

func tokenClient() *http.Client {
	return &http.Client{Transport: transport.NewTransport(0), Timeout: tokenLimit}
}

func bearer(token func(context.Context) (string, error)) transport.Signer {
	return func(req *http.Request, _ []byte) error {
		value, err := token(req.Context())
		if err == nil {
			req.Header.Set("Authorization", "Bearer "+value)
		}
		return err
	}
}
