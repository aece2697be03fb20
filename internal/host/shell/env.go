package shell

import (
	"os"
	"slices"
	"strings"
)

// unattended overrides the user's settings, because nobody is there to answer
// a pager, an editor or a password prompt.
var unattended = []string{
	"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER=",
	"EDITOR=false", "VISUAL=false",
	// Git goes on with the message it has prepared, and aborts if it has none.
	"GIT_EDITOR=true",
	"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
	"DEBIAN_FRONTEND=noninteractive", "PIP_NO_INPUT=1", "TERM=dumb",
	// Python trusts a .pyc whose source has the same size and was changed in the
	// same second, so a quick second edit would run as the first.
	"PYTHONDONTWRITEBYTECODE=1",
	// Buffered output would come after stderr, and be lost on a timeout.
	"PYTHONUNBUFFERED=1",
}

// Environ returns the variables that commands inherit from the user. Later entries win.
func (s *Shell) Environ() []string {
	return append(without(os.Environ(), s.opts.DropEnv), s.opts.Env...)
}

func (s *Shell) environment(dir string, c Command) []string {
	return slices.Concat(without(s.Environ(), c.DropEnv), unattended, []string{"PWD=" + dir}, c.Env)
}

func without(entries, names []string) []string {
	return slices.DeleteFunc(entries, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}
