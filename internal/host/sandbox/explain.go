package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"twa/internal/base/lazy"
	"twa/internal/base/subpath"
	"twa/internal/host/disk"
	"twa/internal/text/script"
)

var (
	refusal = lazy.Regexp(`(?i)permission denied|read-only file system|\bEACCES\b|\bEROFS\b|AccessDeniedException`)
	// Under bubblewrap a hidden folder looks empty.
	absence = lazy.Regexp(`(?i)no such file`)
	offline = lazy.Regexp(`(?i)network is unreachable|name resolution|could not resolve|connection refused|` +
		`(failed to|couldn't|could not) connect|connect(ion)?: (\[errno 13\] )?permission denied|connect EACCES|` +
		`EAI_AGAIN|ENETUNREACH|ECONNREFUSED|UnknownHostException`)
	// A path in quotes or before the reason, where it may hold spaces, or a bare one.
	pathInText = lazy.Regexp("['\"`‘]([^'\"`’]*/[^'\"`’]*)['\"`’]|: (/[^:]*|[^:\\s'‘]+/[^:\\s]*): |(?:^|[\\s(])((?:\\.\\./|/)[^\\s:,)]+)")
	// A line that a search quotes from a file.
	quoted = lazy.Regexp(`^[^\s:]+:\d+:`)
	// The program that speaks, if it calls itself by its path.
	speaker = lazy.Regexp(`^\S*/bin/[^\s/:]+`)
	// As from touch or the shell, about a name in a folder that the message omits.
	bareRefusal = lazy.Regexp(`^\S+: [^/]*: (Permission denied|Read-only file system)$`)
)

// Explain says what the sandbox refused and how the user can allow it, or
// returns "" if the output of a command that started in dir shows no refusal.
// The kernel does not report refusals, so this reads the command's messages and
// checks them against the rules.
func (s *Sandbox) Explain(output, dir string, failed bool) string {
	if s == nil || s.start == nil {
		return ""
	}
	if s.noNetwork && failed && offline().MatchString(output) {
		return "The sandbox blocks the network. The user can allow it by leaving out --no-network (on a resume: --no-network=false)."
	}
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		refused := refusal().MatchString(line)
		if (!refused && !absence().MatchString(line)) || quoted().MatchString(line) {
			continue
		}
		paths := pathsIn(line, dir)
		if refused && strings.Contains(line, "(os error") && len(paths) == 0 { // Rust names the path before the cause
			paths = pathsIn(strings.Join(lines[max(0, i-3):i], "\n"), dir)
		}
		if message := s.explainPaths(paths, refused); message != "" {
			return message
		}
	}
	if failed && bareRefusal().MatchString(speaker().ReplaceAllString(lastLine(output), "sh")) {
		return "If that is outside the workspace, the sandbox denied it. The user can allow it with --allow-write DIR."
	}
	return ""
}

func (s *Sandbox) explainPaths(paths []string, refused bool) string {
	for _, path := range slices.Backward(paths) { // of a copy's two paths, the target is the last
		if (subpath.WithinAny(path, s.hidden) && exists(path)) || (refused && subpath.Within(path, "/proc") && filepath.Base(path) == "environ") {
			return fmt.Sprintf("The sandbox denied access to %s, to protect keys. Only --sandbox off allows it.", path)
		}
		if !refused || subpath.WithinAny(path, s.writable) || subpath.WithinAny(path, []string{"/proc", "/sys"}) {
			continue
		}
		dir := path
		for !isDir(dir) {
			dir = filepath.Dir(dir)
		}
		// Where twa itself may not write, the sandbox is not to blame.
		if unix.Access(path, unix.W_OK) == nil || (!exists(path) && unix.Access(dir, unix.W_OK) == nil) {
			return fmt.Sprintf("The sandbox denied writing to %s. The user can allow it with --allow-write %s.", path, script.Quote(dir))
		}
	}
	return ""
}

func pathsIn(text, dir string) []string {
	var paths []string
	for _, match := range pathInText().FindAllStringSubmatch(speaker().ReplaceAllString(text, ""), -1) {
		path := match[1] + match[2] + match[3]
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		paths = append(paths, disk.WithoutLinks(path))
	}
	return paths
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
