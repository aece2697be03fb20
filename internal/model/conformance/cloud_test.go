package conformance

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/model/connect"
)

// sent is a request, as testdata/sdk_requests.py records it.
type sent struct {
	Target  string
	Headers map[string]string
	Body    string
}

func (s sent) header(name string) string {
	for key, value := range s.Headers {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// signedRight checks the signature as Bedrock would.
func (s sent) signedRight(t *testing.T) bool {
	given := s.header("Authorization")
	_, names, _ := strings.Cut(given, "SignedHeaders=")
	names, _, _ = strings.Cut(names, ",")
	req, _ := http.NewRequest(http.MethodPost, "http://"+s.header("Host")+s.Target, nil)
	for name := range strings.SplitSeq(names, ";") {
		if req.Header.Set(name, s.header(name)); name == "content-length" {
			req.ContentLength = int64(len(s.Body))
		}
	}
	at, _ := time.Parse("20060102T150405Z", s.header("X-Amz-Date"))
	keys := aws.Credentials{AccessKeyID: "AKID", SecretAccessKey: "secret", SessionToken: "session"}
	hash, region := fmt.Sprintf("%x", sha256.Sum256([]byte(s.Body))), strings.Split(given, "/")[2]
	return v4.NewSigner().SignHTTP(t.Context(), keys, req, hash, "bedrock", region, at) == nil && req.Header.Get("Authorization") == given
}

// cloudRig is a conversation with a server that stands for any of the clouds, and for Google's issuer of tokens.
type cloudRig struct {
	*rig
	url      string
	sent     []sent
	frames   []byte // if set, Bedrock's answer
	issued   int
	lifetime int // of a token, in seconds
}

func frame(kind, name, payload string) []byte {
	var headers eventstream.Headers
	headers.Set(":message-type", eventstream.StringValue(kind))
	headers.Set(":"+kind+"-type", eventstream.StringValue(name))
	var out bytes.Buffer
	_ = eventstream.NewEncoder().Encode(&out, eventstream.Message{Headers: headers, Payload: []byte(payload)})
	return out.Bytes()
}

func chunk(event string) []byte {
	return frame("event", "chunk", `{"bytes":"`+base64.StdEncoding.EncodeToString([]byte(event))+`","p":"abc"}`)
}

var claudeSaysOK = []string{
	`{"type":"message_start","message":{"usage":{"input_tokens":5}}}`,
	`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"ok"}}`,
	`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":1}}`,
}

func (c *cloudRig) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/token" {
		c.issued++
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token":"token%d","expires_in":%d}`, c.issued, c.lifetime)
		return
	}
	body, _ := io.ReadAll(r.Body)
	one := sent{Target: r.RequestURI, Headers: map[string]string{"Host": r.Host}, Body: string(body)}
	for name := range r.Header {
		one.Headers[name] = r.Header.Get(name)
	}
	c.sent = append(c.sent, one)
	answer := events(delta(`{"content":"ok"}`), stop).Raw
	switch filepath.Base(r.URL.Path) {
	case "completions":
	case "responses":
		answer = events(`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"ok"}]}]}}`).Raw
	case "invoke-with-response-stream":
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		answer = cmp.Or(string(c.frames), string(chunk(claudeSaysOK[0]))+string(chunk(claudeSaysOK[1]))+string(chunk(claudeSaysOK[2])))
	default:
		answer = events(claudeSaysOK...).Raw
	}
	_, _ = io.WriteString(w, answer)
}

// newCloudRig keeps the vendors' libraries from the machine's own credentials, and from any metadata server.
func newCloudRig(t *testing.T) *cloudRig {
	absent := filepath.Join(t.TempDir(), "absent")
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "AZURE_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent,
		"AZURE_TOKEN_CREDENTIALS": "AzureCLICredential", "GOOGLE_APPLICATION_CREDENTIALS": absent, "PATH": absent,
	} {
		t.Setenv(name, value)
	}
	c := &cloudRig{rig: &rig{t: t, request: model.Request{
		Messages: []model.Message{{Role: model.User, Text: "hi"}}, Params: model.Params{MaxOutputTokens: 100},
	}}}
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// open takes a model id, and then settings as NAME=value.
func (c *cloudRig) open(settings string) (*connect.Endpoint, error) {
	words, variables := strings.Fields(settings), map[string]string{"base": c.url}
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		variables[name] = value
	}
	return connect.Open(c.t.Context(), connect.Options{
		Model: words[0], BaseURL: variables["base"], APIKey: variables["key"], NoCaching: true,
		Getenv: func(name string) string { return variables[name] },
	})
}

