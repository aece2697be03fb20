package isolate

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// DefaultImage is the name under which BuildDefault builds unless told otherwise.
const DefaultImage = "token-wise-agent:latest"

//go:embed Dockerfile
var dockerfile []byte

// Engine is the docker or podman program.
type Engine string

// FindEngine returns the named engine or else the first that answers: a Docker
// client is often installed without its daemon.
func FindEngine(ctx context.Context, name string) (Engine, error) {
	candidates := []Engine{"docker", "podman"}
	if name != "" {
		candidates = []Engine{Engine(name)}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var faults error
	for _, engine := range candidates {
		_, err := engine.output(ctx, "ps", "--quiet")
		if err == nil {
			return engine, nil
		}
		faults = errors.Join(faults, err)
	}
	return "", fmt.Errorf("no container engine works:\n%w", faults)
}

// Has reports whether an image is on this machine.
func (e Engine) Has(ctx context.Context, image string) bool {
	_, err := e.output(ctx, "image", "inspect", "--format={{.Id}}", "--", image)
	return err == nil
}

// Pull fetches an image unless it is there.
func (e Engine) Pull(ctx context.Context, image string) error {
	if e.Has(ctx, image) {
		return nil
	}
	// Podman would ask which registry a short name means.
	if host, _, hasSlash := strings.Cut(image, "/"); !hasSlash || !strings.ContainsAny(host, ".:") && host != "localhost" {
		image = "docker.io/" + image
	}
	_, err := e.output(ctx, "pull", "--quiet", "--", image)
	return err
}

// BuildDefault builds the default image under the given name. It needs no checkout of twa.
func (e Engine) BuildDefault(ctx context.Context, image string, output io.Writer) error {
	dir, err := os.MkdirTemp("", "twa-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "Dockerfile"), dockerfile, 0o644); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, string(e), slices.Concat([]string{"build", "--target=tools", "--tag=" + image}, ulimits(), []string{dir})...)
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("build the image %s: %w", image, err)
	}
	return nil
}

func (e Engine) output(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, string(e), args...)
	cmd.Stderr, cmd.WaitDelay = &stderr, grace
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %s", e, args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return string(out), nil
}
