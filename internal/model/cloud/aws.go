package cloud

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/smithy-go/eventstream"
	"github.com/aws/smithy-go/logging"
	"github.com/tidwall/gjson"

	"twa/internal/base/rawjson"
	"twa/internal/model/transport"
)

// AWS is the user's account there: keys, a profile, single sign-on or a role.
type AWS struct{ config func() (aws.Config, error) }

// NewAWS reads nothing yet. An empty region leaves it to the profile.
func NewAWS(getenv Getenv, region string) AWS {
	return AWS{sync.OnceValues(func() (aws.Config, error) {
		options := []func(*config.LoadOptions) error{
			config.WithRegion(region), config.WithLogger(logging.Nop{}),
			config.WithSharedConfigProfile(cmp.Or(getenv("AWS_PROFILE_NAME"), getenv("AWS_PROFILE"))),
			config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }),
		}
		if id, secret := getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY"); id != "" && secret != "" {
			keys := credentials.NewStaticCredentialsProvider(id, secret, getenv("AWS_SESSION_TOKEN"))
			options = append(options, config.WithCredentialsProvider(keys))
		}
		return config.LoadDefaultConfig(context.Background(), options...)
	})}
}

// Region is the one that was given, or the profile's.
func (a AWS) Region() (string, error) {
	loaded, err := a.config()
	return loaded.Region, err
}

// Sign adds a signature of version 4 for Bedrock.
func (a AWS) Sign(req *http.Request, body []byte) error {
	loaded, err := a.config()
	if err != nil {
		return err
	}
	keys, err := loaded.Credentials.Retrieve(req.Context())
	if err != nil {
		return err
	}
	return v4.NewSigner().SignHTTP(req.Context(), keys, req, fmt.Sprintf("%x", sha256.Sum256(body)), "bedrock", loaded.Region, time.Now())
}

// BedrockEvents reads the binary frames in which Bedrock wraps a model's own events.
func BedrockEvents(stream io.Reader) transport.Events {
	frames, decoder := bufio.NewReader(stream), eventstream.NewDecoder()
	return func() ([]byte, error) {
		frame, err := decoder.Decode(frames, nil)
		if err != nil {
			return nil, err
		}
		header := func(name string) string {
			if value := frame.Headers.Get(name); value != nil {
				return value.String()
			}
			return ""
		}
		if header(":message-type") == "event" {
			return base64.StdEncoding.DecodeString(gjson.GetBytes(frame.Payload, "bytes").Str)
		}
		kind := cmp.Or(header(":exception-type"), header(":error-code"))
		statuses := map[string]int{"validationException": http.StatusBadRequest, "throttlingException": http.StatusTooManyRequests}
		return rawjson.Marshal(map[string]any{"error": map[string]any{
			"code": statuses[kind], "message": kind + ": " + cmp.Or(gjson.GetBytes(frame.Payload, "message").Str, header(":error-message")),
		}})
	}
}
