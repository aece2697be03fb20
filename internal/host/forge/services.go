package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

func gitHub() *service {
	const public = "github.com"
	return &service{
		publicHost: public, hostVariables: []string{"GH_HOST"}, client: "gh", logins: "gh/hosts.yml", read: readGitHub,
		api: func(origin url.URL) string {
			if origin.Host == public {
				return "https://api.github.com/"
			}
			return origin.String() + "/api/v3/"
		},
		tokens: func(host string) []string {
			if host == public {
				return []string{"GH_TOKEN", "GITHUB_TOKEN"}
			}
			return []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
		},
	}
}

// readGitHub goes by the answer, not the link: the issues of a repository include its pull requests.
func readGitHub(ctx context.Context, c *connection, link Link) (Thread, error) {
	path := func(kind string) string { return fmt.Sprintf("repos/%s/%s/%s", link.project, kind, link.number) }
	issue, err := c.get(ctx, path("issues"))
	if err != nil {
		return Thread{}, err
	}
	thread := Thread{Title: issue.Get("title").Str, State: issue.Get("state").Str, Opening: gitHubComment(issue)}
	comments := c.list(ctx, "comments", path("issues")+"/comments")
	if link.isChange || issue.Get("pull_request").Exists() {
		comments = append(comments, c.list(ctx, "reviews", path("pulls")+"/reviews")...)
		comments = append(comments, c.list(ctx, "comments on lines", path("pulls")+"/comments")...)
		thread.Diff = diffOf(c.list(ctx, "changes", path("pulls")+"/files"), "filename", "patch")
	}
	for _, comment := range comments {
		if comment.Get("body").Str != "" {
			thread.Comments = append(thread.Comments, gitHubComment(comment))
		}
	}
	return thread, nil
}

func gitHubComment(item gjson.Result) Comment {
	return Comment{
		Author: item.Get("user.login").Str, Text: item.Get("body").Str,
		Place: place(item.Get("path").Str, cmp.Or(item.Get("line").Int(), item.Get("original_line").Int())),
		time:  cmp.Or(item.Get("created_at").Str, item.Get("submitted_at").Str),
	}
}

func gitLab() *service {
	return &service{
		publicHost: "gitlab.com", hostVariables: []string{"GITLAB_HOST", "GITLAB_URI"}, client: "glab", logins: "glab-cli/config.yml",
		read:   readGitLab,
		api:    func(origin url.URL) string { return origin.String() + "/api/v4/" },
		tokens: func(string) []string { return []string{"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"} },
	}
}

func readGitLab(ctx context.Context, c *connection, link Link) (Thread, error) {
	kind := "issues"
	if link.isChange {
		kind = "merge_requests"
	}
	path := fmt.Sprintf("projects/%s/%s/%s", url.PathEscape(link.project), kind, link.number)
	issue, err := c.get(ctx, path)
	if err != nil {
		return Thread{}, err
	}
	thread := Thread{
		Title: issue.Get("title").Str, State: issue.Get("state").Str,
		Opening: Comment{Author: issue.Get("author.username").Str, Text: issue.Get("description").Str},
	}
	for _, note := range c.list(ctx, "comments", path+"/notes") {
		if !note.Get("system").Bool() {
			thread.Comments = append(thread.Comments, Comment{
				Author: note.Get("author.username").Str, Text: note.Get("body").Str, time: note.Get("created_at").Str,
				Place: place(note.Get("position.new_path").Str, note.Get("position.new_line").Int()),
			})
		}
	}
	if link.isChange {
		thread.Diff = diffOf(c.list(ctx, "changes", path+"/diffs"), "new_path", "diff")
	}
	return thread, nil
}

func place(path string, line int64) string {
	if line == 0 {
		return path
	}
	return fmt.Sprintf("%s:%d", path, line)
}

func diffOf(files []gjson.Result, nameKey, hunksKey string) string {
	var diff strings.Builder
	for _, file := range files {
		fmt.Fprintf(&diff, "+++ %s\n%s\n", file.Get(nameKey).Str, strings.TrimRight(file.Get(hunksKey).Str, "\n"))
	}
	return diff.String()
}
