// Package replaytest lets tests play a show in no time.
package replaytest

import "time"

// Clock is a replay.Clock on which every wait is over at once.
type Clock struct {
	Elapsed time.Duration
}

// Now is the zero time, plus all the waits so far.
func (c *Clock) Now() time.Time { return time.Time{}.Add(c.Elapsed) }

// After moves the clock on by d.
func (c *Clock) After(d time.Duration) <-chan time.Time {
	c.Elapsed += d
	over := make(chan time.Time, 1)
	over <- c.Now()
	return over
}
