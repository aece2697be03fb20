// Package fleet spreads jobs over many machines with Temporal. Each job is one
// workflow with one activity, which runs `twa batch` or `twa bench` on that job
// alone. Nothing but Temporal lies between the machines.
package fleet

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"twa/internal/host/disk"
	"twa/internal/text/secret"
)

// KeyVariable holds the key for Temporal itself, if it wants one.
const KeyVariable = "TEMPORAL_API_KEY"

// Server says where Temporal is, and how to trust it.
type Server struct {
	Address, Namespace string
	APIKey             string

	// TLS is implied by APIKey and by the fields below.
	TLS                       bool
	CAFile, CertFile, KeyFile string
	ServerName                string
}

// Fleet is a connection to Temporal.
type Fleet struct {
	temporal client.Client
	server   Server
	// secrets are this machine's. None of them may reach Temporal.
	secrets *secret.Masker
}

// Dial connects to a server. Warn is told of its troubles, from several goroutines.
func Dial(ctx context.Context, server Server, secrets []string, warn func(string)) (*Fleet, error) {
	options := client.Options{HostPort: server.Address, Namespace: server.Namespace, Logger: logger(warn)}
	var err error
	if options.ConnectionOptions.TLS, err = server.tlsConfig(); err != nil {
		return nil, err
	}
	if server.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(server.APIKey)
	}
	options.ConnectionOptions.GetSystemInfoTimeout = 30 * time.Second
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s (%s): %w", server.Address, server.remedy(err), err)
	}
	return &Fleet{temporal: temporal, server: server, secrets: secret.New(append([]string{server.APIKey}, secrets...)...).Known()}, nil
}

// remedy names the likeliest way to mend a failure to connect. gRPC gives the cause only as text.
func (s Server) remedy(err error) string {
	switch cause := err.Error(); {
	case strings.Contains(cause, "connection refused"):
		return "`temporal server start-dev` starts one"
	case strings.Contains(cause, "unknown authority"):
		return "name its authority with --tls-ca"
	case strings.Contains(cause, "x509") && strings.Contains(cause, "valid"):
		return "check the server's certificate, and --tls-server-name"
	case strings.Contains(cause, "does not look like a TLS handshake"):
		return "it has no TLS: leave out the --tls flags and TEMPORAL_API_KEY"
	case strings.Contains(cause, "while dialing"), strings.Contains(cause, "name resolver"), IsSilence(err):
		return "check --address"
	case !s.usesTLS():
		return "it may need --tls"
	case s.CertFile == "" && s.APIKey == "":
		return "it may need --tls-cert and --tls-key, or TEMPORAL_API_KEY"
	}
	return "it may not accept these credentials"
}

func (s Server) usesTLS() bool {
	return s.TLS || s.APIKey+s.CAFile+s.CertFile+s.KeyFile+s.ServerName != ""
}

// IsSilence reports whether err says that a server which was reached has stopped answering.
func IsSilence(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.As(err, new(*serviceerror.DeadlineExceeded))
}

// Close ends the connection.
func (f *Fleet) Close() { f.temporal.Close() }

// maxPEMSize is many times a system's whole bundle of authorities.
const maxPEMSize = 8 << 20

func (s Server) keyPair() (tls.Certificate, error) {
	certificate, err := disk.ReadInput(s.CertFile, maxPEMSize)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := disk.ReadInput(s.KeyFile, maxPEMSize)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(certificate, key)
}

func (s Server) tlsConfig() (*tls.Config, error) {
	if !s.usesTLS() {
		return nil, nil
	}
	config := &tls.Config{ServerName: s.ServerName}
	if s.CAFile != "" {
		authorities, err := disk.ReadInput(s.CAFile, maxPEMSize)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--tls-ca: %s holds no certificate in PEM form", s.CAFile)
		}
	}
	if (s.CertFile == "") != (s.KeyFile == "") {
		return nil, errors.New("give --tls-cert and --tls-key together")
	}
	if s.CertFile != "" {
		pair, err := s.keyPair()
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// logger passes on the SDK's warnings, but for those about a job, whose outcome tells of them.
type logger func(string)

func (logger) Debug(string, ...any)               {}
func (logger) Info(string, ...any)                {}
func (l logger) Error(text string, fields ...any) { l.Warn(text, fields...) }

func (l logger) Warn(text string, fields ...any) {
	if slices.Contains(fields, any("ActivityType")) {
		return
	}
	if at := slices.Index(fields, any("Error")); at >= 0 && at+1 < len(fields) {
		text += fmt.Sprint(" (", fields[at+1], ")")
	}
	l("Temporal: " + text)
}

// inParallel calls do for each number below n, a few at a time, until one fails.
func inParallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	const requestsAtOnce = 16
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}
