package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/host/git"
	"twa/internal/jobs/batch/jobfile"
	"twa/internal/jobs/isolate"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

// CombinedID names the patch, the description and the branch of all validated jobs together.
const CombinedID = "combined"

// maxCulprits bounds the search for patches that break another job's checks. Each takes several checkouts.
const maxCulprits = 5

// combiner merges validated patches. To the output folder, the site and the screen it is one more job.
type combiner struct {
	*worker
	repo git.Repo // with a scratch index
	// merged are the jobs that are in, and trees the outcome after each.
	merged []member
	trees  []string
}

type member struct {
	job    jobfile.Job
	result *Result
}

// combine writes one patch of the validated jobs, and sets the Conflict of those that it leaves out.
func (b *batch) combine(ctx context.Context, results []Result) error {
	var members []member
	for i := range results {
		if results[i].Status == Validated {
			members = append(members, member{b.Jobs[i], &results[i]})
		}
	}
	r, err := openRecord(ctx, b.Dir, b.combinedJob(members), true)
	if err != nil || members == nil {
		return err
	}
	b.Screen.Expect(CombinedID)
	if !r.Result.Status.Finished() {
		c := &combiner{worker: &worker{batch: b, record: r}}
		if err := errors.Join(c.run(ctx, members), r.leave(), r.save()); err != nil {
			return fmt.Errorf("--combine: %w", err)
		}
	}
	for _, m := range members {
		if m.result.Conflict = r.Conflicts[m.job.ID]; m.result.Conflict != "" {
			b.Screen.Print(b.Screen.Row(b.Screen.Style.Bad("left out"), m.job.ID, "", plain.Text(m.result.Conflict)))
		}
	}
	if result := b.end(ctx, r, false); !result.Status.OK() {
		return errors.New("--combine: " + result.Reason)
	}
	return nil
}

// combinedJob changes with the commit and with any member, so that an earlier combination stands only if it still holds.
func (b *batch) combinedJob(members []member) jobfile.Job {
	first := b.Jobs[0]
	job := jobfile.Job{ID: CombinedID, Repo: first.Repo, GitDir: first.GitDir, Commit: first.Commit, Reruns: 1}
	job.Task = "Combine the changes of " + filepath.Base(b.File) + "\n" + job.Commit
	for _, m := range members {
		patch, _ := os.ReadFile(filepath.Join(b.Dir, m.result.Patch)) // it has just been checked
		job.Task += m.job.Digest() + digestOf(patch)
		job.CheckSeconds = max(job.CheckSeconds, m.job.CheckSeconds)
	}
	return job
}

func (c *combiner) run(ctx context.Context, members []member) (err error) {
	if c.log, err = c.openLog(); err != nil {
		return err
	}
	defer c.log.Close()
	if err := c.makeSite(); err != nil {
		return err
	}
	defer c.closeConsole()
	if err := c.checkOut(ctx); err != nil {
		return err
	}
	// The merging is done in a checkout too, so that the user's repository gains no objects.
	c.repo = git.Repo{Dir: c.Site.Place.Private("merge"), Isolated: true}
	if err := c.seeds.Checkout(ctx, c.job.GitDir, c.job.Commit, c.repo.Dir); err != nil {
		return err
	}
	c.Conflicts = map[string]string{}
	for range maxCulprits + 1 {
		if err := c.merge(ctx, members); err != nil {
			return err
		}
		if c.merged == nil {
			break
		}
		culprit, err := c.findCulprit(ctx)
		if err != nil {
			return err
		}
		if culprit == "" {
			return c.publishAll(ctx)
		}
		members = slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.job.ID == culprit })
	}
	c.finish(Failed, "the patches do not pass together; see "+c.path(checksFile))
	return nil
}

