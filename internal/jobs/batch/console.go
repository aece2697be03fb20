package batch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"twa/internal/config"
	"twa/internal/host/shell"
	"twa/internal/jobs"
	"twa/internal/jobs/batch/jobfile"
	"twa/internal/jobs/isolate"
	"twa/internal/run"
	"twa/internal/text/distill"
	"twa/internal/text/script"
	"twa/internal/text/secret"
)

// Machine says how the commands of a job file run: confined as the agent's own are.
type Machine struct {
	Settings config.Settings
	// Container is nil if they run in the sandbox.
	Container *isolate.Container
}

func (m Machine) mask(text string) string { return secret.New(m.Settings.Secrets...).Mask(text) }

// Load reads a job file. A for_each command runs as a job's commands do.
func (m Machine) Load(ctx context.Context, path string, waits *jobs.Waits) ([]jobfile.Job, error) {
	waits.Now(path, "finding the jobs") // a repository may have to be cloned
	defer waits.Done(path)
	output := func(ctx context.Context, job jobfile.Job, command string) (string, error) {
		waits.Now(path, "finding the items of `"+jobs.FirstLine(m.mask(command), 100)+"`")
		return m.output(ctx, job, command)
	}
	return jobfile.Load(ctx, path, jobfile.Options{Cache: m.Settings.Folders.Cache, Output: output})
}

func (m Machine) output(ctx context.Context, job jobfile.Job, command string) (_ string, err error) {
	s, err := m.newSite()
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, s.Place.Remove()) }()
	if err := isolate.Checkout(ctx, job.GitDir, job.Commit, s.Place.Dir); err != nil {
		return "", err
	}
	c, err := m.open(s.Place, job, io.Discard)
	if err != nil {
		return "", err
	}
	defer c.close()
	if err := c.setUp(ctx, job); err != nil {
		return "", err
	}
	const itemsFile = ".git/twa-items" // where any confinement lets it write
	listed, err := c.run(ctx, command, "{\n"+command+"\n} >"+itemsFile)
	if err != nil {
		return "", err
	}
	items, _ := os.ReadFile(s.Place.Dir + "/" + itemsFile) // a command that did not start has failed
	// Searches and linters use status 1 to say what they found.
	if listed.timedOut || listed.code > 1 || listed.code == 1 && len(items) == 0 && listed.output != "" {
		return "", errors.New(listed.problem())
	}
	return string(items), nil
}

// console runs commands in one checkout.
type console struct {
	Machine
	place   isolate.Place
	timeout time.Duration
	local   *run.Environment // nil in a container
	log     io.Writer
}

func (m Machine) open(place isolate.Place, job jobfile.Job, log io.Writer) (c *console, err error) {
	c = &console{Machine: m, place: place, timeout: time.Duration(job.CheckSeconds * float64(time.Second)), log: log}
	if place.Container == nil {
		settings := m.Settings
		settings.Folders.State = place.Private("state")
		c.local, err = run.OpenEnvironment(settings, place.Dir)
	}
	return c, err
}

// close ends whatever the commands left running.
func (c *console) close() {
	if c.local != nil {
		_ = c.local.Close() // the job's outcome stands either way
	}
}

// outcome is how a command ended.
type outcome struct {
	command  string
	code     int
	timedOut bool
	output   string // distilled
	whole    string
}

func (o outcome) passed() bool { return o.code == 0 && !o.timedOut }

func (o outcome) ending() string {
	if o.timedOut {
		return "timed out"
	}
	return fmt.Sprintf("exit status %d", o.code)
}

// problem says in a line what went wrong.
func (o outcome) problem() string {
	var tail jobs.Tail
	_, _ = io.WriteString(&tail, o.output) // it is in memory
	return strings.TrimSuffix(fmt.Sprintf("`%s`: %s: %s", jobs.FirstLine(o.command, 100), o.ending(), tail.Cause()), ": ")
}

// String is the outcome as the model and the log have it.
func (o outcome) String() string {
	return strings.TrimSpace(fmt.Sprintf("$ %s\n%s", o.command, o.output)) + "\n[" + o.ending() + "]"
}

// excerpt is String with only the end of a long output, for a person.
func (o outcome) excerpt() string {
	const most = 12
	if lines := strings.Split(o.output, "\n"); len(lines) > most {
		o.output = "…\n" + strings.Join(lines[len(lines)-most:], "\n")
	}
	return o.String()
}

func (c *console) setUp(ctx context.Context, job jobfile.Job) error {
	last, err := c.runAll(ctx, job.Setup)
	if err == nil && !last.passed() {
		err = errors.New("setup: " + last.problem())
	}
	return err
}

// runAll runs commands up to the first that fails, and returns how the last one ended.
func (c *console) runAll(ctx context.Context, commands []string) (last outcome, err error) {
	for _, command := range commands {
		if last, err = c.run(ctx, command, script.Strict(command)); err != nil || !last.passed() {
			break
		}
	}
	return last, err
}

// run runs script, and shows it as the command that the user wrote.
func (c *console) run(ctx context.Context, command, script string) (outcome, error) {
	execute := c.runSandboxed
	if c.local == nil {
		execute = c.runContained
	}
	o, whole, err := execute(ctx, script)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return o, err
	}
	o.command, o.output, o.whole = c.mask(command), whole, whole
	fmt.Fprintf(c.log, "%s\n\n", o)
	short, err := distill.Output(strings.NewReader(whole), distill.Options{Command: command, Root: c.place.Workspace()})
	o.output = strings.TrimSpace(strings.ReplaceAll(short.Text, c.place.Workspace()+"/", ""))
	return o, err
}

// noBytecode keeps Python from taking a file that was edited within the same second for its cached form.
const noBytecode = "PYTHONDONTWRITEBYTECODE=1"

func (c *console) runSandboxed(ctx context.Context, command string) (outcome, string, error) {
	result, err := c.local.Shell.Run(ctx, shell.Command{Text: command, Timeout: c.timeout, Env: []string{noBytecode}})
	if err != nil {
		return outcome{}, "", err
	}
	output := result.Open()
	defer output.Close()
	whole, err := io.ReadAll(output)
	return outcome{code: result.ExitCode, timedOut: result.TimedOut}, string(whole) + result.Denial, err
}

func (c *console) runContained(ctx context.Context, command string) (outcome, string, error) {
	var tail jobs.Tail
	process := isolate.Process{
		Args: []string{"bash", "-o", "pipefail", "-c", command}, Env: append([]string{noBytecode}, c.Settings.ShellEnv...),
		Stdout: &tail, Stderr: &tail, Timeout: c.timeout,
	}
	if c.Settings.Sandbox.NoNetwork {
		process.Network = isolate.NoNetwork
	}
	exit, err := c.place.Run(ctx, process)
	if err != nil {
		err = fmt.Errorf("%w: %s", err, tail.Cause())
	}
	return outcome{code: exit.Code, timedOut: exit.TimedOut}, c.mask(tail.String()), err
}
