package verify

import "slices"

// Checks are commands that the model has run, oldest first.
type Checks []observation

// Checks returns those that the gate has been told of, for a later gate to Recall.
func (g *Gate) Checks() Checks {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.observed)
}

// Recall takes in checks from earlier turns. Like any other, one counts only once it is replayed.
func (g *Gate) Recall(checks Checks) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, check := range checks {
		g.observed = append(slices.DeleteFunc(g.observed, func(o observation) bool { return o.command == check.command }), check)
	}
}