// merge adds each patch to those before it, as git merges branches.
func (c *combiner) merge(ctx context.Context, members []member) error {
	c.merged, c.trees = nil, nil
	tree := c.job.Commit
	for _, m := range members {
		delete(c.Conflicts, m.job.ID)
		alone, err := patchedTree(ctx, c.repo, c.job.Commit, c.inOutput(m.result.Patch))
		if err != nil {
			c.Conflicts[m.job.ID] = fmt.Sprintf("its patch does not apply to commit %.10s", c.job.Commit)
			continue
		}
		patch, err := c.diff(ctx, alone)
		if _, readErr := c.repo.Run(ctx, "read-tree", tree); cmp.Or(err, readErr) != nil {
			return cmp.Or(err, readErr)
		}
		if _, err := c.repo.Pipe(ctx, strings.NewReader(patch), "apply", "--cached", "--3way", "--whitespace=nowarn", "-"); err != nil {
			c.Conflicts[m.job.ID] = "conflicts with " + c.overlapping(m)
			continue
		}
		if tree, err = c.repo.Line(ctx, "write-tree"); err != nil {
			return err
		}
		c.merged, c.trees = append(c.merged, m), append(c.trees, tree)
	}
	return ctx.Err()
}

func (c *combiner) diff(ctx context.Context, tree string) (string, error) {
	return c.repo.Run(ctx, "diff-tree", "-r", "--patch", "--binary", "--full-index", c.job.Commit, tree)
}

// overlapping names the merged jobs that change a file of m's.
func (c *combiner) overlapping(m member) string {
	var ids []string
	for _, other := range c.merged {
		if slices.ContainsFunc(other.result.Files, func(name string) bool { return slices.Contains(m.result.Files, name) }) {
			ids = append(ids, other.job.ID)
		}
	}
	return cmp.Or(listSome(ids), "the jobs before it")
}

// findCulprit checks all the merged jobs together. If they fail, it returns the first with which they do.
func (c *combiner) findCulprit(ctx context.Context) (id string, err error) {
	problems := map[int]string{}
	failsWith := func(last int) bool {
		if err == nil {
			problems[last], err = c.checkUpTo(ctx, last)
		}
		return problems[last] != ""
	}
	last := len(c.merged) - 1
	if !failsWith(last) {
		return "", err
	}
	culprit := sort.Search(last, failsWith)
	id = c.merged[culprit].job.ID
	c.Conflicts[id] = "fails together with the jobs before it: " + problems[culprit]
	return id, err
}

// checkUpTo runs the commands of the first merged jobs, each once, on a fresh checkout with their patches.
func (c *combiner) checkUpTo(ctx context.Context, last int) (problem string, err error) {
	c.job.Setup, c.job.Verify = commandsOf(c.merged[:last+1])
	patch, err := c.diff(ctx, c.trees[last])
	if err != nil {
		return "", err
	}
	refused, err := c.onFreshCheckout(ctx, func() (refusal, error) {
		if _, err := isolate.ApplyExactly(ctx, c.Site.Place.Dir, patch); err != nil {
			return refusal{}, err
		}
		return c.runChecks(ctx, "checking "+term.Plural(last+1, "job")+" together", nil)
	})
	return refused.problem, err
}

func commandsOf(members []member) (setup, verify []string) {
	for _, m := range members {
		setup, verify = append(setup, m.job.Setup...), append(verify, m.job.Verify...)
	}
	return lists.Distinct(setup), lists.Distinct(verify)
}

func (c *combiner) publishAll(ctx context.Context) error {
	patch, err := c.diff(ctx, c.trees[len(c.trees)-1])
	if err != nil {
		return err
	}
	var results []Result
	var files, titles []string
	for _, m := range c.merged {
		results, files, titles = append(results, *m.result), append(files, m.result.Files...), append(titles, "- "+m.result.Title)
	}
	result := c.Result
	result.Status, result.Reason = Validated, term.Plural(len(results), "job")+", checked together"
	result.Patch, result.Description = CombinedID+PatchSuffix, CombinedID+DescriptionSuffix
	result.Files, result.Attempts = lists.Distinct(files), []Attempt{{Explanation: strings.Join(lists.Distinct(titles), "\n")}}
	result.ChangedChecks = checksAmong(result.Files)
	if err := c.publish(patch, c.Machine.mask(describeCombined(c.record, result, results))); err != nil {
		return err
	}
	c.Result, c.PatchDigest = result, digestOf([]byte(patch))
	return nil
}
