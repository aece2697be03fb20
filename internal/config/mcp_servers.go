package config

import (
	"slices"
	"strings"
)

// applyMCPServer replaces a server of the same name from an earlier file.
func (s *Settings) applyMCPServer(n node, dir string) error {
	server := MCPServer{Name: n.key}
	transport, disabled := "", false
	known := fields{
		"command":  parsed(&server.Command, s.expanded),
		"args":     texts(&server.Args, s.expanded),
		"env":      s.namedTexts(&server.Env),
		"cwd":      parsed(&server.Dir, s.expanded),
		"url":      parsed(&server.URL, s.expanded),
		"headers":  s.namedTexts(&server.Headers),
		"type":     parsed(&transport, checked(oneOf([]string{"stdio", "http", "streamable-http", "sse"}))),
		"disabled": parsed(&disabled, boolean),
	}
	// A block from another agent has its own keys too. Those that withhold tools are not safe to ignore.
	for _, key := range []string{"autoApprove", "alwaysAllow", "timeout", "trust", "description"} {
		known[key] = func(n node) error {
			s.warnf("%v", n.errorf("ignored: it is another agent's setting"))
			return nil
		}
	}
	if err := known.strict(n); err != nil {
		return err
	}
	s.MCPServers = slices.DeleteFunc(s.MCPServers, func(earlier MCPServer) bool { return earlier.Name == n.key })
	switch {
	case disabled:
		return nil
	case (server.Command == "") == (server.URL == ""):
		return n.errorf(`a server needs either "command" or "url"`)
	case transport != "" && (transport == "stdio") != (server.Command != ""):
		return n.errorf(`type "stdio" goes with "command", and the other types with "url"`)
	case server.URL != "" && CheckURL(server.URL) != nil:
		return n.errorf("url %w", CheckURL(server.URL))
	}
	server.SSE = transport == "sse"
	if server.Dir != "" {
		server.Dir = s.Folders.resolve(dir, server.Dir)
	}
	s.MCPServers = append(s.MCPServers, server)
	slices.SortFunc(s.MCPServers, func(a, b MCPServer) int { return strings.Compare(a.Name, b.Name) })
	return nil
}
