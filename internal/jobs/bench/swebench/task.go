package swebench

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"strings"
	"time"

	"twa/internal/jobs/bench"
	"twa/internal/jobs/isolate"
)

// officialTimeout is what the official harness gives an instance's tests.
const officialTimeout = 30 * time.Minute

// Options say where instances run.
type Options struct {
	Recipes Recipes
	// Repos is a folder of clones. If it is empty, repositories are fetched from Host into Cache.
	Repos       string
	Host, Cache string
	// Container, if set, is where commands run. With no Image, each instance runs in its own.
	Container *isolate.Container
	// TestTimeout is the official limit if it is zero.
	TestTimeout time.Duration
}

// Task is an Instance as a bench.Task.
type Task struct {
	in      Instance
	recipe  Recipe
	options Options
}

// NewTask binds an instance to the place where it will run.
func NewTask(in Instance, options Options) *Task {
	options.TestTimeout = cmp.Or(options.TestTimeout, officialTimeout)
	return &Task{in, options.Recipes.For(in), options}
}

// ID implements bench.Task.
func (t *Task) ID() string { return t.in.ID }

// Statement implements bench.Task.
func (t *Task) Statement() string { return t.in.text() }

// Reference implements bench.Task.
func (t *Task) Reference(context.Context) (string, error) { return t.in.Patch, nil }

// Check requires that the reference patch resolves the instance here. Without
// one, the tests that should keep passing must pass.
func (t *Task) Check(ctx context.Context) error {
	if len(t.in.FailToPass) == 0 {
		return errors.New("the instance has no FAIL_TO_PASS tests")
	}
	probe, subject := *t, "with the reference patch"
	if t.in.Patch == "" {
		probe.in.FailToPass, subject = nil, "with no patch"
	}
	return bench.RequirePass(ctx, &probe, t.in.Patch, subject)
}

// Prepare implements bench.Task.
func (t *Task) Prepare(ctx context.Context) (isolate.Place, error) {
	place, err := t.prepare(ctx)
	if err != nil || !t.inOwnImage() {
		return place, err
	}
	if err := isolate.Forget(ctx, place.Dir); err != nil {
		return place, errors.Join(err, place.Remove())
	}
	return place, nil
}

func (t *Task) inOwnImage() bool {
	return t.options.Container != nil && t.options.Container.Image == ""
}

// prepare keeps the history that an image holds, which an eval_script needs and an agent must not see.
func (t *Task) prepare(ctx context.Context) (isolate.Place, error) {
	place, err := isolate.New(path.Base(t.in.Repo))
	if err != nil {
		return place, err
	}
	fill := t.checkOut
	if t.inOwnImage() {
		fill = t.unpack
	}
	if err := fill(ctx, &place); err != nil {
		return place, errors.Join(err, place.Remove())
	}
	return place, nil
}

func (t *Task) checkOut(ctx context.Context, place *isolate.Place) error {
	gitDir, err := t.clone(ctx)
	if err != nil {
		return err
	}
	if err := isolate.Checkout(ctx, gitDir, t.in.Commit, place.Dir); err != nil {
		return err
	}
	if place.Container = t.options.Container; place.Container == nil {
		if err := bench.UsePython(place, t.recipe.Python); err != nil {
			return err
		}
	}
	place.Env = append(append(place.Env, t.recipe.pythonPath(*place)), t.recipe.variables()...)
	if t.recipe.Setup == "" {
		return nil
	}
	return bench.Require(ctx, *place, "the set-up script", t.recipe.Setup)
}

func (t *Task) clone(ctx context.Context) (gitDir string, err error) {
	if t.options.Repos != "" {
		return isolate.FindRepo(t.options.Repos, t.in.Repo)
	}
	gitDir = filepath.Join(t.options.Cache, "repos", strings.ReplaceAll(t.in.Repo, "/", "__"))
	return gitDir, isolate.Mirror(ctx, t.options.Host+"/"+t.in.Repo, gitDir, t.in.Commit)
}

// unpack takes the workspace from the instance's image, where it is already built.
func (t *Task) unpack(ctx context.Context, place *isolate.Place) error {
	container := *t.options.Container
	container.Image, container.Dir = t.in.image()
	place.Container = &container
	// Only this file activates the image's conda environment.
	place.Env = append([]string{"BASH_ENV=/root/.bashrc"}, t.recipe.variables()...)
	if err := container.Engine.Pull(ctx, container.Image); err != nil {
		return err
	}
	return place.CopyTestbed(ctx)
}
