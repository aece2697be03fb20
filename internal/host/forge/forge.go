// Package forge fetches an issue or a pull request from GitHub or GitLab, with
// its comments. It asks only the hosts that it knows, so no token goes astray.
package forge

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lazy"
)

// Link is the address of an issue or a pull request.
type Link struct {
	URL string // with no tab or comment after the number

	service  *service
	origin   url.URL // the scheme and the host
	project  string
	number   string
	isChange bool
}

// Thread is an issue or a pull request. It was written by anybody, and is not cleaned.
type Thread struct {
	Title    string
	State    string
	Opening  Comment
	Comments []Comment // oldest first
	Diff     string

	// Gaps are for the user: the parts that could not be had, and why.
	Gaps []string
}

// Comment is one person's words.
type Comment struct {
	Author string
	Place  string // the file and line that it is about, if any
	Text   string

	time string
}

// service is what differs between GitHub and GitLab.
type service struct {
	publicHost    string
	hostVariables []string // name the user's own installation
	client        string   // the program that holds the user's login
	logins        string   // its list of hosts, in the user's config folder

	api    func(origin url.URL) string
	tokens func(host string) []string // the variables that may hold one
	read   func(context.Context, *connection, Link) (Thread, error)
}

func (s *service) serves(host string, getenv func(string) string) bool {
	return host == s.publicHost || s.ownHost(getenv) == host || s.hasLogin(host, getenv)
}

// ownHost returns the installation that the user's variables name, or "".
func (s *service) ownHost(getenv func(string) string) string {
	for _, name := range s.hostVariables {
		if value := strings.ToLower(getenv(name)); value != "" {
			return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(value, "https://"), "http://"), "/")
		}
	}
	return ""
}

// hasLogin reports whether the client's settings have an entry for host. The client is not
// asked, since it may try the host with a token that is meant for another.
func (s *service) hasLogin(host string, getenv func(string) string) bool {
	path := filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(getenv("HOME"), ".config")), s.logins)
	if dir := getenv(strings.ToUpper(s.client) + "_CONFIG_DIR"); dir != "" {
		path = filepath.Join(dir, filepath.Base(s.logins))
	}
	settings, _ := os.ReadFile(path) // most users have none
	return filepath.IsAbs(path) && strings.Contains(host, ".") && slices.Contains(strings.Fields(string(settings)), host+":")
}

var linkPattern = lazy.Regexp(`\b(https?)://(?:www\.)?([\w.:-]+)/((?:\w[\w.-]*/)+?(?:\.github/)?)(-/)?(issues|work_items|` +
	`pull|merge_requests)/(\d+)\b`)

// Find returns the links in a text, each once.
func Find(text string, getenv func(string) string) (links []Link) {
	if !strings.Contains(text, "://") {
		return nil
	}
	for _, match := range linkPattern().FindAllStringSubmatch(text, -1) {
		link := Link{
			URL: match[0], origin: url.URL{Scheme: match[1], Host: strings.ToLower(match[2])},
			project: strings.TrimSuffix(match[3], "/"), number: match[6], isChange: match[5] == "pull" || match[5] == "merge_requests",
		}
		for _, s := range []*service{gitHub(), gitLab()} {
			if s.serves(link.origin.Host, getenv) {
				link.service = s
			}
		}
		if link.service != nil && !slices.ContainsFunc(links, func(l Link) bool { return l.URL == link.URL }) {
			links = append(links, link)
		}
	}
	return links
}

// Fetch asks through the user's gh or glab if that works, and otherwise the service itself.
func Fetch(ctx context.Context, link Link, getenv func(string) string) (Thread, error) {
	ctx, release := context.WithTimeout(ctx, timeLimit)
	defer release()
	c := connect(link, getenv)
	thread, err := link.service.read(ctx, c, link)
	slices.SortStableFunc(thread.Comments, func(a, b Comment) int { return strings.Compare(a.time, b.time) })
	thread.Gaps = c.gaps
	return thread, err
}
