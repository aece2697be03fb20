package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// mcpBlocks are the keys under which agents list their servers. twa's own is the first.
var mcpBlocks = []string{"mcpServers", "mcp_servers", "servers", "context_servers", "mcp"}

// MCPServer is a server whose tools the model may use. It has a Command or a URL.
type MCPServer struct {
	Name string

	Command string
	Args    []string
	Env     map[string]string
	Dir     string

	URL     string
	Headers map[string]string
	SSE     bool // the older HTTP transport

	Only     []string // nil for all tools
	Withheld []string
}

// Offers reports whether the user lets the model use a tool of the server.
func (s MCPServer) Offers(tool string) bool {
	return !slices.Contains(s.Withheld, tool) && (s.Only == nil || slices.Contains(s.Only, tool) || slices.Contains(s.Only, "*"))
}

// mcpFields are the keys of a file that list servers.
func (s *Settings) mcpFields(dir string) fields {
	known := fields{"inputs": s.ignoreForeign, "$schema": s.ignoreForeign}
	for _, key := range mcpBlocks {
		known[key] = eachEntry(func(n node) error { return s.applyMCPServer(n, dir) })
	}
	return known
}

func (s *Settings) ignoreForeign(n node) error {
	s.warnf("%v", n.errorf("ignored: it is another agent's setting"))
	return nil
}

// mcpBlock is one server's entry as it is being read.
type mcpBlock struct {
	MCPServer

	settings          *Settings
	command           []string // some agents put the arguments here too
	transport         string
	enabled, disabled bool
	unset             []string // variables that it names
}

// fields lists each key with its spellings in other agents.
func (b *mcpBlock) fields() fields {
	known := fields{}
	for keys, set := range map[string]setter{
		"command":               b.readCommand,
		"args":                  texts(&b.Args, b.expand),
		"env environment":       b.namedTexts(&b.Env),
		"cwd":                   parsed(&b.Dir, b.expand),
		"url serverUrl httpUrl": parsed(&b.URL, b.expand),
		"headers http_headers":  b.namedTexts(&b.Headers),
		"disabled":              parsed(&b.disabled, boolean),
		"enabled":               parsed(&b.enabled, boolean),
		"type transport transportType": parsed(&b.transport, checked(oneOf([]string{
			"stdio", "local", "http", "streamable-http", "streamableHttp", "streamable_http", "remote", "sse",
		}))),
		"tools includeTools enabledTools enabled_tools": texts(&b.Only, nonEmpty),
		"excludeTools disabledTools disabled_tools":     texts(&b.Withheld, nonEmpty),
	} {
		for key := range strings.FieldsSeq(keys) {
			known[key] = set
		}
	}
	return known
}

// readCommand also takes Zed's older form, in which the command holds the rest.
func (b *mcpBlock) readCommand(n node) error {
	program := texts(&b.command, b.expand)
	if n.kind != mapping {
		return program(n)
	}
	return fields{"path": program, "args": texts(&b.Args, b.expand), "env": b.namedTexts(&b.Env)}.strict(n)
}

// read passes over the keys of other agents, but not one that may be a slip or may withhold tools.
func (b *mcpBlock) read(n node) error {
	known := b.fields()
	return cmp.Or(noRepeats(n), known.apply(n, func(unknown node) error {
		key := strings.ToLower(unknown.key)
		if nearest(unknown.key, known.names()) != "" || strings.HasSuffix(key, "tools") {
			return unknown.errorf("unknown key; %s", suggest(unknown.key, known.names()))
		}
		return b.settings.ignoreForeign(unknown)
	}))
}

// expand also knows the variables of editors, and notes those that have no value.
func (b *mcpBlock) expand(text string) (string, error) {
	s := b.settings
	text = strings.NewReplacer("${env:", "${env:", "{env:", "${env:").Replace(text) // OpenCode writes no dollar
	return expand(text, func(name string) string {
		workspace, _ := filepath.Abs(s.workspace) // "" if it fails, which is reported as unset
		editors := map[string]string{
			"workspaceFolder": workspace, "workspaceRoot": workspace, "CLAUDE_PROJECT_DIR": workspace,
			"workspaceFolderBasename": filepath.Base(workspace), "userHome": s.Folders.Home, "pathSeparator": "/", "/": "/",
		}
		value := cmp.Or(editors[name], s.Getenv(strings.TrimPrefix(name, "env:")))
		if value == "" && strings.Contains(text, "${"+name+"}") { // and not ${NAME:-default}
			b.unset = append(b.unset, "${"+name+"}")
		}
		return value
	}), nil
}

func (b *mcpBlock) namedTexts(target *map[string]string) setter {
	return b.settings.namedTextsBy(target, b.expand)
}

// applyMCPServer replaces a server of the same name from an earlier file.
func (s *Settings) applyMCPServer(n node, dir string) error {
	if n.key == "servers" && len(n.children) > 0 && !slices.ContainsFunc(n.children, func(c node) bool { return c.kind != mapping }) {
		return eachEntry(func(n node) error { return s.applyMCPServer(n, dir) })(n) // as VS Code's settings have them, under "mcp"
	}
	b := &mcpBlock{MCPServer: MCPServer{Name: n.key}, settings: s, enabled: true}
	if err := b.read(n); err != nil {
		return err
	}
	s.MCPServers = slices.DeleteFunc(s.MCPServers, func(earlier MCPServer) bool { return earlier.Name == n.key })
	if len(b.command) > 0 {
		b.Command, b.Args = b.command[0], slices.Concat(b.command[1:], b.Args)
	}
	switch {
	case b.disabled || !b.enabled:
		return nil
	case len(b.unset) > 0: // "${DIR}/data" must not become "/data" for a program that runs outside the sandbox
		s.warnf("%v", n.errorf("this server is left out, because %s is not set", b.unset[0]))
		return nil
	}
	if err := b.check(); err != nil {
		return n.errorf("%w", err)
	}
	b.SSE = b.transport == "sse"
	if b.Dir != "" {
		b.Dir = s.Folders.resolve(dir, b.Dir)
	}
	s.AddMCPServer(b.MCPServer)
	return nil
}

// AddMCPServer replaces any server of the same name, and notes the secrets that the new one is given.
func (s *Settings) AddMCPServer(server MCPServer) {
	for _, named := range []map[string]string{server.Env, server.Headers} {
		for name, value := range named {
			s.noteSecrets(name, value)
		}
	}
	s.MCPServers = append(slices.DeleteFunc(s.MCPServers, func(earlier MCPServer) bool { return earlier.Name == server.Name }), server)
	slices.SortFunc(s.MCPServers, func(a, b MCPServer) int { return strings.Compare(a.Name, b.Name) })
}

func (b *mcpBlock) check() error {
	switch isProgram := b.transport == "stdio" || b.transport == "local"; {
	case (b.Command == "") == (b.URL == ""):
		return errors.New(`a server needs either "command" or "url"`)
	case b.transport != "" && isProgram != (b.Command != ""):
		return errors.New(`type "stdio" goes with "command", and the other types with "url"`)
	case b.URL != "" && CheckURL(b.URL) != nil:
		return fmt.Errorf("url %w", CheckURL(b.URL))
	}
	return nil
}
