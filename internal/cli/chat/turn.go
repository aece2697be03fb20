package chat

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"twa/internal/cli/approval"
	"twa/internal/run"
	"twa/internal/view/term"
)

// turn sends a message, and returns when the model is done or has been stopped.
func (c *chat) turn(ctx context.Context, text string) error {
	return c.send(ctx, run.Input{Text: text})
}

func (c *chat) send(ctx context.Context, input run.Input) error {
	err := c.sendOnce(ctx, input)
	if err == nil {
		return nil
	}
	if err = c.trustPrompt(ctx, err); err != nil {
		return err
	}
	return c.sendOnce(ctx, input)
}

func (c *chat) sendOnce(ctx context.Context, input run.Input) error {
	return c.Send(ctx, run.Request{
		Input:      input,
		Note:       c.approver.Note(),
		OnlyLook:   c.approver.Mode() != approval.Auto || strings.HasSuffix(input.Text, "?"),
		Inbox:      c.inbox,
		Review:     c.review,
		OverBudget: c.overBudget,
	})
}

// inbox returns the messages typed during the turn. A command waits for the
// turn's end, and so does all that was typed after it.
func (c *chat) inbox() []string {
	c.takeModeSwitches()
	c.history.save(c.Secrets)
	waits := false
	return c.console.typed(func(text string) bool {
		_, _, isCommand := findCommand(text)
		waits = waits || isCommand || isExit(text) || isShell(text) || c.NeedsOwnTurn(text)
		return !waits
	})
}

// takeModeSwitches carries out at once a /confirm, /auto or /plan that was typed during the turn.
func (c *chat) takeModeSwitches() {
	for _, text := range c.console.typed(func(text string) bool { return modeNamedBy(text) != "" }) {
		c.setMode(modeNamedBy(text))
	}
}

func (c *chat) setMode(to approval.Mode) {
	c.approver.SetMode(to)
	c.RecordMode(string(to))
	c.display.setMode(to)
}

// overBudget asks whether to spend more. Enter alone never does.
func (c *chat) overBudget(ctx context.Context) float64 {
	status := c.display.status()
	step := c.display.firstCostLimit
	offer := status.CostLimit + step*(1+math.Floor(max(status.Total.CostUSD-status.CostLimit, 0)/step))
	c.warn(fmt.Sprintf("The next call could pass the cost limit of %s; %s is spent.", term.Limit(status.CostLimit), term.Cost(status.Total)))
	answer, _ := c.console.read(ctx, prompt{
		question: "Raise it to " + term.Limit(offer) + "?",
		fallback: "no",
		hint:     "y goes on · an amount sets another limit · Enter stops",
	})
	if !isYes(answer) {
		var err error
		if offer, err = strconv.ParseFloat(strings.TrimPrefix(answer, "$"), 64); err != nil || !(offer > status.CostLimit) {
			return 0
		}
	}
	c.display.setLimits(status.Window, offer)
	return offer
}

func isYes(answer string) bool {
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}
