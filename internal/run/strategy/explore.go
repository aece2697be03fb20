package strategy

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/model"
	"twa/internal/runlog"
)

const (
	ratingRounds   = 4
	leavesPerRound = 5
	topRating      = 10
	goodRating     = 6
	maxCallEdges   = 8 // of each kind, from one leaf
)

// explore is after Lingma: a Monte Carlo tree search over the repository finds
// code that the model rates as relevant, one call turns that into a plan, and
// the search strategy carries it out.
func (a *attempt) explore(ctx context.Context) (runlog.End, error) {
	code, ranking, err := a.rank(ctx)
	if err != nil {
		return runlog.End{}, err
	}
	e := &explorer{attempt: a, code: code, ranking: ranking, likely: symbolScores(ranking), ratings: map[string]int{}}
	good, err := e.searchTree(ctx)
	if err != nil {
		return runlog.End{}, err
	}
	if len(good) == 0 {
		return a.search(ctx)
	}
	found := a.task().and(a.showBestFirst(good, a.codeBudget()))
	plan, err := a.runRole(ctx, role{name: "plan", system: prompt("summary"), steps: 2}, found)
	if err != nil {
		return runlog.End{}, err
	}
	return a.searchAndPatch(ctx, found.and(say(tagged("plan", plan.Answer))))
}

// showBestFirst spends the budget in the order of the places. Equal shares would cut the best to make room for the worst.
func (a *attempt) showBestFirst(places []place, budget int) (m message) {
	const worthShowing = 100 // tokens
	for _, p := range places {
		left := budget - model.EstimateTokens(m.text)
		if left < worthShowing {
			break
		}
		if !slices.ContainsFunc(m.shown, covering(p)) {
			m = m.and(a.show([]place{p}, min(left, budget*2/3)))
		}
	}
	return m
}

type explorer struct {
	*attempt

	code    *index.Snapshot
	ranking *locate.Ranking
	likely  map[string]float64
	ratings map[string]int // by label; 0 while the rating is awaited
}

// searchTree returns the leaves that rate well, best first. Once it has some,
// it stops at the first round that adds none.
func (e *explorer) searchTree(ctx context.Context) (good []place, err error) {
	root := e.folders()
	for range ratingRounds {
		leaves := e.selectLeaves(root)
		if ok, err := e.rate(ctx, leaves); err != nil || !ok {
			return good, err
		}
		before := len(good)
		for _, n := range leaves {
			rating := e.ratings[label(*n.leaf)]
			n.propagate(float64(rating) / topRating)
			if rating >= goodRating {
				good = append(good, *n.leaf)
				n.adopt(e.callEdges(ctx, *n.leaf)...)
			}
		}
		slices.SortStableFunc(good, func(p, q place) int { return cmp.Compare(e.ratings[label(q)], e.ratings[label(p)]) })
		if before > 0 && len(good) == before {
			break
		}
	}
	return good, nil
}

func (e *explorer) selectLeaves(root *node) (leaves []*node) {
	for len(leaves) < leavesPerRound {
		n := root.descend(func(p place) bool { _, rated := e.ratings[label(p)]; return rated })
		if n == nil {
			break
		}
		e.ratings[label(*n.leaf)] = 0
		if p := *n.leaf; strings.TrimSpace(strings.Join(e.read(&p, 0), "")) != "" { // an empty __init__.py has nothing to rate
			leaves = append(leaves, n)
		}
	}
	return leaves
}

// folders returns the tree of source files. The ranker's probabilities are its priors.
func (e *explorer) folders() *node {
	nodes := map[string]*node{".": {}}
	for _, file := range e.ranking.Files {
		if file.Role != index.Source {
			continue
		}
		child, isNew := &node{prior: file.Score, grow: func() []*node { return e.definitions(file.Path) }}, true
		for dir := file.Path; dir != "."; {
			dir = path.Dir(dir)
			folder, known := nodes[dir]
			if !known {
				folder = &node{}
				nodes[dir] = folder
			}
			if folder.prior += file.Score; isNew {
				folder.adopt(child)
			}
			child, isNew = folder, !known
		}
	}
	return nodes["."]
}

// definitions returns the leaves of a file, with methods under a node for their class.
// A file without definitions, such as a script, is one leaf.
func (e *explorer) definitions(file string) (top []*node) {
	parsed, err := e.code.Parse(file)
	if err != nil {
		return nil
	}
	found := units(file, parsed)
	if len(found) == 0 {
		return []*node{e.leaf(place{Path: file})}
	}
	classes := map[string]*node{}
	for _, unit := range found {
		name, leaf := cmp.Or(unit.Owner(), unit.Name), e.leaf(unit)
		if classes[name] == nil {
			classes[name] = &node{}
			top = append(top, classes[name])
		}
		classes[name].prior += leaf.prior
		classes[name].adopt(leaf)
	}
	return top
}

// leaf falls back on the task's words for a definition that the ranker did not reach.
func (e *explorer) leaf(p place) *node {
	const floor = 1e-4
	return &node{leaf: &p, prior: e.likely[label(p)] + floor*(1+e.ranking.Weigh(p.Name))}
}

func (e *explorer) callEdges(ctx context.Context, from place) (nodes []*node) {
	if from.Name == "" {
		return nil
	}
	for _, places := range [][]place{e.callees(ctx, e.code, from), e.users(ctx, e.code, from)} {
		places = slices.DeleteFunc(places, func(p place) bool { return p.Name == "" || index.RoleOf(p.Path) != index.Source })
		for _, p := range places[:min(len(places), maxCallEdges)] {
			nodes = append(nodes, e.leaf(p))
		}
	}
	return nodes
}

var ratingLine = lazy.Regexp(`(?m)^[^\d\n]{0,12}(\d+)\b.*[:=\s]\**(\d+)(?: ?/ ?10)?[*.\s]*$`)

// rate has one call rate a round's leaves, and reports whether it did.
func (e *explorer) rate(ctx context.Context, leaves []*node) (bool, error) {
	if len(leaves) == 0 {
		return false, nil
	}
	first := e.task()
	for i, n := range leaves {
		first = first.and(say(fmt.Sprintf("%d. %s", i+1, e.show([]place{*n.leaf}, e.codeBudget()/2/len(leaves)).text)))
	}
	readRatings := func(_ context.Context, reply string) (string, error) {
		found := false
		for _, m := range ratingLine().FindAllStringSubmatch(strings.ReplaceAll(reply, "\r", ""), -1) {
			number, _ := strconv.Atoi(m[1]) // one that overflows is out of range
			rating, _ := strconv.Atoi(m[2])
			if number >= 1 && number <= len(leaves) && rating <= topRating {
				e.ratings[label(*leaves[number-1].leaf)], found = rating, true
			}
		}
		return unless(found, `End with a line such as "1: 7" for each piece.`), nil
	}
	end, err := e.runRole(ctx, role{name: "rate", system: prompt("rate"), steps: 2, validate: readRatings}, first)
	return end.Stop.Done(), err
}
