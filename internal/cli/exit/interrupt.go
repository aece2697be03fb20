package exit

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// grace is how long further signals are ignored. A terminal or a parent often
// sends two at once, and the second must not cut short the saving of results.
const grace = 3 * time.Second

// OnSignal returns a context that ends with Ctrl+C, SIGTERM or SIGHUP. A signal after the grace period
// kills the program, which may be stuck in a read that nothing else can end.
func OnSignal() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // asking for it would undo nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, stop) })
	return ctx, stop
}
