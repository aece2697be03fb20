package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"twa/internal/config"
	"twa/internal/model"
	"twa/internal/model/connect"
	"twa/internal/model/local"
	"twa/internal/model/transport"
	"twa/internal/run"
	"twa/internal/view/term"
)

const tryACall = "`twa doctor --call` asks the model for one word, and shows the cost"

func (e *examination) checkModel(ctx context.Context, topic string, settings config.Settings) {
	// Opening a local model loads it, and may first download gigabytes.
	if name, isLocal := strings.CutPrefix(settings.Model, "local/"); isLocal && !e.Call {
		if _, _, err := local.Command(name); err != nil {
			e.report(Fault, topic, err.Error(), "")
		} else {
			e.report(Note, topic, settings.Model+" was not loaded", tryACall)
		}
		return
	}
	endpoint, err := run.Connect(ctx, settings, e.waiting)
	if err != nil {
		e.report(Fault, topic, err.Error(), "")
		return
	}
	defer endpoint.Close()
	e.report(OK, topic, endpoint.ID+" at "+transport.Display(endpoint.Server.BaseURL), "")
	if endpoint.Info.Price == nil {
		e.report(Warning, topic, "its price is unknown, so twa can show and limit the cost only if the server reports charges",
			"add it to pricing.yaml in the config folder")
	}

	check := e.list
	if e.Call {
		check = e.call
	}
	if level, text, mend := check(ctx, settings, endpoint); ctx.Err() == nil {
		e.report(level, "connection", withoutKey(text, endpoint.Server), mend)
	}
}

// list asks for the server's models, which is free.
func (e *examination) list(ctx context.Context, _ config.Settings, endpoint *connect.Endpoint) (level Level, text, mend string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ids, err := endpoint.Models(ctx)
	if err != nil {
		return judgeListing(err)
	}
	name := endpoint.Server.Model
	switch {
	case len(ids) == 0:
		return Warning, "the server answers, but lists no models", "check the base URL; " + tryACall
	case !slices.ContainsFunc(ids, func(id string) bool { return names(id, name) }):
		const most = 5
		return Warning, fmt.Sprintf("the server does not list %s among its %s, such as %s",
			name, term.Plural(len(ids), "model"), strings.Join(ids[:min(len(ids), most)], ", ")), "check the name; " + tryACall
	}
	return OK, "the server lists the model; nothing was spent, and only --call proves the key and its credit", ""
}

func judgeListing(err error) (level Level, text, mend string) {
	status := 0
	if failure, ok := errors.AsType[*model.Error](err); ok {
		status = failure.Status
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Fault, fmt.Sprint("the server did not answer within ", patience), "check the base URL, and HTTPS_PROXY if you need a proxy"
	case status == http.StatusUnauthorized:
		return Fault, err.Error(), "put a valid key there; `twa edit` opens .env"
	case status < http.StatusBadRequest:
		return Fault, err.Error(), "check --base-url or AGENT_BASE_URL, and HTTPS_PROXY if you need a proxy"
	}
	// Gateways often have no list, and a key may be good for calls alone.
	return Warning, "the server answers, but gives no list of models: " + err.Error(), tryACall
}

// names allows for Gemini's models/NAME, Ollama's NAME:latest and Anthropic's NAME-DATE.
func names(id, name string) bool {
	return regexp.MustCompile(`^(models/)?` + regexp.QuoteMeta(name) + `(:latest|-\d{8})?$`).MatchString(id)
}

// call pays for one answer.
func (e *examination) call(ctx context.Context, settings config.Settings, endpoint *connect.Endpoint) (level Level, text, mend string) {
	e.waiting("Asking " + endpoint.ID + " for one word")
	result, err := run.Ping(ctx, run.Options{Settings: settings, Dir: e.Dir, Endpoint: endpoint})
	if result.Log == "" {
		return Fault, err.Error(), ""
	}
	bill := term.Spent(result.Summary) + "\nLog: " + result.Log
	if !result.Accepted || err != nil {
		return Fault, cmp.Or(result.End.Reason, fmt.Sprint(err)) + "\n" + bill,
			"check the model's name, the base URL and the key; `twa edit` opens .env"
	}
	return OK, "the model answered: " + bill, ""
}

// withoutKey hides a key that a server has echoed, even one too short to be masked
// elsewhere. A stand-in such as "ollama" is spared where it is part of a path or a name.
func withoutKey(text string, server *transport.Server) string {
	if server.Key == "" {
		return text
	}
	return regexp.MustCompile(`(^|[^\w/.-])`+regexp.QuoteMeta(server.Key)+`($|[^\w/-])`).ReplaceAllString(text, "$1[key]$2")
}
