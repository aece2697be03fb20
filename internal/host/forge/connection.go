package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	timeLimit = time.Minute
	pageSize  = 100
	maxPages  = 3
	maxAnswer = 32 << 20
)

// connection makes the requests for one link.
type connection struct {
	host   string
	client string // the path of gh or glab, until it fails
	api    string
	token  string
	advice string // on logging in

	withheld []string // empties the variables whose token is for another host

	gaps []string
}

func connect(link Link, getenv func(string) string) *connection {
	s, origin := link.service, link.origin
	if origin.Hostname() != "127.0.0.1" && origin.Hostname() != "localhost" { // the link must not have a token sent in the clear
		origin.Scheme = "https"
	}
	variables := s.tokens(origin.Host)
	c := &connection{host: origin.Host, api: s.api(origin), advice: fmt.Sprintf("run `%s auth login`, or set %s", s.client, variables[0])}
	c.client, _ = exec.LookPath(s.client)
	// GitLab has one variable for all hosts, which is meant for the user's own if they name one.
	if own := s.ownHost(getenv); origin.Host == own || origin.Host == s.publicHost && (own == "" || s.client == "gh") {
		c.token = cmp.Or(getenv(variables[0]), getenv(variables[1]))
	} else {
		c.withheld = []string{variables[0] + "=", variables[1] + "="}
	}
	return c
}

func (c *connection) get(ctx context.Context, path string) (gjson.Result, error) {
	var data []byte
	var clientErr, err error
	if c.client != "" {
		if data, clientErr = c.askClient(ctx, path); clientErr != nil {
			c.client = ""
		}
	}
	if c.client == "" {
		data, err = c.askService(ctx, path)
	}
	if err == nil && !gjson.ValidBytes(data) {
		err = errors.New("the answer is not JSON")
	}
	if err != nil {
		return gjson.Result{}, errors.Join(err, clientErr)
	}
	return gjson.ParseBytes(data), nil
}

// list returns what it can get, and notes the rest as a gap.
func (c *connection) list(ctx context.Context, what, path string) (items []gjson.Result) {
	for page := 1; page <= maxPages; page++ {
		answer, err := c.get(ctx, fmt.Sprintf("%s?per_page=%d&page=%d", path, pageSize, page))
		if err != nil {
			c.gaps = append(c.gaps, fmt.Sprintf("its %s: %v", what, err))
			return items
		}
		more := answer.Array()
		if items = append(items, more...); len(more) < pageSize {
			return items
		}
	}
	c.gaps = append(c.gaps, fmt.Sprintf("its %s beyond %d", what, len(items)))
	return items
}

func (c *connection) askClient(ctx context.Context, path string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, c.client, "api", "--hostname", c.host, path)
	cmd.Dir, cmd.WaitDelay = "/", time.Second // no repository has a say in it
	cmd.Env = append(cmd.Environ(), c.withheld...)
	data, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		said, _, _ := strings.Cut(strings.TrimSpace(string(failed.Stderr)), "\n")
		err = fmt.Errorf("%s: %s", c.client, cmp.Or(said, failed.Error()))
	}
	return data, err
}

func (c *connection) askService(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.api+path, nil)
	if err != nil {
		return nil, err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusTooManyRequests:
		return nil, fmt.Errorf("%s answered %s; if it needs a login, %s", c.host, response.Status, c.advice)
	}
	return nil, fmt.Errorf("%s answered %s", c.host, response.Status)
}