func (c *cloudRig) to(settings string) *cloudRig {
	endpoint, err := c.open(settings)
	if err != nil {
		c.t.Fatal(err)
	}
	c.client = endpoint.Client
	return c
}

// authorization asks for a reply, and returns the credentials that went with the request.
func (c *cloudRig) authorization() string {
	c.step()
	return c.sent[len(c.sent)-1].header("Authorization")
}

const (
	bedrockClaude = "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0 "
	awsKeys       = " AWS_REGION_NAME=us-east-1 AWS_ACCESS_KEY_ID=AKID AWS_SECRET_ACCESS_KEY=secret AWS_SESSION_TOKEN=session"
	awsToken      = " AWS_REGION=us-east-1 AWS_BEARER_TOKEN_BEDROCK=token"
	googleToken   = " VERTEXAI_PROJECT=p CLOUDSDK_AUTH_ACCESS_TOKEN=token"
)

func TestTheCloudsGetWhatTheirOwnSDKsSend(t *testing.T) {
	const dated = " AZURE_API_VERSION=2025-04-01-preview"
	var recorded map[string]sent
	if err := json.Unmarshal([]byte(testenv.Read(t, "testdata/sdk_requests.json")), &recorded); err != nil {
		t.Fatal(err)
	}
	for name, settings := range map[string]string{
		"azure key":       "azure/mine AZURE_API_KEY=key" + dated,
		"azure token":     "azure/mine AZURE_AD_TOKEN=token" + dated,
		"azure responses": "azure/responses/mine AZURE_OPENAI_API_KEY=key" + dated,
		"azure v1":        "azure/gpt-4.1 AZURE_OPENAI_AD_TOKEN=token",
		"bedrock keys":    bedrockClaude + awsKeys + " key=sk-ant-for-another",
		"bedrock profile": "bedrock/converse/arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc" + awsKeys,
		"bedrock token":   bedrockClaude + awsToken,
		"bedrock chat":    "bedrock/openai.gpt-oss-120b-1:0" + awsToken,
		"vertex claude":   "vertex_ai/claude-haiku-4-5@20251001 VERTEXAI_LOCATION=us-east5" + googleToken,
		"vertex gemini":   "vertex_ai/gemini-3.8-flash" + googleToken,
	} {
		t.Run(name, func(t *testing.T) {
			c := newCloudRig(t).to(settings)
			equal(t, c.step().Message.Text, "ok")
			got, want := c.sent[0], recorded[name]
			equal(t, got.Target, want.Target)
			equal(t, gjson.Parse(got.Body).Value(), gjson.Parse(want.Body).Value())
			for _, name := range []string{"Api-Key", "X-Api-Key", "Content-Type", "X-Amz-Security-Token"} {
				equal(t, got.header(name), want.header(name))
			}
			if theirs := strings.Split(want.header("Authorization"), "/"); len(theirs) == 1 {
				equal(t, got.header("Authorization"), theirs[0])
			} else {
				contains(t, got.header("Authorization"), theirs[0], "/"+theirs[2]+"/bedrock/")
				equal(t, []bool{got.signedRight(t), want.signedRight(t)}, []bool{true, true})
				got.Body, _ = sjson.Set(got.Body, "max_tokens", 1)
				equal(t, got.signedRight(t), false)
			}
		})
	}
}

func TestWhereTheCloudsAre(t *testing.T) {
	const portal = "https://r.openai.azure.com/openai/deployments/other/chat/completions?api-version=2024-10-21"
	c := newCloudRig(t)
	for settings, want := range map[string]string{
		"azure/gpt-6.1-sol AZURE_API_BASE=https://r.openai.azure.com/": "https://r.openai.azure.com/openai/v1 2",
		"azure/gpt-4.1 AZURE_API_BASE=" + portal:                       "https://r.openai.azure.com/openai/deployments/gpt-4.1?api-version=2024-10-21 2",
		bedrockClaude + "AWS_DEFAULT_REGION=us-west-2":                 "https://bedrock-runtime.us-west-2.amazonaws.com/ 1.1",
		"vertex_ai/claude-sonnet-5-5" + googleToken:                    "https://aiplatform.googleapis.com/v1/projects/p/locations/global 2",
		"vertex_ai/claude-sonnet-5-5 CLOUD_ML_REGION=eu" + googleToken: "https://aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu 2.2",
	} {
		endpoint, err := c.open(settings + " base=") // which sends nothing
		if err != nil {
			t.Fatal(err)
		}
		equal(t, fmt.Sprint(endpoint.Server.BaseURL, " ", endpoint.Info.Price.Input), want)
	}
	for settings, want := range map[string]string{
		"azure/x base=": "AZURE_API_BASE",
		"azure/x base=https://box.test AZURE_API_KEY=k":   "not sent to https://box.test",
		"bedrock/x base=https://box.test" + awsKeys:       "not sent to https://box.test",
		"vertex_ai/x base=https://box.test" + googleToken: "not sent to https://box.test",
		"bedrock/x":                      "AWS_REGION",
		"bedrock/x AWS_REGION=box.test/": "AWS_REGION",
		"bedrock/x AWS_PROFILE=nobody":   "nobody",
		"vertex_ai/x":                    "VERTEXAI_PROJECT",
		"vertex_ai/x VERTEXAI_LOCATION=a.b/c" + googleToken: "VERTEXAI_LOCATION",
	} {
		_, err := c.open(settings)
		contains(t, fmt.Sprint(err), want)
	}
}

