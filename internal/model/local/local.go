// Package local runs llama.cpp's llama-server on loopback for the length of a run.
package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"twa/internal/host/child"
	"twa/internal/host/disk"
)

// Server is a running llama-server.
type Server struct {
	URL    string
	Key    string // keeps other users and web pages out
	Window int    // in tokens; 0 if the server does not say

	// NoTools says that the model's chat template has no place for tools.
	NoTools bool

	process *child.Process
}

// Start serves a model, which is the path of a GGUF file or a Hugging Face
// OWNER/REPO, and returns once it is loaded. A zero window leaves the size to the server.
func Start(ctx context.Context, name string, window int) (*Server, error) {
	program, args, err := Command(name)
	if err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, fmt.Errorf("finding a port for llama-server: %w", err)
	}
	args = append(args, "--host", "127.0.0.1", "--port", port, "--jinja")
	if window > 0 {
		args = append(args, "--ctx-size", strconv.Itoa(window))
	}
	server := &Server{URL: "http://127.0.0.1:" + port, Key: rand.Text()}
	command := child.Command{Program: program, Args: args, Env: append(os.Environ(), "LLAMA_API_KEY="+server.Key)}
	if server.process, err = child.Start(command); err != nil {
		return nil, fmt.Errorf("starting llama-server: %w", err)
	}
	if err := server.awaitLoaded(ctx); err != nil {
		server.Close()
		return nil, err
	}
	props, _ := server.get(ctx, "/props")
	server.Window = int(gjson.GetBytes(props, "default_generation_settings.n_ctx").Int())
	server.NoTools = gjson.GetBytes(props, "chat_template_caps.supports_tools").Type == gjson.False
	return server, nil
}

// Close stops the server and waits until it has gone.
func (s *Server) Close() { s.process.Kill() }

// Command finds the program and the model that Start needs, and starts nothing.
func Command(name string) (program string, args []string, err error) {
	if args, err = modelArguments(name); err != nil {
		return "", nil, err
	}
	if program, err = exec.LookPath("llama-server"); err != nil {
		return "", nil, errors.New("a local/ model needs llama-server on PATH; install llama.cpp (https://github.com/ggml-org/llama.cpp)")
	}
	return program, args, nil
}

func modelArguments(name string) ([]string, error) {
	if !strings.EqualFold(filepath.Ext(name), ".gguf") {
		if owner, repo, _ := strings.Cut(name, "/"); owner == "" || repo == "" || strings.Contains(repo, "/") ||
			strings.ContainsAny(owner[:1], "-.~") {
			return nil, fmt.Errorf("local/%s is neither local/PATH.gguf nor local/OWNER/REPO", name)
		}
		return []string{"-hf", name}, nil
	}
	name = disk.ExpandHome(name) // no shell expands a ~ in the middle of a word
	// The slash after "local" may be the first of an absolute path.
	for _, path := range []string{name, "/" + name} {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			path, err = filepath.Abs(path)
			return []string{"-m", path}, err
		}
	}
	return nil, fmt.Errorf("there is no model file %s", name)
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, errors.Join(err, listener.Close())
}

// awaitLoaded has no time limit, since the server may first download the model.
func (s *Server) awaitLoaded(ctx context.Context) error {
	for {
		if _, ok := s.get(ctx, "/health"); ok {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.process.Exited():
			return fmt.Errorf("llama-server stopped before it was ready:\n%s", s.process.LastLines())
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (s *Server) get(ctx context.Context, path string) (body []byte, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+path, nil)
	if err != nil {
		return nil, false
	}
	req.Header.Set("Authorization", "Bearer "+s.Key)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, false
	}
	defer res.Body.Close()
	body, err = io.ReadAll(res.Body)
	return body, err == nil && res.StatusCode == http.StatusOK
}
