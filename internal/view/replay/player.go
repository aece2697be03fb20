// Package replay plays a run back as Thought, Action and Observation. Its Player
// animates text under the viewer's control; Play shows a recorded run on one.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"twa/internal/view/term"
)

// ErrQuit is the error of a Player whose viewer has had enough.
var ErrQuit = errors.New("quit")

// Clock is the time that a Player lives in.
type Clock interface {
	Now() time.Time
	After(time.Duration) <-chan time.Time
}

type realClock struct{}

func (realClock) Now() time.Time                         { return time.Now() }
func (realClock) After(d time.Duration) <-chan time.Time { return time.After(d) }

// The limits of a Player's speed.
const (
	MinSpeed = 1.0 / 16
	MaxSpeed = 1024
)

// Options describe where and how a Player plays. Only Out is required.
type Options struct {
	Out    io.Writer
	Style  term.Style
	Redraw bool // Out can erase what it has shown

	Fast  bool    // no spinners, typing or pauses
	Speed float64 // 0 is 1
	Keys  <-chan Key
	Clock Clock
}

// Player shows steps at a watchable pace. Once it has been stopped, by its
// context, the viewer or a failed write, its methods do nothing, so that a
// caller need only look at Err between steps.
type Player struct {
	Options

	ctx    context.Context
	screen screen
	err    error

	paused   bool
	hurrying bool // through the current step, to pause after it
}

// NewPlayer returns a player that stops when ctx ends.
func NewPlayer(ctx context.Context, options Options) *Player {
	if options.Speed == 0 {
		options.Speed = 1
	}
	if options.Clock == nil {
		options.Clock = realClock{}
	}
	return &Player{Options: options, ctx: ctx, screen: screen{out: options.Out, redraw: options.Redraw}}
}

// Err says why the player has stopped, or is nil.
func (p *Player) Err() error {
	if p.err == nil {
		p.err = errors.Join(p.screen.err, p.ctx.Err())
	}
	return p.err
}

// Close leaves the cursor on a clean line, where even a stopped player can print a farewell.
func (p *Player) Close(farewell ...string) {
	p.screen.clean()
	for _, line := range farewell {
		p.screen.write(line + "\n")
	}
}

// Print shows lines at once. They must be fit for a terminal.
func (p *Player) Print(lines ...string) {
	for _, line := range lines {
		p.write(line + "\n")
	}
}

func (p *Player) write(text string) {
	if p.Err() == nil {
		p.screen.write(text)
	}
}

// Next marks the start of a step, which is where the step key stops.
func (p *Player) Next() {
	if p.hurrying {
		p.hurrying, p.paused = false, true
	}
	if p.paused {
		p.showState()
	} else {
		p.screen.setNote("")
	}
	p.handleKeys(nil)
}

// frame is how often a spinner turns, and a change of speed takes effect.
const frame = 100 * time.Millisecond

// Wait lets time pass, unless the player is fast.
func (p *Player) Wait(d time.Duration) {
	if !p.Fast {
		p.pass(d, func() {})
	}
}

// Rest lets time pass even if the player is fast.
func (p *Player) Rest(d time.Duration) { p.pass(d, func() {}) }

// Spin shows a spinner for a while, and erases it.
func (p *Player) Spin(label string, d time.Duration) {
	if p.Fast || !p.Redraw {
		p.Wait(d)
		return
	}
	const frames = `|/-\`
	turns := 0
	p.pass(d, func() {
		p.write(term.EraseLine + p.Style.Faint(fmt.Sprintf("%c %s", frames[turns%len(frames)], label)))
		turns++
	})
	if turns > 0 {
		p.screen.write(term.EraseLine)
	}
}

// pass spends d of the show's time, which the speed scales, and calls tick at each frame.
func (p *Player) pass(d time.Duration, tick func()) {
	for d > 0 && !p.hurrying && p.Err() == nil {
		tick()
		part := min(d, time.Duration(float64(frame)*p.Speed))
		d -= part
		p.handleKeys(p.Clock.After(time.Duration(float64(part) / p.Speed)))
	}
}

// handleKeys acts on keys until the time is up, if there is one, and the player is not paused.
func (p *Player) handleKeys(timeUp <-chan time.Time) {
	for p.Err() == nil && !p.hurrying && (timeUp != nil || p.paused) {
		select {
		case <-timeUp:
			timeUp = nil
		case key := <-p.Keys:
			p.handleKey(key)
		case <-p.ctx.Done():
		}
	}
}

func (p *Player) handleKey(key Key) {
	switch key {
	case KeyPause:
		p.paused = !p.paused
	case KeyStep:
		p.paused, p.hurrying = false, true
	case KeyFaster:
		p.Speed = min(p.Speed*2, MaxSpeed)
	case KeySlower:
		p.Speed = max(p.Speed/2, MinSpeed)
	case KeyQuit:
		p.err = ErrQuit
	case KeyInterrupt:
		p.err = context.Canceled
	}
	p.showState()
}

func (p *Player) showState() {
	state := "playing"
	if p.paused {
		state = "paused"
	}
	p.screen.setNote(p.Style.Faint(fmt.Sprintf("[%s at %g×] %s", state, p.Speed, KeyHelp)))
}
