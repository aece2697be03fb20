// Package sandbox confines commands on Linux: they write only where work needs
// it, cannot read twa's keys or the user's and, if asked, have no network.
//
// Landlock does this by default. Bubblewrap takes over for what Landlock cannot
// do: cut off the whole network, or hide a folder inside a writable one.
package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"twa/internal/text/secret"
)

// Policy says what commands may do.
type Policy struct {
	// Workspace is writable, as are its git directory, the temporary folders, the
	// toolchains' caches and an active Python environment.
	Workspace string
	// AllowWrite names further writable folders or files.
	AllowWrite []string
	// AllowRead names those of the user's Credentials that commands may read.
	AllowRead []string
	// Hide names the folders and files that hold twa's keys.
	Hide []string
	// Secrets are the keys themselves, to warn of one on twa's command line.
	Secrets   *secret.Masker
	NoNetwork bool
}

// Status says what is enforced.
type Status struct {
	// Mechanism is "Landlock", "bubblewrap", or empty if nothing is enforced.
	Mechanism string
	// Gaps are the parts of the Policy that are not enforced.
	Gaps []string
}

// Warning returns the statement to show the user once, or "" if all is enforced.
func (s Status) Warning() string {
	switch {
	case len(s.Gaps) == 0:
		return ""
	case s.Mechanism == "":
		return "No sandbox: " + strings.Join(s.Gaps, "; ") + "."
	}
	return "Partial sandbox (" + s.Mechanism + "): " + strings.Join(s.Gaps, "; ") + "."
}

// Sandbox starts confined processes. A nil Sandbox starts them unconfined.
type Sandbox struct {
	rules
	policy  Policy
	status  Status
	start   func(*exec.Cmd) error
	prepare func()
}

// rules are a Policy in resolved paths. They are fixed at the start, so that no
// command can widen them by planting a link.
type rules struct {
	writable  []string
	hidden    []string
	readOnly  string // a folder that must not be written, even if it lies in a writable one
	noNetwork bool
}

// New picks the mechanism that enforces most of the policy on this machine. It
// fails only for a wrong policy: read Status for what the machine cannot do.
func New(policy Policy) (*Sandbox, error) {
	return newSandbox(policy, thisMachine())
}

func newSandbox(policy Policy, m machine) (*Sandbox, error) {
	for _, named := range []struct {
		by    string
		paths []string
	}{
		{"the workspace", []string{policy.Workspace}},
		{"--allow-write or sandbox.allow_write", policy.AllowWrite},
		{"--allow-read or sandbox.allow_read", policy.AllowRead},
	} {
		for _, path := range named.paths {
			if _, err := os.Stat(path); err != nil {
				return nil, fmt.Errorf("%s: %w", named.by, err)
			}
		}
	}
	chosen := append([]string{policy.Workspace}, policy.AllowWrite...)
	s := &Sandbox{policy: policy, rules: rules{hidden: outermost(append(hiddenPaths(policy.Hide), policy.Credentials()...)), noNetwork: policy.NoNetwork}}
	s.enforce(m, slices.Concat(chosen, gitDirs(policy.Workspace), m.temporary, pythonEnvironments()))
	if line := strings.Join(os.Args, " "); s.start != nil && policy.Secrets.Known().Mask(line) != line {
		s.status.Gaps = append(s.status.Gaps, "commands can read the key on twa's command line (set AGENT_API_KEY instead)")
	}
	return s, nil
}

// enforce completes the rules with the writable folders, and picks their mechanism.
func (s *Sandbox) enforce(m machine, writable []string) {
	caches := toolchainCaches()
	s.writable = outermost(slices.Concat(writable, caches.paths()))
	s.prepare = sync.OnceFunc(func() { caches.create(s.policy.Workspace, s.writable) })
	s.start, s.status = m.choose(&s.rules)
}

// openNetwork is the gap of a machine that cannot cut off the network.
const openNetwork = "commands can use the network"

// Status says what is and is not enforced.
func (s *Sandbox) Status() Status {
	if s == nil {
		return Status{}
	}
	return s.status
}

// NeedsNoPrivileges reports whether commands cannot gain privileges, and the mechanism itself needs none.
func (s *Sandbox) NeedsNoPrivileges() bool {
	if s == nil || s.start == nil {
		return false
	}
	if s.status.Mechanism != "bubblewrap" {
		return true
	}
	program, _ := exec.LookPath("bwrap") // it was found before
	info, err := os.Stat(program)
	return err == nil && info.Mode()&os.ModeSetuid == 0
}

// Start is cmd.Start within the sandbox.
func (s *Sandbox) Start(cmd *exec.Cmd) error {
	if s == nil || s.start == nil {
		return cmd.Start()
	}
	s.prepare()
	return s.start(cmd)
}

// unenforced is the Status of a machine without a sandbox.
func (r *rules) unenforced(reason string) Status {
	can := "commands can write anywhere and read twa's keys"
	if r.noNetwork {
		can = "commands can write anywhere, read twa's keys and use the network"
	}
	return Status{Gaps: []string{reason + ", so " + can}}
}
