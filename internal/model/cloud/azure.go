package cloud

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"twa/internal/model/transport"
)

// Azure signs with a token from Microsoft Entra: a service principal's, a managed identity's or that of `az login`.
func Azure(getenv Getenv) transport.Signer {
	scope := cmp.Or(getenv("AZURE_SCOPE"), "https://cognitiveservices.azure.com/.default")
	credential := sync.OnceValues(func() (azcore.TokenCredential, error) {
		tenant, client, secret := getenv("AZURE_TENANT_ID"), getenv("AZURE_CLIENT_ID"), getenv("AZURE_CLIENT_SECRET")
		if tenant != "" && client != "" && secret != "" {
			return azidentity.NewClientSecretCredential(tenant, client, secret, nil)
		}
		return azidentity.NewDefaultAzureCredential(nil)
	})
	// The library keeps no token of az, which takes a second to run.
	var mu sync.Mutex
	var kept azcore.AccessToken
	return bearer(func(ctx context.Context) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		source, err := credential()
		if err == nil && time.Until(kept.ExpiresOn) < 5*time.Minute {
			kept, err = source.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
		}
		return kept.Token, err
	})
}
