package batch

import (
	"sync"
	"time"
)

// headStart is the longest that a job keeps the next from starting: a longer set-up may be waiting for the network.
const headStart = 150 * time.Millisecond

// starter lets only as many jobs start at once as it has places, one for each core. Jobs that
// shared the cores would all call their model late, and all want the cores again when it replies.
type starter chan struct{}

// admit waits for a place. The job gives it up by calling yield, as often as it likes.
func (s starter) admit() (yield func()) {
	s <- struct{}{}
	yield = sync.OnceFunc(func() { <-s })
	time.AfterFunc(headStart, yield)
	return yield
}
