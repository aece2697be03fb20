package transport

import (
	"context"
	"fmt"
	"io"
	"time"
)

// After this much quiet, the user is told what twa is waiting for.
const patience = 20 * time.Second

// watchdog cancels a request whose server stays quiet for too long.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	server *Server
	body   io.ReadCloser

	limit, notice *time.Timer
}

func newWatchdog(ctx context.Context, server *Server) *watchdog {
	w := &watchdog{server: server}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.arm(server.Limits.FirstByte, "the reply did not start within %v")
	return w
}

func (w *watchdog) arm(limit time.Duration, complaint string) {
	w.disarm()
	delay := patience
	if limit > 0 {
		w.limit = time.AfterFunc(limit, func() { w.cancel(fmt.Errorf(complaint, limit)) })
		delay = min(delay, limit/2)
	}
	if w.server.Waiting != nil {
		w.notice = time.AfterFunc(delay, func() { w.server.Waiting("Waiting for " + w.server.BaseURL.Host + " to answer") })
	}
}

func (w *watchdog) disarm() {
	for _, timer := range []*time.Timer{w.limit, w.notice} {
		if timer != nil {
			timer.Stop()
		}
	}
}

func (w *watchdog) stop() {
	w.disarm()
	w.cancel(nil)
}

// explain replaces the error that a cancellation caused with the reason for it.
func (w *watchdog) explain(err error) error {
	if err != nil && w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return err
}

// guard returns body under the watch. Headers alone do not count as a first
// byte: local servers send them before they read the prompt.
func (w *watchdog) guard(body io.ReadCloser) io.ReadCloser {
	w.body = body
	return w
}

func (w *watchdog) Read(p []byte) (int, error) {
	n, err := w.body.Read(p)
	if n > 0 {
		w.arm(w.server.Limits.Silence, "the reply went silent for %v")
	}
	return n, w.explain(err)
}

func (w *watchdog) Close() error {
	defer w.stop()
	return w.body.Close()
}
