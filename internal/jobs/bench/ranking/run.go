package ranking

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"path"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"twa/internal/agent/brief"
	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/jobs/isolate"
)

// Options say how to run instances.
type Options struct {
	// Repos is the folder that holds a clone of each repository.
	Repos    string
	CacheDir string
	Ranker   locate.Ranker
	// Ranked, if set, is given each ranking. It is called concurrently.
	Ranked func(Instance, *index.Snapshot, *locate.Ranking)
	// Done, if set, is called after each instance, one call at a time.
	Done func(Result)
}

// missed is the rank of something that the ranking lacks.
const missed = math.MaxInt32

// Ranks say how far down a ranking one must read to have seen every edited
// place. A rank counts from 1, and is 0 if the fix edits no such place.
type Ranks struct {
	Files     int `json:"files"`
	Functions int `json:"functions"`
}

// Result is how the ranker did on an instance.
type Result struct {
	Instance
	// Err says why the instance could not be run.
	Err          error
	Ranker, BM25 Ranks
	// Confidence is the score of the first file.
	Confidence float64
	Brief      BriefScore

	// The candidates that weights are fitted on. They are kept for a thorough ranker alone.
	FileExamples, SymbolExamples []Example
}

// Example is a file or a definition that was ranked.
type Example struct {
	Path, Name string
	Features   []float32
	Edited     bool
}

// Run ranks each instance from its issue and its tree alone.
func Run(ctx context.Context, instances []Instance, options Options) ([]Result, error) {
	byRepo := map[string][]Instance{}
	for _, instance := range instances {
		byRepo[instance.Repo] = append(byRepo[instance.Repo], instance)
	}
	// The repositories with the most instances start first, which keeps the cores busy to the end.
	names := slices.SortedFunc(maps.Keys(byRepo), func(a, b string) int {
		return cmp.Or(len(byRepo[b])-len(byRepo[a]), cmp.Compare(a, b))
	})
	results := make([][]Result, len(names))
	var reporting sync.Mutex
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	if len(options.Ranker.Advisers) > 0 {
		workers.SetLimit(1) // an adviser need not be safe for concurrent use
	}
	for i, name := range names {
		done := func(result Result) {
			reporting.Lock()
			defer reporting.Unlock()
			results[i] = append(results[i], result)
			if options.Done != nil {
				options.Done(result)
			}
		}
		workers.Go(func() error {
			if err := runRepo(ctx, byRepo[name], options, done); err != nil && ctx.Err() == nil {
				for _, instance := range byRepo[name] {
					done(Result{Instance: instance, Err: err})
				}
			}
			return ctx.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}

// runRepo goes through the commits in order of time, so that the index rescans few files at each.
func runRepo(ctx context.Context, instances []Instance, options Options, done func(Result)) error {
	gitDir, err := isolate.FindRepo(options.Repos, instances[0].Repo)
	if err != nil {
		return err
	}
	repo, err := openRepo(ctx, gitDir)
	if err != nil {
		return err
	}
	defer repo.close()

	times := map[string]int64{}
	instances = slices.DeleteFunc(instances, func(instance Instance) bool {
		if times[instance.Commit], err = repo.commitTime(instance.Commit); err != nil {
			done(Result{Instance: instance, Err: err})
		}
		return err != nil
	})
	slices.SortStableFunc(instances, func(a, b Instance) int { return cmp.Compare(times[a.Commit], times[b.Commit]) })

	ix := index.New(repo, gitDir, options.CacheDir)
	ix.Patient = true
	for _, instance := range instances {
		repo.commit, repo.patch = instance.Commit, instance.ApplyFirst
		result := Result{Instance: instance}
		snapshot, err := ix.SnapshotWithHistory(ctx)
		if err == nil {
			err = result.measure(ctx, snapshot, options)
			result.BM25.Files = depth(bm25(snapshot, result.Task), result.Files)
		}
		if result.Err = err; ctx.Err() != nil {
			break
		}
		done(result)
	}
	return nil
}

func (r *Result) measure(ctx context.Context, snapshot *index.Snapshot, options Options) error {
	r.Files = slices.DeleteFunc(slices.Clone(r.Files), func(file string) bool { return snapshot.File(file) == nil })
	if len(r.Files) == 0 {
		return fmt.Errorf("the fix edits no file that exists at %s", r.Commit)
	}
	ranking, err := options.Ranker.Rank(ctx, snapshot, r.Task)
	if err != nil {
		return err
	}
	if options.Ranked != nil {
		options.Ranked(r.Instance, snapshot, ranking)
	}
	r.Brief = scoreBrief(brief.Compose(snapshot, ranking, brief.Input{Task: r.Task}), r.Instance)
	edited := r.editedDefinitions(snapshot)

	r.score(ranking.Files, ranking.Symbols)
	if len(ranking.Files) > 0 {
		r.Confidence = ranking.Files[0].Score
	}
	if options.Ranker.Thorough {
		r.FileExamples = hardest(ranking.Files, r.Files)
		for _, symbol := range ranking.Symbols {
			r.SymbolExamples = append(r.SymbolExamples, Example{symbol.Path, symbol.Name, symbol.Features, edited[place{symbol.Path, symbol.Start}]})
		}
	}
	return nil
}

func (r *Result) score(files []locate.File, symbols []locate.Symbol) {
	var paths, names []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	for _, symbol := range symbols {
		names = append(names, symbol.Path+"::"+symbol.Name)
	}
	r.Ranker = Ranks{depth(paths, r.Files), depth(names, r.Functions)}
}

// depth returns the rank of the last of wanted.
func depth(ranked, wanted []string) (rank int) {
	for _, item := range wanted {
		at := slices.Index(ranked, item)
		if at < 0 {
			return missed
		}
		rank = max(rank, at+1)
	}
	return rank
}

// place is where a definition starts.
type place struct {
	path string
	line int
}

// editedDefinitions returns the functions that the fix edits or, if there are
// none, the other definitions. It fills in Functions if the instance does not list them.
func (r *Result) editedDefinitions(snapshot *index.Snapshot) map[place]bool {
	listed := len(r.Functions) > 0 || r.Functions != nil && path.Ext(r.Files[0]) == ".py"
	functions, others := map[place]bool{}, map[place]bool{}
	for _, file := range r.Files {
		parsed, err := snapshot.Parse(file)
		if err != nil {
			continue
		}
		for _, unit := range locate.Units(parsed) {
			if !slices.ContainsFunc(r.Lines[file], func(lines [2]int) bool { return unit.Owns(lines[0], lines[1]) }) {
				continue
			}
			if !unit.IsFunction() {
				others[place{file, unit.Start}] = true
				continue
			}
			functions[place{file, unit.Start}] = true
			if !listed {
				r.Functions = append(r.Functions, file+"::"+unit.Name)
			}
		}
	}
	if len(functions) == 0 {
		return others
	}
	return functions
}

// hardest keeps the files that matter to a fit: the edited ones, the best
// ranked, and the best of every role, which hold the role's weight in place.
func hardest(files []locate.File, edited []string) []Example {
	const best, perRole = 120, 8
	var kept []Example
	seen := map[index.Role]int{}
	for i, file := range files {
		isEdited := slices.Contains(edited, file.Path)
		if seen[file.Role]++; i < best || seen[file.Role] <= perRole || isEdited {
			kept = append(kept, Example{Path: file.Path, Features: file.Features, Edited: isEdited})
		}
	}
	return kept
}