func TestMissingCredentialsAreNamedBeforeAnythingIsSent(t *testing.T) {
	c := newCloudRig(t)
	c.to("azure/x").fail(model.Permanent, "no credentials", "az login")
	c.to("bedrock/x AWS_REGION=us-east-1").fail(model.Permanent, "no credentials", "AWS_PROFILE")
	c.to("vertex_ai/x VERTEXAI_PROJECT=p").fail(model.Permanent, "no credentials", "gcloud auth")
	equal(t, len(c.sent), 0)
}

// issuer writes a program that prints a format, with the number of its runs for %d.
func issuer(t *testing.T, name, format string) (dir string) {
	dir = t.TempDir()
	script := "#!/bin/sh\nn=0; [ -f \"$0.n\" ] && read n <\"$0.n\"; n=$((n+1)); echo $n >\"$0.n\"; printf '" + format + "' $n\n"
	if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestCredentialsAreKeptUntilTheyExpire(t *testing.T) {
	for lifetime, second := range map[time.Duration]string{time.Hour: "token1", time.Second: "token2"} {
		expiry := time.Now().Add(lifetime)
		check := func(c *cloudRig) {
			t.Helper()
			contains(t, c.authorization(), "token1")
			contains(t, c.authorization(), second)
		}
		c := newCloudRig(t)
		az := issuer(t, "az", fmt.Sprintf(`{"accessToken":"token%%d","expires_on":%d}`, expiry.Unix()))
		keys := issuer(t, "keys", `{"Version":1,"AccessKeyId":"token%d","SecretAccessKey":"s","Expiration":"`+expiry.Format(time.RFC3339)+`"}`)
		t.Setenv("PATH", az+":/bin")
		check(c.to("azure/x"))

		testenv.Write(t, os.Getenv("AWS_CONFIG_FILE"), "[profile work]\nregion = eu-north-1\ncredential_process = "+keys+"/keys\n")
		check(c.to(bedrockClaude + "AWS_PROFILE=work"))
		contains(t, c.authorization(), "/eu-north-1/")

		c.lifetime = int(lifetime.Seconds())
		user := `{"type":"authorized_user","refresh_token":"r","quota_project_id":"mine","token_uri":"` + c.url + `/token"}`
		check(c.to("vertex_ai/gemini-helium GOOGLE_APPLICATION_CREDENTIALS=" + testenv.Dir(t, map[string]string{"user": user}) + "/user"))
		target, _ := url.Parse(c.sent[len(c.sent)-1].Target)
		contains(t, target.Path, "/projects/mine/")
	}
}

func TestBedrockFailsInItsStream(t *testing.T) {
	c := newCloudRig(t).to(bedrockClaude + awsToken)
	begun := string(chunk(claudeSaysOK[0])) + string(chunk(claudeSaysOK[1]))
	for ending, kind := range map[string]model.ErrorKind{
		string(frame("exception", "throttlingException", `{"message":"Too many tokens, please wait."}`)):          model.Transient,
		string(frame("exception", "modelStreamErrorException", `{"message":"Oops"}`)):                             model.Transient,
		string(frame("exception", "validationException", `{"message":"Input is too long for requested model."}`)): model.Overflow,
		string(frame("exception", "validationException", `{"message":"No."}`)):                                    model.Permanent,
		string(chunk(claudeSaysOK[2])[:30]):                                                                       model.Transient,
		"":                                                                                                        model.Transient,
	} {
		c.frames = []byte(begun + ending)
		c.fail(kind)
	}
}
