// Package history makes benchmark instances of a repository's commits: those
// whose tests fail before the change to the code and pass after it.
package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"twa/internal/host/listing"
	"twa/internal/jobs/bench/swebench"
	"twa/internal/jobs/isolate"
	"twa/internal/verify/runner"
)

// Instance is a row in the official schema, with the commit that it came from.
type Instance struct {
	swebench.Instance
	Hints       string `json:"hints_text"`
	CreatedAt   string `json:"created_at"`
	SetupCommit string `json:"environment_setup_commit"`
	FixCommit   string `json:"fix_commit"`
}

// Maker tries commits. Their tests run in scratch checkouts, by the code that will grade them.
type Maker struct {
	Repository Repository
	// Runs is how often the tests run on each side of a commit. From 2, flaky ones are found.
	Runs int
	// Options need not name a folder of clones.
	Options swebench.Options
}

// Make returns a candidate's instance and the flaky tests that were left out of
// it. An error says why the commit gives none.
func (m Maker) Make(ctx context.Context, c Candidate) (made Instance, flaky []string, err error) {
	in := swebench.Instance{
		ID: c.InstanceID, Repo: m.Repository.Name, Commit: c.Parent, Patch: c.patch, TestPatch: c.testPatch,
		Version: swebench.Label(m.Repository.version(ctx, c.Parent)),
	}
	if in.Statement, err = c.statement(m.Repository.newSignatures(ctx, c)); err != nil {
		return made, nil, err
	}
	if in.TestCommand, in.LogFormat, err = m.testCommand(ctx, in, c); err != nil {
		return made, nil, err
	}
	if flaky, err = m.findTests(ctx, &in); err != nil {
		return made, nil, err
	}
	return Instance{Instance: in, CreatedAt: c.Date, SetupCommit: c.Parent, FixCommit: c.ID}, flaky, nil
}

// testCommand prefers a recipe that was written for the repository to detection.
func (m Maker) testCommand(ctx context.Context, in swebench.Instance, c Candidate) (command, logFormat string, err error) {
	recipe, fallback := m.Options.Recipes.For(in), m.Options.Recipes[:1].For(swebench.Instance{})
	if recipe.Test != fallback.Test {
		return recipe.Test, recipe.Log, nil
	}
	place, err := isolate.New("tree")
	if err != nil {
		return "", "", err
	}
	defer func() { err = errors.Join(err, place.Remove()) }()
	if err := isolate.Checkout(ctx, m.Repository.git.GitDir, c.ID, place.Dir); err != nil {
		return "", "", err
	}
	files, err := listing.Files(ctx, place.Dir)
	if err != nil {
		return "", "", err
	}
	project := runner.Project{Root: place.Dir, Files: files.Paths, Getenv: environmentOf(recipe)}
	runners := project.Runners()
	if len(runners) == 0 {
		return "", "", fmt.Errorf("%w: none of the project's test runners is installed", ErrEnvironment)
	}
	for _, r := range runners {
		if plain, ok := r.(runner.Plain); ok {
			if command, logFormat = plain.Plain(c.tests); command != "" {
				return command, logFormat, nil
			}
		}
	}
	return "", "", fmt.Errorf("it changes no test that an installed runner takes, only files such as %s", c.tests[0])
}

// ErrEnvironment marks a commit whose tests cannot run on this machine.
var ErrEnvironment = errors.New("its tests do not run here")

// environmentOf lets detection see the interpreter and packages that the tests will get.
func environmentOf(recipe swebench.Recipe) func(string) string {
	return func(name string) string {
		switch {
		case name == "PATH" && recipe.Python != "":
			return filepath.Dir(recipe.Python) + ":" + os.Getenv(name)
		case name == "PYTHONPATH":
			return strings.Join(recipe.PythonPath, ":")
		case name == "VIRTUAL_ENV":
			return "" // it would put this machine's path into the command
		}
		return os.Getenv(name)
	}
}
