package term

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"twa/internal/model"
	"twa/internal/runlog"
)

// Dollars writes an amount to four decimals. Only what is free reads as zero.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.00005 {
		return "<$0.0001"
	}
	return fmt.Sprintf("$%.4f", usd)
}

// Cost is the bill so far, with a word on how well it is known.
func Cost(s runlog.Summary) string {
	text := Dollars(s.CostUSD)
	switch {
	case s.Unpriced && s.CostUSD == 0:
		return "unknown"
	case s.Unpriced:
		text = "at least " + text
	}
	return text + estimated(s.Usage)
}

// Spent sums up a run's calls, tokens and cost in a phrase.
func Spent(s runlog.Summary) string {
	return fmt.Sprintf("%s, %s tokens in and %s out, %s", Plural(s.Calls, "call"), Count(s.Usage.Input()), Count(s.Usage.Output), Cost(s))
}

func estimated(usage model.Usage) string {
	if usage.Estimated {
		return " (estimated)"
	}
	return ""
}

// Count writes n with thousands separators.
func Count(n int) string {
	if n < 0 {
		return "-" + Count(-n)
	}
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Count(n/1000), n%1000)
}

// Tokens writes a count short enough for a status line: 950, 12.3k, 1.2M.
func Tokens(n int) string {
	switch {
	case n < 1000:
		return strconv.Itoa(n)
	case n < 999_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	default:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
}

// Percent rounds down, so that 100% means all.
func Percent(share float64) string { return fmt.Sprintf("%d%%", int(share*100+1e-9)) }

// Duration writes tenths of a second up to a minute, and whole seconds beyond.
func Duration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Seconds is Duration for a time as logs hold it.
func Seconds(s float64) string { return Duration(time.Duration(s * float64(time.Second))) }

// Plural writes a count with its noun.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// cost is Cost for a place with no label.
func cost(total runlog.Summary) string {
	if total.Unpriced && total.CostUSD == 0 {
		return "cost unknown"
	}
	return Cost(total)
}

// Limit writes a cost limit in cents, unless that would change it.
func Limit(usd float64) string { return strings.TrimSuffix(Dollars(usd), "00") }
