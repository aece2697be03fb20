package sandbox

import (
	"cmp"
	"errors"
	"slices"

	"twa/internal/base/subpath"
	"twa/internal/host/disk"
	"twa/internal/host/git"
)

// ForTests returns a sandbox for tests that run in a copy of the workspace. It
// is s, but the workspace and installed packages are read-only, as far as the
// machine can enforce that: see Protects.
func (s *Sandbox) ForTests() *Sandbox {
	if s == nil {
		return nil
	}
	m := thisMachine()
	outside := slices.DeleteFunc(outermost(s.policy.AllowWrite), func(path string) bool { return subpath.Within(path, s.workspace()) })
	return s.derive(m, slices.Concat(outside, m.temporary), s.noNetwork)
}

// Sealed returns a sandbox without a network, in which only dir and the
// toolchains' caches can be written. It confines even if s is nil, and fails
// if the machine cannot.
func (s *Sandbox) Sealed(workspace, dir string) (*Sandbox, error) {
	if s == nil {
		s = &Sandbox{policy: Policy{Workspace: workspace}}
		s.hidden = s.policy.Credentials()
	}
	sealed := s.derive(thisMachine(), []string{dir}, true)
	if !sealed.Protects() || slices.Contains(sealed.status.Gaps, openNetwork) {
		return nil, errors.New("this machine has no sandbox that could confine it; on Linux, install bubblewrap")
	}
	return sealed, nil
}

// Protects reports whether commands are kept from writing to the workspace.
func (s *Sandbox) Protects() bool { return s != nil && s.start != nil && s.readOnly != "" }

// workspace takes in the rest of its repository, to which a copy has links.
func (s *Sandbox) workspace() string {
	root := disk.WithoutLinks(s.policy.Workspace)
	return cmp.Or(git.Top(root), root)
}

func (s *Sandbox) derive(m machine, writable []string, noNetwork bool) *Sandbox {
	derived := &Sandbox{policy: s.policy, rules: rules{hidden: slices.Clone(s.hidden), readOnly: s.workspace(), noNetwork: noNetwork}}
	derived.enforce(m, writable)
	return derived
}
