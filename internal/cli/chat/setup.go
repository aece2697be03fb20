package chat

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"twa/internal/config"
	"twa/internal/model/connect"
	"twa/internal/text/plain"
)

// offerTrust shows a .twa.yaml that does not apply yet, and asks whether it
// should. Otherwise the settings warn that it is ignored.
func (c *chat) offerTrust(ctx context.Context, dir string) error {
	folders := config.FindFolders(os.Getenv)
	project, unreadable := config.ReadProject(dir)
	if !c.console.interactive() || unreadable != nil || folders.Config == "" || folders.Trusts(project) {
		return nil //nolint:nilerr // loading the settings reports a file that cannot be read
	}
	style := c.console.style()
	c.print(style.Bold(plain.Visible(project.Path)))
	c.print(style.Code("yaml", strings.ReplaceAll(project.Text, "\r\n", "\n"))...)
	c.warn("This file can run commands, loosen the sandbox and choose where your key is sent.")
	answer, err := c.read(ctx, prompt{question: "Trust it?", fallback: "no", hint: "y trusts it until it changes · Enter goes on without it"})
	if isYes(answer) {
		if err := folders.Trust(project, os.Getenv); err != nil {
			c.warn(err.Error())
		}
	}
	c.print("")
	return err
}

// anyServer is the choice of a server that twa does not know.
const anyServer = "another OpenAI-compatible server"

// setUp asks for a model and its key and saves them, if that is what cause says
// is missing. Otherwise it returns cause.
func (c *chat) setUp(ctx context.Context, settings config.Settings, cause error) error {
	missing, ok := errors.AsType[connect.NoKeyError](cause)
	if !ok || !c.console.interactive() || settings.Folders.Config == "" {
		return cause
	}
	w := wizard{chat: c, ctx: ctx, variables: map[string]string{}}
	if missing.Variable == "" {
		w.chooseModel()
	} else {
		c.print(plain.Visible(settings.Model) + " needs a key.")
		w.variables[missing.Variable] = w.askKey(missing.Variable)
	}
	if w.err != nil {
		return w.err
	}
	if err := settings.Folders.Store(w.variables); err != nil {
		return err
	}
	c.remark("Saved in " + settings.Folders.EnvFile() + ", which only you can read. `twa edit` changes it.")
	c.print("")
	return nil
}

// wizard collects variables for .env. After an error it asks nothing more.
type wizard struct {
	chat      *chat
	ctx       context.Context
	variables map[string]string
	err       error
}

func (w *wizard) chooseModel() {
	provider := w.chooseProvider()
	switch {
	case provider.Name == anyServer:
		provider.Name = "openai"
		w.variables[config.BaseURLVariable] = w.ask(prompt{question: "Base URL:", hint: "such as http://localhost:8080/v1"}, config.CheckURL)
		w.variables[config.KeyVariable] = w.ask(prompt{question: "Key:", hint: "Enter if it needs none", fallback: "none", secret: true}, config.CheckKey)
	case provider.KeyVariable != "":
		w.variables[provider.KeyVariable] = w.askKey(provider.KeyVariable)
	}
	hint := "as the server spells it"
	if provider.DefaultModel != "" {
		hint = "Enter takes " + provider.DefaultModel
	}
	name := w.ask(prompt{question: "Model:", hint: hint, fallback: provider.DefaultModel}, config.CheckModel)
	w.variables[config.ModelVariable] = provider.Name + "/" + strings.TrimPrefix(name, provider.Name+"/")
}

func (w *wizard) chooseProvider() (chosen connect.Provider) {
	style := w.chat.console.style()
	providers := append(connect.Providers(), connect.Provider{Name: anyServer})
	w.chat.print(style.Bold("Welcome to twa.")+" It needs a model. Where is yours?", "")
	for i, provider := range providers {
		w.chat.print(style.Accent(fmt.Sprintf("%3d", i+1)) + "  " + provider.Name)
	}
	w.chat.print("")
	w.ask(prompt{question: "Provider:", hint: "a number or a name · Ctrl+C leaves · `twa demo` needs no model"}, func(answer string) error {
		i := slices.IndexFunc(providers, func(p connect.Provider) bool { return strings.EqualFold(p.Name, answer) })
		if number, err := strconv.Atoi(answer); err == nil {
			i = number - 1
		}
		if i < 0 || i >= len(providers) {
			return fmt.Errorf("give a number from 1 to %d", len(providers))
		}
		chosen = providers[i]
		return nil
	})
	return chosen
}

func (w *wizard) askKey(variable string) string {
	return w.ask(prompt{question: "Key:", hint: "paste your " + variable + "; it is not shown", secret: true}, config.CheckKey)
}

// ask repeats a question until the answer passes the check.
func (w *wizard) ask(p prompt, check func(string) error) (answer string) {
	for w.err == nil {
		if answer, w.err = w.chat.read(w.ctx, p); w.err != nil || answer == "" {
			continue
		}
		fault := check(answer)
		if fault == nil {
			break
		}
		w.chat.warn(fault.Error())
	}
	return answer
}
