package connect

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"unicode"

	"twa/internal/model/anthropic"
	"twa/internal/model/transport"
)

const howToStart = `no model is configured. Do one of these:
  export ANTHROPIC_API_KEY=...       or OPENAI_API_KEY, OPENROUTER_API_KEY, DEEPSEEK_API_KEY, GEMINI_API_KEY
  twa --model ollama/NAME "task"     a local Ollama; or local/FILE.gguf, with llama-server on PATH
  twa edit                           to save a key and a model
  twa demo                           to watch twa work without either`

// SetupError says that the settings lead to no model.
type SetupError string

func (e SetupError) Error() string { return string(e) }

func setupErrorf(format string, args ...any) error { return SetupError(fmt.Sprintf(format, args...)) }

// route is where the settings lead.
type route struct {
	id        string
	provider  provider
	name      string // the model, as the server spells it
	protocol  protocol
	base      *url.URL
	official  bool // base is the provider's usual host
	key       string
	keyHeader string
	authHint  string

	// The rest is for the clouds.
	sign          transport.Signer
	claude        *anthropic.Cloud
	responsesBase *url.URL // if it is not base
	wireName      string   // if it is not name
	surcharged    bool     // for a region
}

func resolve(o Options) (r route, err error) {
	o.APIKey, o.BaseURL = strings.TrimSpace(o.APIKey), strings.TrimSpace(o.BaseURL)
	if r.id = cmp.Or(strings.TrimSpace(o.Model), defaultModel(o)); r.id == "" {
		if o.BaseURL != "" {
			return r, SetupError("a base URL needs a model: add --model openai/NAME, or set AGENT_MODEL")
		}
		return r, NoKeyError{SetupError: howToStart}
	}
	if r.provider, r.name, err = split(r.id, o.BaseURL != ""); err != nil || r.provider.name == localProvider {
		return r, err
	}
	if locate := clouds()[r.provider.name]; locate != nil {
		err = locate(&r, o)
		return r, err
	}
	if err := r.chooseBase(o); err != nil {
		return r, err
	}
	r.protocol = r.provider.protocol
	if r.protocol == viaResponses {
		name, explicit := strings.CutPrefix(r.name, "responses/")
		if r.name = name; !explicit && !r.official {
			r.protocol = viaCompletions
		}
	}
	err = r.chooseKey(o)
	return r, err
}

func defaultModel(o Options) string {
	chosen, found := findProvider(func(p provider) bool {
		// Only the first variable counts: GOOGLE_API_KEY serves much besides Gemini.
		return p.defaultModel != "" && cmp.Or(o.first(p.keyVariables[:1]), o.first(p.tokenVariables)) != ""
	})
	if o.APIKey != "" {
		if chosen, found = issuerOf(o.APIKey); !found {
			chosen, found = providers[0], true
		}
	}
	if !found {
		return ""
	}
	return chosen.name + "/" + chosen.defaultModel
}

func split(id string, hasBase bool) (provider, string, error) {
	prefix, name, qualified := strings.Cut(id, "/")
	p, known := providerNamed(prefix)
	switch {
	case known && (name == "" || name == "responses/"):
		return p, "", setupErrorf("the model id %q names no model; write %s/NAME", id, prefix)
	case known:
		return p, name, nil
	case !qualified:
		if p, known = providerOfBareName(id); !known && hasBase {
			p, known = providerNamed("openai")
		}
		if known {
			return p, id, nil
		}
	}
	var names []string
	for _, p := range providers {
		names = append(names, p.name)
	}
	return p, "", setupErrorf("the model id %q starts with no known provider (%s). For any OpenAI-compatible server, use openai/%s with --base-url",
		id, strings.Join(names, ", "), id)
}

// SameService reports whether the address and key that the user gave for one
// model are meant for another too: they have one provider, or there is a base
// URL and neither runs on the user's machine, so that it must be a gateway's.
func SameService(id, other string, hasBase bool) bool {
	a, _, _ := split(id, hasBase) // opening the model reports a bad id
	b, _, _ := split(other, hasBase)
	return a.name == b.name || hasBase && !a.free && !b.free
}

func (r *route) chooseBase(o Options) (err error) {
	text := cmp.Or(o.BaseURL, o.first(r.provider.baseVariables), r.provider.base)
	if text == "" {
		return setupErrorf("%s needs the server's address: use --base-url, or set %s", r.id, r.provider.baseVariables[0])
	}
	r.base, err = url.Parse(text)
	if err != nil || r.base.Hostname() == "" || r.base.Scheme != "http" && r.base.Scheme != "https" {
		return SetupError("the base URL is not of the form http://HOST[:PORT][/PATH] or https://HOST[:PORT][/PATH]")
	}
	r.official = r.provider.runs(r.base)
	if sameServer(r.base, r.provider.base) && strings.Trim(r.base.Path, "/") == "" {
		r.base, err = url.Parse(r.provider.base)
	}
	return err
}

// chooseKey never sends a provider's key to a host that it was not meant for.
func (r *route) chooseKey(o Options) error {
	variable := r.provider.keyVariables[0]
	given, own := o.APIKey, o.first(r.provider.keyVariables)
	// Whoever has both means the token for a gateway, and the key for the provider itself.
	token := o.first(r.provider.tokenVariables)
	if token != "" && (own == "" || !r.official) {
		variable, own = r.provider.tokenVariables[0], token
	}

	issuer, recognised := issuerOf(given)
	foreign := recognised && r.official && issuer.name != r.provider.name
	if foreign {
		given = ""
	}
	if own != "" && !r.trusted(o) {
		own, r.authHint = "", fmt.Sprintf(" (%s is not sent to %s; set AGENT_API_KEY or use --api-key)", variable, transport.Display(r.base))
	}
	r.key = cmp.Or(given, own)
	if r.key != token {
		r.keyHeader = r.provider.keyHeader
	}
	switch {
	case strings.ContainsFunc(r.key, func(c rune) bool { return unicode.IsControl(c) || c > unicode.MaxASCII }):
		return SetupError("the API key holds a control or non-ASCII character; copy it again")
	case given != "":
		r.authHint = " (the key came from AGENT_API_KEY, --api-key or llm_params)"
	case own != "":
		r.authHint = fmt.Sprintf(" (the key came from %s)", variable)
	case !r.official || r.provider.keyless:
		r.authHint = cmp.Or(r.authHint, " (no key was sent; set AGENT_API_KEY or use --api-key)")
	case foreign:
		return setupErrorf("%s needs a key, and the one given is for %s: set %s", r.id, issuer.name, variable)
	default:
		return NoKeyError{SetupError(fmt.Sprintf("%s needs a key: set %s or AGENT_API_KEY, or run twa edit", r.id, variable)), variable}
	}
	return nil
}

// trusted reports whether the provider's own credentials may go to the base URL.
func (r *route) trusted(o Options) bool {
	hostless := r.provider.base == "" && r.provider.domains == nil
	return r.official || hostless || isLoopback(r.base) || sameServer(r.base, o.first(r.provider.baseVariables))
}

func sameServer(address *url.URL, other string) bool {
	parsed, err := url.Parse(other)
	return err == nil && parsed.Scheme == address.Scheme && strings.EqualFold(parsed.Host, address.Host)
}

func isLoopback(address *url.URL) bool {
	ip, err := netip.ParseAddr(address.Hostname())
	return address.Hostname() == "localhost" || err == nil && ip.IsLoopback()
}

// first returns the first of the variables that is set.
func (o Options) first(variables []string) (value string) {
	for _, name := range variables {
		value = cmp.Or(value, strings.TrimSpace(o.Getenv(name)))
	}
	return value
}
