package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"twa/internal/agent/tools"
	"twa/internal/base/version"
	"twa/internal/cli/help"
	"twa/internal/config"
	"twa/internal/run"
	"twa/internal/run/strategy"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

// rootFlags are those of `twa [TASK]`.
type rootFlags struct {
	config.Flags

	workingDir  string
	taskFile    string
	interactive bool
	listTools   bool
	commit      bool
	output      outputFlags

	confirm bool
	latest  bool
	resume  string
	past    *run.Past // the run that latest or resume names

	runID, taskID  string
	outputDir      string
	trajectory     string
	keepTrajectory bool
}

func rootCommand() *cobra.Command {
	var f rootFlags
	cmd := &cobra.Command{
		Use:   "twa [TASK]",
		Short: "A coding agent that solves tasks for the fewest calls and the smallest bill",
		Long: "twa is a coding agent that solves tasks for the fewest model calls and the smallest bill. " +
			"Given a TASK, it changes the code, runs the project's checks and exits. Given none, it opens a chat.",
		Example: `  twa "area() adds the sides; it should multiply them"
  twa "fix the failing tests in tests/" --max-cost 0.25 --commit
  make test 2>&1 | twa "fix this"
  twa --task-file issue.md --verify "make check" --model ollama/qwen3-coder
  twa --continue "now add a test for it"`,
		Version: version.String(),
		Args:    cobra.ArbitraryArgs,
		RunE:    f.run,
	}
	set := cmd.Flags()
	set.StringVar(&f.taskFile, "task-file", "", taskFileUsage)
	addWorkingDir(set, &f.workingDir)
	set.BoolVar(&f.commit, "commit", false, "commit twa's own change once it is done")
	set.BoolVarP(&f.interactive, "interactive", "i", false, "chat, with TASK as the first message; a pipe then gives one message a line")
	set.BoolVar(&f.confirm, "confirm", false, "start the chat in confirm mode")
	set.BoolVarP(&f.latest, "continue", "c", false, "go on with the workspace's last run or chat")
	set.StringVar(&f.resume, "resume", "", "go on with the run or chat that has this `ID`; without one, choose from a list")
	f.output.add(set)
	set.BoolVar(&f.listTools, "list-tools", false, "print the agent's tools")
	set.BoolP("version", "v", false, "print twa's version")
	addModelFlags(set, &f.Flags)
	addVerifyFlags(set, &f.Flags)
	addStrategyFlags(set, &f.Flags)
	addAgentFlags(set, &f.Flags)
	help.Alias(set, "max-cost", "budget")
	help.Group(set, "Records", f.addRecordFlags)
	return cmd
}

func (f *rootFlags) addRecordFlags(set *pflag.FlagSet) {
	set.StringVar(&f.outputDir, "output-dir", "", "write METRICS.json and SUBMISSION.json to `DIR`, not to the workspace")
	set.StringVar(&f.trajectory, "traj-output", "", "write the trajectory to `FILE`")
	addSwitch(set, "save-only-last-traj", "overwrite last_twa_run.traj.json (the default)", func(on bool) { f.keepTrajectory = !on })
	addSwitch(set, "no-save-only-last-traj", "keep the trajectory as RUN-ID/TASK-ID.traj.json", func(on bool) { f.keepTrajectory = on })
	set.StringVar(&f.runID, "run-id", "", "`ID` of the run in the trajectory (default: run_DATE_TIME)")
	set.StringVar(&f.taskID, "task-id", "", "`ID` of the task in the trajectory (default: task)")
}

func (f *rootFlags) run(cmd *cobra.Command, args []string) error {
	if err := checkTaskArgs(cmd, args); err != nil {
		return err
	}
	if f.listTools {
		return f.printTools(cmd)
	}
	if err := f.findPast(cmd); err != nil {
		return err
	}
	input, err := f.readInput(cmd, strings.Join(args, ""))
	if err != nil {
		return err
	}
	if err := f.checkStrategy(input); err != nil {
		return err
	}
	if f.isChat(input) {
		return f.chat(cmd, input)
	}
	if f.confirm {
		return usageErrorf("--confirm is for a chat: add -i")
	}
	return f.solve(cmd, input)
}

// takesPipe reports whether standard input is a part of the task, and not the lines of a chat.
func (f *rootFlags) takesPipe(cmd *cobra.Command) bool {
	return !f.interactive && term.TerminalOf(cmd.InOrStdin()) == nil
}

func (f *rootFlags) readInput(cmd *cobra.Command, text string) (input run.Input, err error) {
	input.Text = strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD"))
	if input.Document, err = readTask(cmd, "", f.taskFile); err != nil || !f.takesPipe(cmd) || f.taskFile != "" {
		return input, err
	}
	needed := input.Empty() && f.past == nil
	if input.Piped, err = readPipe(cmd, needed); len(bytes.TrimSpace(input.Piped)) == 0 {
		input.Piped = nil
	}
	if line := bytes.TrimSpace(plain.TrimBOM(input.Piped)); needed && utf8.Valid(line) && !bytes.ContainsFunc(line, unicode.IsControl) && len(line) < 1000 {
		input.Text, input.Piped = string(line), nil // one short line, as from echo, counts as typed
	}
	if err == nil && needed && input.Empty() {
		err = usageErrorf("there is no task: give it as an argument or on standard input; to chat without a terminal, add -i")
	}
	return input, err
}

// checkStrategy refuses the flags that a chat or a resumed run would ignore.
func (f *rootFlags) checkStrategy(input run.Input) error {
	switch {
	case f.isChat(input) && (f.Plan != "" || f.Escalate != "" || f.CheapFirst || cmp.Or(f.Strategy, strategy.Default) != strategy.Default):
		return usageErrorf("a chat uses the loop and one model at a time: leave out --strategy, --plan, --escalate and --cheap-first")
	case f.isChat(input) && f.HalfPrice != nil && *f.HalfPrice:
		return usageErrorf("--half-price is for a task that can wait, not for a chat")
	case f.past != nil && f.Strategy != "" && f.Strategy != cmp.Or(f.past.Start.Strategy, strategy.Default):
		return usageErrorf("a resumed run keeps its strategy: leave out --strategy")
	case f.past != nil && f.Plan != "":
		return usageErrorf("a resumed run keeps its plan: leave out --plan")
	case f.past != nil && (f.Escalate != "" || f.CheapFirst) && f.past.Start.Strategy == "":
		return usageErrorf("a resumed loop goes on with one model: give --model in place of --escalate or --cheap-first")
	}
	return nil
}

func (f *rootFlags) printTools(cmd *cobra.Command) error {
	settings, err := loadSettings(config.OneShot, f.Flags, f.workingDir)
	if err != nil {
		return err
	}
	if err := tools.CheckNames(settings.Tools); err != nil {
		return usageErrorf("%s: %w", settings.AgentFile, err)
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(settings.Tools, "\n"))
	return err
}
