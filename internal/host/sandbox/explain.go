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
	"twa/internal/host/git"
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
	speaker    = lazy.Regexp(`^\S*/bin/[^\s/:]+`)
	gitRefusal = lazy.Regexp(`^(error|warning|fatal): (unable to (unlink|create|rmdir)|cannot create directory|failed to remove) `)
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
	if message := s.explainKeys(output); failed && message != "" {
		return message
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
		if message := s.explainGit(line, dir); message != "" {
			return message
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

// explainKeys is for programs that fail for want of a key, and name no path.
func (s *Sandbox) explainKeys(output string) string {
	for _, need := range []struct{ symptoms, place, advice string }{
		{"Permission denied (publickey", ".ssh", "The user can load a key with ssh-add, or allow it with --allow-read"},
		{"gpg failed to sign", ".gnupg", "The user can sign the commit later, or allow it with --allow-write"},
		{"Unable to locate credentials", ".aws", "The user can allow them with --allow-read"},
	} {
		if !strings.Contains(output, need.symptoms) {
			continue
		}
		places := outermost(inHome(need.place))
		if slices.ContainsFunc(s.hidden, func(path string) bool { return subpath.WithinAny(path, places) }) {
			return fmt.Sprintf("The sandbox hides the keys in ~/%s. %s ~/%s.", need.place, need.advice, need.place)
		}
	}
	return ""
}

// explainGit is for git in a part of a repository: it changes what it may, complains of the rest, and may still succeed.
func (s *Sandbox) explainGit(line, dir string) string {
	if !gitRefusal().MatchString(line) {
		return ""
	}
	top := git.Top(disk.WithoutLinks(dir))
	if top == "" || subpath.WithinAny(top, s.writable) {
		return ""
	}
	return fmt.Sprintf("The sandbox kept git from changing files outside the workspace, so it did only a part: see git status. "+
		"The user can allow it with --allow-write %s.", script.Quote(top))
}

func (s *Sandbox) explainPaths(paths []string, refused bool) string {
	for _, path := range slices.Backward(paths) { // of a copy's two paths, the target is the last
		if subpath.WithinAny(path, s.hidden) && exists(path) && !subpath.WithinAny(path, hiddenPaths(s.policy.Hide)) {
			return fmt.Sprintf("The sandbox hides %s, to protect keys. The user can allow it with --allow-read %s.", path, script.Quote(path))
		}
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
