// Package connect turns a litellm-style model id and the user's keys into a
// client of the right protocol.
package connect

import (
	"cmp"
	"context"
	"net/url"

	"twa/internal/model"
	"twa/internal/model/anthropic"
	"twa/internal/model/catalog"
	"twa/internal/model/cloud"
	"twa/internal/model/completions"
	"twa/internal/model/local"
	"twa/internal/model/responses"
	"twa/internal/model/transport"
)

// Options are the user's settings. Only Getenv is required.
type Options struct {
	Model   string
	APIKey  string
	BaseURL string
	Getenv  func(name string) string

	Catalog catalog.Catalog
	Prices  map[string]catalog.UserPrice // by model id
	Price   *catalog.UserPrice           // of this model; beats Prices
	Window  int                          // beats the catalogue

	Limits    transport.Limits
	Headers   map[string]string
	Body      map[string]any
	NoCaching bool

	// HalfPrice sends every request in the provider's slower tier. Batches are queued in BatchFolder.
	HalfPrice   bool
	BatchFolder string

	// Notify is told what twa is waiting for. Any goroutine may call it.
	Notify func(text string)
}

// Endpoint is a model that is ready to be asked.
type Endpoint struct {
	ID      string // as given, or the default that was chosen
	BaseURL string // without secrets; empty for the provider's own, and for a local/ model
	Info    catalog.Info

	// CheapModel is the id of the provider's cheap model, or "" if it has none that costs less than this one.
	CheapModel string

	// Tier is the one that requests ask for.
	Tier model.Tier

	// NoTools says that the server is known to ignore tools.
	NoTools bool

	// Client makes one attempt per request. It estimates usage that the server leaves out.
	Client model.Client

	// Server is where Client sends its requests. It holds the key.
	Server *transport.Server

	// Models lists what the server offers, at no cost.
	Models func(context.Context) ([]string, error)

	close func()
}

// Open resolves the settings, or returns a SetupError. It sends nothing, but
// for a local/ model it starts the server, which Close stops.
func Open(ctx context.Context, o Options) (*Endpoint, error) {
	r, err := resolve(o)
	if err != nil {
		return nil, err
	}
	e := &Endpoint{ID: r.id, Info: describe(r, o)}
	e.CheapModel = cheapModel(r, o, e.Info.Price)
	if o.HalfPrice {
		if e.Tier, err = r.halfPriceTier(&o); err != nil {
			return nil, err
		}
	}
	origin := r.id
	if r.provider.name == localProvider {
		if err := e.startLocal(ctx, &r, o); err != nil {
			return nil, err
		}
	} else if !r.official {
		e.BaseURL = transport.Display(r.base)
		origin += "@" + r.base.Hostname() // without the port, which a server on loopback may change
	}
	e.Server = r.server(o, origin, e.Info)
	switch r.protocol {
	case viaAnthropic:
		client := anthropic.Client{Server: e.Server, Info: e.Info, Cloud: r.claude}
		e.Client, e.Models = client, client.Models
	case viaResponses:
		e.Client, e.Models = responses.Client{Server: e.Server, Info: e.Info}, e.Server.OpenAIModels("/responses")
	case viaCompletions:
		r.base = cmp.Or(r.responsesBase, r.base)
		e.Client = &chatOrResponses{
			chat:      completions.Client{Server: e.Server, Info: e.Info},
			responses: responses.Client{Server: r.server(o, origin+"/responses", e.Info), Info: e.Info},
		}
		e.Models = e.Server.OpenAIModels("/chat/completions")
	}
	switch e.Tier {
	case model.Batch:
		client := anthropic.Client{Server: e.Server, Info: e.Info}
		batches := &anthropic.BatchClient{Client: client, Folder: o.BatchFolder, Gather: gatherTime}
		e.Client, e.close = batches, batches.Close
	case model.Flex:
		e.Client = &flexOnly{client: e.Client, server: e.Server}
	}
	return e, nil
}

func (r route) server(o Options, origin string, info catalog.Info) *transport.Server {
	server := &transport.Server{
		BaseURL: r.base, Model: cmp.Or(r.wireName, r.name), Origin: origin,
		MaxOutput: info.MaxOutput, TextOnly: info.TextOnly, Dialect: r.host().dialect,
		Key: r.key, KeyHeader: r.keyHeader, Sign: r.sign, AuthHint: r.authHint,
		Headers: o.Headers, Body: o.Body, NoCaching: o.NoCaching, Limits: o.Limits, Waiting: o.Notify,
	}
	// A gateway may drop the flex tier without a word, so there the reply has to name it. Gemini's need not.
	if host := r.host(); o.HalfPrice && (host.halfPrice == model.Batch || host.runs(r.base) || host.name == "gemini") {
		server.Tier = host.halfPrice
	}
	if r.claude != nil && r.provider.name == bedrock {
		server.Frames = cloud.BedrockEvents
	}
	if r.keyHeader != "" && !r.official {
		server.AuthHint += "; a gateway that wants a bearer token takes " + r.provider.tokenVariables[0] + " in place of a key"
	}
	return server
}

// host is the provider that will answer: openai/NAME with DeepSeek's address is DeepSeek.
func (r route) host() provider {
	if r.base != nil {
		if p, ok := providerAt(r.base); ok {
			return p
		}
	}
	return r.provider
}

// Close stops whatever Open started.
func (e *Endpoint) Close() {
	if e.close != nil {
		e.close()
	}
}

func (e *Endpoint) startLocal(ctx context.Context, r *route, o Options) error {
	if o.Notify != nil {
		o.Notify("Loading " + r.name + " in llama-server")
	}
	server, err := local.Start(ctx, r.name, o.Window)
	if err != nil {
		return err
	}
	e.Info.Window = cmp.Or(server.Window, e.Info.Window)
	e.NoTools, e.close, r.key = server.NoTools, server.Close, server.Key
	r.base, err = url.Parse(server.URL)
	return err
}
