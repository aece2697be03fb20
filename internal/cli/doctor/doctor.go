// Package doctor checks what twa needs of its settings and its machine, and says
// how to mend what is wrong. It uses the code that a run uses, so that it fails
// where a run would.
package doctor

import (
	"context"
	"fmt"
	"os"
	"time"

	"twa/internal/agent/tools"
	"twa/internal/config"
	"twa/internal/text/secret"
)

// Level says how much a finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Note    Level = "note"    // something optional is missing, or was not tried
	Warning Level = "warning" // twa works, but perhaps not as the user expects
	Fault   Level = "FAULT"   // runs will fail
)

// Finding is the result of one check. It holds no secret.
type Finding struct {
	Level Level
	Topic string
	Text  string
	Mend  string // empty if there is nothing to do, or Text says what
}

// Options say what to examine.
type Options struct {
	Flags config.Flags
	Dir   string

	// Call allows a model call. Without it nothing is spent.
	Call bool

	// Report is given each finding as it is made.
	Report func(Finding)
	// Waiting is told what takes time. Any goroutine may call it.
	Waiting func(text string)
}

// patience bounds the wait for a server to answer a request that takes no work.
const patience = 30 * time.Second

type examination struct {
	Options
	known   []string // the secrets of every mode so far
	secrets *secret.Masker
}

// Examine runs every check that the state of the settings allows.
func Examine(ctx context.Context, options Options) {
	e := &examination{Options: options, secrets: secret.New()}
	task, taskLoaded := e.load(config.OneShot, "config")
	if !taskLoaded {
		e.report(Note, "model", "not checked, and nor is the sandbox, until the config loads", "")
		e.checkPrograms(config.BuiltinLanguageServers())
		return
	}
	e.checkConfig(task)
	chat, chatLoaded := e.load(config.Chat, "chat config")

	e.checkModel(ctx, "model", task)
	if chatLoaded && (chat.Model != task.Model || chat.BaseURL != task.BaseURL || chat.APIKey != task.APIKey) {
		e.checkModel(ctx, "chat model", chat)
	}
	if ctx.Err() == nil {
		e.checkEnvironment(ctx, task)
		e.checkPrograms(task.LanguageServers)
	}
}

func (e *examination) report(level Level, topic, text, mend string) {
	e.Report(Finding{level, topic, e.secrets.Mask(text), e.secrets.Mask(mend)})
}

func (e *examination) waiting(text string) { e.Waiting(e.secrets.Mask(text)) }

// load reads the settings of one mode, and the files that they name.
func (e *examination) load(mode config.Mode, topic string) (config.Settings, bool) {
	settings, err := config.Load(mode, e.Flags, e.Dir, os.Getenv)
	if err == nil {
		e.known = append(e.known, settings.Secrets...)
		e.secrets = secret.New(e.known...)
		err = checkNamed(settings)
	}
	if err != nil {
		e.report(Fault, topic, err.Error(), "correct it there; `twa edit` opens .env, and `twa edit config` the chat's agent")
	}
	return settings, err == nil
}

func checkNamed(settings config.Settings) error {
	if err := tools.CheckNames(settings.Tools); err != nil {
		return fmt.Errorf("%s: %w", settings.AgentFile, err)
	}
	_, err := settings.System.Render(settings.Model)
	if err == nil && settings.Plan != "" {
		_, err = config.ReadPlan(settings.Plan, tools.Names())
	}
	return err
}

func (e *examination) checkConfig(settings config.Settings) {
	folders := settings.Folders
	if folders.Config == "" {
		e.report(Warning, "config", "there is no config folder, so only variables and flags apply", "set HOME to a folder of yours")
	} else {
		e.report(OK, "config", folders.Config, "")
	}
	for _, warning := range settings.Warnings {
		e.report(Warning, "config", warning, "")
	}
	if folders.Config != "" && othersMayRead(folders.Config, 0o011) && othersMayRead(folders.EnvFile(), 0o044) {
		e.report(Warning, "config", "other users may be able to read the keys in .env", "chmod 600 "+folders.EnvFile())
	}
}

func othersMayRead(path string, bits os.FileMode) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&bits != 0
}
