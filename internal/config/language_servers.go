package config

import (
	"path"
	"slices"
	"strings"
)

// LanguageServer is a program that speaks the Language Server Protocol on its standard streams.
type LanguageServer struct {
	Name       string
	Command    []string
	Extensions []string       // with their dots
	Options    map[string]any // its initializationOptions

	// Loaded, if set, matches the log line that says it has found the workspace's
	// files. Until then it would answer with the uses in open files alone.
	Loaded string

	// Configured says that the user asked for it, and so wants to hear if it is missing.
	Configured bool
}

// Takes reports whether a file is in the server's language.
func (l LanguageServer) Takes(file string) bool { return slices.Contains(l.Extensions, path.Ext(file)) }

// BuiltinLanguageServers are used if they are installed.
func BuiltinLanguageServers() []LanguageServer {
	return []LanguageServer{
		{Name: "gopls", Command: []string{"gopls"}, Extensions: []string{".go"}, Options: map[string]any{"pullDiagnostics": true}},
		{Name: "pyright", Command: []string{"pyright-langserver", "--stdio"}, Extensions: []string{".py", ".pyi"}, Loaded: `^(Found \d+|No) source file`},
	}
}

// applyLanguageServers takes entries by name, or false for none at all.
func (s *Settings) applyLanguageServers(n node) error {
	if n.kind != scalar {
		return eachEntry(s.applyLanguageServer)(n)
	}
	on := true
	err := parsed(&on, boolean)(n)
	if !on {
		s.LanguageServers = nil
	} else if len(s.LanguageServers) == 0 {
		s.LanguageServers = BuiltinLanguageServers()
	}
	return err
}

// applyLanguageServer adds a server ahead of the others, or changes the one of that name.
func (s *Settings) applyLanguageServer(n node) error {
	server := LanguageServer{Name: n.key}
	if i := slices.IndexFunc(s.LanguageServers, func(l LanguageServer) bool { return l.Name == n.key }); i >= 0 {
		server = s.LanguageServers[i]
		s.LanguageServers = slices.Delete(s.LanguageServers, i, i+1)
	}
	disabled := false
	err := fields{
		"command": func(n node) error {
			err := texts(&server.Command, s.expanded)(n)
			if err == nil && n.kind == scalar {
				server.Command = strings.Fields(server.Command[0])
			}
			return err
		},
		"extensions": texts(&server.Extensions, func(text string) (string, error) { return "." + strings.TrimLeft(text, "*."), nil }),
		"options": func(n node) error {
			server.Options, _ = n.plain().(map[string]any)
			return noRepeats(n)
		},
		"disabled": parsed(&disabled, boolean),
	}.strict(n)
	switch {
	case err != nil || disabled:
		return err
	case len(server.Command) == 0 || len(server.Extensions) == 0:
		return n.errorf(`a language server needs "command" and "extensions"`)
	}
	server.Configured = true
	s.LanguageServers = slices.Insert(s.LanguageServers, 0, server)
	return nil
}
