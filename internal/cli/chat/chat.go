// Package chat drives a run by a person's turns. The turns, the commands and
// approval know only a console, which is a terminal or plain lines.
package chat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"twa/internal/agent/brief"
	"twa/internal/base/version"
	"twa/internal/cli/approval"
	"twa/internal/config"
	"twa/internal/host/workspace"
	"twa/internal/run"
	"twa/internal/runlog"
	"twa/internal/text/plain"
)

// Options describe a chat. Load, Dir, In and Out are required.
type Options struct {
	// Load reads the settings. It is called again once the user has changed them.
	Load func() (config.Settings, error)
	Dir  string

	In  io.Reader
	Out io.Writer

	First   run.Input // the first message, if any
	Resume  *run.Past // the run to go on with, if any
	Confirm bool      // start in confirm mode
}

// chat is driven by one goroutine. Only display is also reached from others.
type chat struct {
	*run.Chat

	console  console
	display  *display
	approver *approval.Approver
	history  *history
	paths    *pathIndex
}

// Run chats until the user leaves or ctx ends. SIGINT ends only the work in hand.
func Run(ctx context.Context, options Options) (err error) {
	c, err := newChat(options)
	if err != nil {
		return err
	}
	defer c.console.close()

	settings, err := c.open(ctx, options)
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	c.display.setLimits(c.Window(), c.CostLimit())
	if options.Confirm {
		c.setMode(approval.Confirm)
	}
	c.display.setMode(c.approver.Mode())
	c.greet(settings)

	if first := options.First; !first.Empty() {
		c.print(c.console.style().Said(brief.Paragraphs(first.Text, first.Document))...)
		c.dispatch(ctx, first)
	}
	err = c.serve(ctx)
	if c.Resumable() {
		c.remark("To go on: twa --resume " + c.display.status().Total.Start.ID)
	}
	return err
}

// newChat sets up all that comes before the run, which may need the user's help to open.
func newChat(options Options) (*chat, error) {
	files, err := workspace.Open(options.Dir)
	if err != nil {
		return nil, run.NewSetupError(err)
	}
	stateDir := config.UsableFolders(os.Getenv).State
	c := &chat{paths: &pathIndex{workspace: files}, history: openHistory(stateDir, files.Root())}
	if c.console, err = openConsole(options.In, options.Out, input{complete: c.complete, history: c.history}); err != nil {
		return nil, err
	}
	c.display = newDisplay(c.console, stateDir)
	c.approver = approval.New(approval.Options{Mode: approval.Auto, Ask: c.askApproval, Poll: c.takeModeSwitches})
	return c, nil
}

// open starts the run, with the user's help if there is no key yet.
func (c *chat) open(ctx context.Context, options Options) (settings config.Settings, err error) {
	if err := c.offerTrust(ctx, options.Dir); err != nil {
		return settings, err
	}
	for {
		if settings, err = options.Load(); err != nil {
			return settings, err
		}
		c.work(ctx, func(ctx context.Context) {
			c.Chat, err = run.OpenChat(ctx, run.Options{
				Settings: settings, Dir: options.Dir, Approval: c.approver.Hooks(),
				Listener: c.display.apply, Resume: options.Resume, Recall: c.recall,
			})
		})
		if err == nil {
			return settings, nil
		}
		if err = c.setUp(ctx, settings, err); err != nil {
			return settings, err
		}
	}
}

// recall takes in an event from before a resume.
func (c *chat) recall(event runlog.Event) {
	c.approver.Recall(event)
	c.display.recall(event)
}

func (c *chat) greet(settings config.Settings) {
	style, start := c.console.style(), c.display.status().Total.Start
	place := start.Workspace
	if rest, ok := strings.CutPrefix(place+"/", settings.Folders.Home+"/"); ok && settings.Folders.Home != "" {
		place = strings.TrimSuffix("~/"+rest, "/")
	}
	if c.Resumable() && c.display.status().Total.End.Stop == "" { // the last turn was cut short
		c.print("")
	}
	c.print(style.Bold("twa") + " " + style.Faint(version.String()) + " " + plain.Visible(start.Model+" in "+place))
	c.remark(fmt.Sprintf("Up to %d steps a turn. /help lists the commands and keys.", settings.StepLimit))
	c.print("")
}

// serve takes the user's turns.
func (c *chat) serve(ctx context.Context) error {
	for {
		text, err := c.read(ctx, prompt{})
		c.history.save(c.Secrets)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case isExit(text):
			return nil
		case text == "":
		case isShell(text):
			c.act(ctx, func(ctx context.Context) error { return c.shell(ctx, strings.TrimSpace(text[1:])) })
		default:
			c.dispatch(ctx, run.Input{Text: text})
		}
	}
}

// dispatch carries out a /command, or sends a message.
func (c *chat) dispatch(ctx context.Context, input run.Input) {
	if command, argument, ok := findCommand(input.Text); ok && (!command.yields() || !c.CallsPrompt(input.Text)) {
		c.act(ctx, func(ctx context.Context) error { return command.run(c, ctx, argument) })
	} else if meant := c.meantCommand(input.Text); meant != "" {
		c.warn(fmt.Sprintf("There is no %s; did you mean %s?", input.Text, meant))
		c.print("")
	} else {
		c.act(ctx, func(ctx context.Context) error { return c.send(ctx, input) })
	}
}

// read waits for input outside any work, where SIGINT is the end of it.
func (c *chat) read(ctx context.Context, p prompt) (string, error) {
	reading, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	text, err := c.console.read(reading, p)
	if err != nil && reading.Err() != nil && ctx.Err() == nil {
		err = io.EOF
	}
	return text, err
}

// work runs do with a context that the user can end, and the chat survives.
func (c *chat) work(ctx context.Context, do func(context.Context)) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	c.console.busy(stop)
	defer c.console.busy(nil)
	defer c.display.rest()
	do(context.WithValue(ctx, stopKey{}, stop))
}

type stopKey struct{}

// stopWork ends the work that ctx belongs to, as Esc does.
func stopWork(ctx context.Context) {
	if stop, ok := ctx.Value(stopKey{}).(context.CancelFunc); ok {
		stop()
	}
}

// act runs one of the user's commands and reports its failure.
func (c *chat) act(ctx context.Context, do func(context.Context) error) {
	c.work(ctx, func(ctx context.Context) {
		if err := do(ctx); err != nil && ctx.Err() != nil {
			c.warn("Interrupted.")
		} else if err != nil {
			c.warn(c.Secrets.Mask(err.Error()))
		}
	})
	c.paths.forget()
	c.print("")
}

func (c *chat) print(lines ...string) { c.display.print(lines) }

func (c *chat) warn(text string) { c.print(c.console.style().Notice(text)...) }

func (c *chat) remark(text string) { c.print(c.console.style().Remark(text)...) }
