package connect

import (
	"cmp"
	"net/url"
	"strings"

	"twa/internal/model/anthropic"
	"twa/internal/model/catalog"
	"twa/internal/model/cloud"
	"twa/internal/model/transport"
)

// clouds complete the route to a provider whose address depends on the user's account.
func clouds() map[string]func(*route, Options) error {
	return map[string]func(*route, Options) error{azure: (*route).toAzure, bedrock: (*route).toBedrock, vertex: (*route).toVertex}
}

// toAzure uses the v1 API, unless the user names a dated version.
func (r *route) toAzure(o Options) error {
	if err := r.chooseBase(o); err != nil {
		return err
	}
	// The portal gives the address of one call, version and all.
	version := cmp.Or(o.first([]string{"AZURE_API_VERSION", "OPENAI_API_VERSION"}), r.base.Query().Get("api-version"))
	name, responses := strings.CutPrefix(r.name, "responses/")
	r.name = name
	root := *r.base
	root.Path, _, _ = strings.Cut(strings.TrimRight(root.Path, "/")+"/", "/openai/")
	root.Path, root.RawPath, root.RawQuery = strings.TrimRight(root.Path, "/")+"/openai", "", ""

	if r.base = &root; !strings.HasPrefix(version, "20") {
		r.base = root.JoinPath("v1")
		responses = responses || catalog.TraitsOf(name).CacheKey // one of OpenAI's own
	} else if root.RawQuery = "api-version=" + url.QueryEscape(version); !responses {
		r.base, r.responsesBase = root.JoinPath("deployments", name), &root
	}
	if responses {
		r.protocol = viaResponses
	}
	return r.chooseCredentials(o, cloud.Azure(o.Getenv), "run az login")
}

// toBedrock speaks Messages to Claude, and Chat Completions to other models.
func (r *route) toBedrock(o Options) error {
	r.name = strings.TrimPrefix(strings.TrimPrefix(r.name, "converse/"), "invoke/")
	region := o.first([]string{"AWS_REGION_NAME", "AWS_REGION", "AWS_DEFAULT_REGION"})
	arn := strings.Split(r.name, ":")
	isARN := len(arn) > 5 && arn[0] == "arn"
	if isARN {
		region = cmp.Or(arn[3], region)
	}
	account := cloud.NewAWS(o.Getenv, region)
	region, err := account.Region()
	if err != nil {
		return setupErrorf("%s: %v", r.id, err)
	}
	if !isRegion(region) {
		return setupErrorf("%s needs a region: set AWS_REGION to one such as us-east-1", r.id)
	}
	r.provider.base = "https://bedrock-runtime." + region + ".amazonaws.com"
	if err := r.chooseBase(o); err != nil {
		return err
	}
	r.base.Path = cmp.Or(r.base.Path, "/")        // JoinPath would leave it relative
	if isARN || catalog.TraitsOf(r.name).Claude { // an inference profile's ARN hides its model
		address := r.base.JoinPath("model", url.PathEscape(r.name), "invoke-with-response-stream")
		r.protocol, r.claude = viaAnthropic, &anthropic.Cloud{URL: address, Version: "bedrock-2023-05-31", AlwaysStreams: true}
	} else {
		r.base = r.base.JoinPath("openai", "v1")
	}
	return r.chooseCredentials(o, account.Sign, "AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
}

// toVertex speaks Messages to Claude, and Chat Completions to other models.
func (r *route) toVertex(o Options) (err error) {
	location := cmp.Or(o.first([]string{"VERTEXAI_LOCATION", "GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"}), "global")
	switch r.provider.base = "https://" + location + "-aiplatform.googleapis.com"; {
	case !isRegion(location):
		return setupErrorf("%s needs a location: set VERTEXAI_LOCATION to one such as global or us-east5", r.id)
	case location == "global":
		r.provider.base = "https://aiplatform.googleapis.com"
	case location == "us", location == "eu":
		r.provider.base = "https://aiplatform." + location + ".rep.googleapis.com"
	}
	account := cloud.NewGoogle(o.Getenv)
	project := o.first([]string{"VERTEXAI_PROJECT", "GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"})
	if project == "" {
		if project, err = account.Project(); err != nil {
			return setupErrorf("%s needs a project: set VERTEXAI_PROJECT. The credentials name none: %v", r.id, err)
		} else if project == "" {
			return setupErrorf("%s needs a project: set VERTEXAI_PROJECT", r.id)
		}
	}
	if err := r.chooseBase(o); err != nil {
		return err
	}
	r.base.Path = strings.TrimSuffix(strings.TrimRight(r.base.Path, "/"), "/v1") + "/"
	r.base = r.base.JoinPath("v1", "projects", url.PathEscape(project), "locations", location)
	if catalog.TraitsOf(r.name).Claude {
		address := r.base.JoinPath("publishers", "anthropic", "models", r.name+":streamRawPredict")
		r.protocol, r.claude, r.surcharged = viaAnthropic, &anthropic.Cloud{URL: address, Version: "vertex-2023-10-16"}, location != "global"
	} else if r.base = r.base.JoinPath("endpoints", "openapi"); !strings.Contains(r.name, "/") {
		r.wireName, r.provider.dialect.Require = "google/"+r.name, []string{transport.ThoughtSignature}
	}
	return r.chooseCredentials(o, account.Signer(), "GOOGLE_APPLICATION_CREDENTIALS, or run gcloud auth application-default login")
}

// chooseCredentials takes a key if there is one, and otherwise the vendor's chain of credentials.
func (r *route) chooseCredentials(o Options, chain transport.Signer, advice string) error {
	if _, anothers := issuerOf(o.APIKey); anothers {
		o.APIKey = ""
	}
	if err := r.chooseKey(o); err != nil || r.key != "" {
		return err
	}
	if !r.trusted(o) {
		return setupErrorf("the credentials for %s are not sent to %s, unless %s names it",
			r.provider.name, transport.Display(&url.URL{Scheme: r.base.Scheme, Host: r.base.Host}), r.provider.baseVariables[0])
	}
	r.sign, r.authHint = chain, " (set "+r.provider.keyVariables[0]+", or "+advice+")"
	return nil
}

// isRegion keeps a slip from turning into another host's name.
func isRegion(text string) bool {
	return text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}
