package strategy

import (
	"math"
	"slices"
)

// exploration weighs a node's prior against the rewards found under it.
const exploration = 1.5

// node is a folder, a file, a class or a leaf in a Monte Carlo tree search. A
// leaf is a definition that can be rated. It too may get children: its call edges.
type node struct {
	leaf  *place
	prior float64 // relative to its siblings'

	parent   *node
	children []*node
	// grow, if set, returns the children when the node is first visited.
	grow func() []*node

	visits    int
	reward    float64 // the sum over those visits, each from 0 to 1
	exhausted bool    // no leaf at or under it is left to rate
}

func (n *node) adopt(children ...*node) {
	for _, child := range children {
		child.parent = n
	}
	n.children = append(n.children, children...)
	for ; n != nil; n = n.parent {
		n.exhausted = false
	}
}

// descend selects and expands down to a leaf that is not yet rated, or returns
// nil if none is left. It counts the visit at once, so that the next descent
// turns elsewhere even before the reward is known.
func (n *node) descend(rated func(place) bool) *node {
	if n.leaf != nil && !rated(*n.leaf) {
		n.visits++
		return n
	}
	if grow := n.grow; grow != nil {
		n.grow = nil
		n.adopt(grow()...)
	}
	for child := n.bestChild(); child != nil; child = n.bestChild() {
		if leaf := child.descend(rated); leaf != nil {
			n.visits++
			return leaf
		}
	}
	n.exhausted = true
	return nil
}

// bestChild chooses by PUCT. Plain UCT would try every child once, and a
// repository has more of them than there are ratings to spend.
func (n *node) bestChild() (best *node) {
	open := slices.DeleteFunc(slices.Clone(n.children), func(child *node) bool { return child.exhausted })
	priors := math.SmallestNonzeroFloat64
	for _, child := range open {
		priors += child.prior
	}
	top := -1.0
	for _, child := range open {
		mean := child.reward / float64(max(child.visits, 1))
		if value := mean + exploration*child.prior/priors*math.Sqrt(float64(n.visits+1))/float64(child.visits+1); value > top {
			best, top = child, value
		}
	}
	return best
}

// propagate credits a leaf's reward to it and to all above it.
func (n *node) propagate(reward float64) {
	for ; n != nil; n = n.parent {
		n.reward += reward
	}
}
