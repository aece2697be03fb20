package fleet_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"path/filepath"
	"testing"
	"time"

	"twa/internal/base/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The dev server has no TLS of its own, so it stands behind a proxy that demands a certificate.
func TestMutualTLS(t *testing.T) {
	t.Parallel()
	s := newSite(t, brokenFiles(1), mendEach, mend)
	key := ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
	template := &x509.Certificate{DNSNames: []string{"temporal.test"}, NotAfter: time.Now().Add(time.Hour)}
	certificate := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	certFile, keyFile := filepath.Join(s.dir, "cert.pem"), filepath.Join(s.dir, "key.pem")
	testenv.Write(t, certFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	testenv.Write(t, keyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})))
	config := &tls.Config{
		Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(certFile, keyFile))}, NextProtos: []string{"h2"},
		ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool(),
	}
	config.ClientCAs.AddCert(must(x509.ParseCertificate(certificate)))
	listener := must(tls.Listen("tcp", "127.0.0.1:0", config))
	defer listener.Close()
	go forward(listener, s.server.address)

	address := "--address=" + listener.Addr().String()
	trusting := []string{address, "--tls-ca", certFile, "--tls-server-name", "temporal.test"}
	mutual := append([]string{"--tls-cert", certFile, "--tls-key", keyFile}, trusting...)
	s.run("status", "work", address, "--tls").Expect(1, "cannot reach Temporal", "x509", "--tls-server-name")
	s.run("status", "work", address).Expect(1, "it may need --tls)")
	s.run("status", "work", address, "--tls", "--tls-server-name", "temporal.test").Expect(1, "name its authority with --tls-ca")
	s.run("status", "work", "--tls").Expect(1, "it has no TLS")
	s.run(append(trusting, "status", "work")...).Expect(1, "cannot reach Temporal", "it may need --tls-cert")
	s.run("status", "work", "--tls-cert", certFile).Expect(1, "together")
	s.run("status", "work", "--tls-ca", keyFile).Expect(1, "holds no certificate")
	s.worker(mutual...)
	s.submit(append(mutual, "jobs.yaml")...).Expect(0)
	s.await().Expect(0, "1 validated")
}

func forward(listener net.Listener, address string) {
	for {
		outer, err := listener.Accept()
		if err != nil {
			return
		}
		inner, err := net.Dial("tcp", address)
		if err != nil {
			outer.Close()
			continue
		}
		for _, ends := range [][2]net.Conn{{outer, inner}, {inner, outer}} {
			go func() {
				_, _ = io.Copy(ends[0], ends[1])
				ends[0].Close()
			}()
		}
	}
}
