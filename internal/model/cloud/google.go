package cloud

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"twa/internal/host/disk"
	"twa/internal/model/transport"
)

// Google is the user's account at Google Cloud: Application Default Credentials.
type Google struct {
	credentials func() (*google.Credentials, error)
}

// NewGoogle reads nothing yet.
func NewGoogle(getenv Getenv) Google {
	return Google{sync.OnceValues(func() (*google.Credentials, error) {
		const scope, largestFile = "https://www.googleapis.com/auth/cloud-platform", 1 << 20
		ctx := context.WithValue(context.Background(), oauth2.HTTPClient, tokenClient())
		given := cmp.Or(getenv("VERTEXAI_CREDENTIALS"), getenv("GOOGLE_APPLICATION_CREDENTIALS"))
		if given == "" {
			return google.FindDefaultCredentials(ctx, scope)
		}
		data := []byte(given)
		if !strings.HasPrefix(given, "{") { // litellm takes a path, or the file's text
			var err error
			if data, err = disk.ReadInput(disk.ExpandHome(given), largestFile); err != nil {
				return nil, err
			}
		}
		return google.CredentialsFromJSONWithType(ctx, data, google.CredentialsType(gjson.GetBytes(data, "type").Str), scope)
	})}
}

// Project is the one that the credentials name, if any.
func (g Google) Project() (string, error) {
	credentials, err := g.credentials()
	if err != nil {
		return "", err
	}
	return cmp.Or(credentials.ProjectID, gjson.GetBytes(credentials.JSON, "quota_project_id").Str), nil
}

// Signer adds an access token, which is renewed as it expires.
func (g Google) Signer() transport.Signer {
	return bearer(func(ctx context.Context) (string, error) {
		credentials, err := g.credentials()
		if err != nil {
			return "", err
		}
		var token *oauth2.Token
		done := make(chan error, 1)
		go func() { // Token cannot be cancelled
			var err error
			token, err = credentials.TokenSource.Token()
			done <- err
		}()
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case err := <-done:
			if err != nil {
				return "", err
			}
			return token.AccessToken, nil
		}
	})
}
