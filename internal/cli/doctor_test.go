package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/cli/exit"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

const doctorKey = "key-0123456789abcdef"

// listing serves a list of models. Any model call fails the test.
func listing(t *testing.T, reply modeltest.Reply) *modeltest.Server {
	server := modeltest.Serve(t)
	server.ListModels(func(*http.Request) modeltest.Reply { return reply })
	return server
}

func oneModel(id string) modeltest.Reply {
	return modeltest.Reply{Raw: `{"data":[{"id":"` + id + `"}]}`}
}

func TestDoctorSpendsNothingUnasked(t *testing.T) {
	t.Parallel()
	for protocol, want := range map[modeltest.Protocol]struct{ id, header string }{
		modeltest.Anthropic:   {"claude-sonnet-4-6-20260217", "X-Api-Key"},
		modeltest.Responses:   {"gpt-5.4", "Authorization"},
		modeltest.Completions: {"gpt-4.1:latest", "Authorization"},
	} {
		server := modeltest.Serve(t)
		server.ListModels(func(r *http.Request) modeltest.Reply {
			if !strings.HasSuffix(r.Header.Get(want.header), "test") {
				return modeltest.Reply{Status: http.StatusUnauthorized}
			}
			return oneModel(want.id)
		})
		user := clitest.NewUser(t, server.Env(protocol)...)
		user.Run(t.TempDir(), "doctor").Expect(exit.Done, string(protocol)+" at "+server.URL, "the server lists the model", "0 faults")
		if logs := user.Logs(); len(logs) > 0 {
			t.Errorf("%s: a run was logged: %v", protocol, logs)
		}
	}
}

func TestDoctorJudgesTheServersAnswer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reply modeltest.Reply
		code  int
		want  string
	}{
		"other models": {oneModel("gpt-4.1-mini"), exit.Done, "does not list gpt-4.1 among its 1 model, such as gpt-4.1-mini"},
		"a bare list":  {modeltest.Reply{Raw: `[{"id":"gpt-4.1"}]`}, exit.Done, "the server lists the model"},
		"a web page":   {modeltest.Reply{Raw: "<html></html>"}, exit.Done, "lists no models"},
		"no list":      {modeltest.Reply{Status: http.StatusNotFound}, exit.Done, "gives no list of models"},
		"a bad key":    {modeltest.Reply{Status: http.StatusUnauthorized, Error: "no such key"}, exit.Error, "the key came from AGENT_API_KEY"},
		"a redirect":   {modeltest.Reply{Status: http.StatusFound, Headers: map[string]string{"Location": "/login"}}, exit.Error, "redirected to /login"},
	} {
		t.Run(name, func(t *testing.T) {
			clitest.NewUser(t, listing(t, c.reply).Env(modeltest.Completions)...).Run(t.TempDir(), "doctor").Expect(c.code, c.want)
		})
	}
}

func TestDoctorCallsOnceWhenAskedAndShowsTheBill(t *testing.T) {
	t.Parallel()
	server := modeltest.Serve(t,
		modeltest.Reply{Text: "Yes", Usage: &model.Usage{Fresh: 1000, Output: 100}},
		modeltest.Reply{Status: http.StatusServiceUnavailable, Error: "overloaded"})
	user, dir := clitest.NewUser(t, server.Env(modeltest.Anthropic)...), t.TempDir()

	user.Run(dir, "doctor", "--call").Expect(exit.Done, "the model answered: 1 call, 1,000 tokens in and 100 out, $0.0045")
	if log := testenv.Read(t, user.Logs()[0]); !strings.Contains(log, `"purpose":"ping"`) {
		t.Errorf("the call is not in the log:\n%s", log)
	}
	user.Run(dir, "--continue").Expect(exit.Usage)
	user.Run(dir, "doctor", "--call").Expect(exit.Error, "overloaded", "1 fault")
}

func TestDoctorNeverPrintsAKey(t *testing.T) {
	t.Parallel()
	for _, key := range []string{doctorKey, "hunter2"} {
		refusal := modeltest.Reply{Status: http.StatusUnauthorized, Error: "Incorrect key: " + key + "."}
		server := modeltest.ServeFunc(t, func(modeltest.Request) modeltest.Reply { return refusal })
		server.ListModels(func(*http.Request) modeltest.Reply { return refusal })
		url := strings.Replace(server.URL, "//", "//me:"+key+"@", 1) + "?key=" + key
		for _, c := range []struct{ file, text, flag, want string }{
			{".env", "AGENT_API_KEY=" + key, "--call=false", "Incorrect key"},
			{".env", "AGENT_API_KEY=" + key, "--call", "Incorrect key"},
			{".env", "AGENT_API_KEY='" + key, "--call=false", ".env:1"},
			{".env", key, "--call=false", ".env:1"},
			{"config.yaml", "llm_params: {api_key: " + key, "--call=false", "config.yaml:1"},
			{"config.yaml", "llm_params: {api_key: [" + key + "]}", "--call=false", "config.yaml:1"},
		} {
			user := clitest.NewUser(t, "AGENT_MODEL=openai/gpt-4.1", "AGENT_BASE_URL="+url)
			testenv.Write(t, user.Config(c.file), c.text+"\n")
			if p := user.Run(t.TempDir(), "doctor", c.flag).Expect(exit.Error, c.want); strings.Contains(p.Stdout+p.Stderr, key) {
				t.Errorf("with %q in %s, the key is shown:\n%s%s", c.text, c.file, p.Stdout, p.Stderr)
			}
		}
	}
}

func TestDoctorFindsFaultsAndSaysHowToMendThem(t *testing.T) {
	t.Parallel()
	stopped := httptest.NewServer(nil)
	stopped.Close()
	for name, c := range map[string]struct {
		file, text string
		args, want []string
	}{
		"a misspelt key":    {file: "config.yaml", text: "efort: low", want: []string{"config.yaml:1", "effort", "until the config loads", "/git"}},
		"the chat's agent":  {file: "agent_config_user.yaml", text: "agent: {tools: [bsh]}", want: []string{"chat config", "bsh", "twa edit config"}},
		"a missing plan":    {file: "config.yaml", text: "strategy: team\nplan: gone.yaml", want: []string{"gone.yaml"}},
		"a dead MCP server": {file: "config.yaml", text: "mcpServers: {db: {command: no-such-program}}", want: []string{"db: ", "disabled: true"}},
		"a stopped server":  {args: []string{"--base-url", stopped.URL}, want: []string{"is the server running", "AGENT_BASE_URL"}},
		"a missing model":   {args: []string{"--model", "local/gone.gguf"}, want: []string{"no model file gone.gguf"}},
		"a missing folder":  {args: []string{"--allow-write", "gone"}, want: []string{"sandbox.allow_write: ", "gone", "create each folder"}},
		"a missing key":     {file: "config.yaml", text: "sandbox: {allow_read: gone}", want: []string{"sandbox.allow_read: ", "gone"}},
	} {
		t.Run(name, func(t *testing.T) {
			user := clitest.NewUser(t, listing(t, oneModel("gpt-4.1")).Env(modeltest.Completions)...)
			if c.file != "" {
				testenv.Write(t, user.Config(c.file), c.text+"\n")
			}
			user.Run(t.TempDir(), append([]string{"doctor"}, c.args...)...).Expect(exit.Error, append(c.want, "1 fault,")...)
		})
	}
	clitest.NewUser(t).Run(t.TempDir(), "doctor").Expect(exit.Error, "no model is configured", "export ANTHROPIC_API_KEY")
}

func TestDoctorOnlyWarnsOfWhatRunsSurvive(t *testing.T) {
	t.Parallel()
	server := listing(t, oneModel("mine"))
	user := clitest.NewUser(t, "AGENT_MODEL=openai/mine", "AGENT_BASE_URL="+server.URL, pathWith(t, "sh"))
	testenv.Write(t, user.Config(".env"), "AGENT_API_KEY="+doctorKey+"\n")
	for path, mode := range map[string]os.FileMode{user.Config(""): 0o755, user.Config(".env"): 0o644} {
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
	}
	dir := testenv.Dir(t, map[string]string{".twa.yaml": "effort: low\n"})
	user.Run(dir, "doctor", "--sandbox", "off").Expect(exit.Done,
		"twa trust", "chmod 600 "+user.Config(".env"), "pricing.yaml", "it is off", "no git on PATH", "install bash", "install gopls", "0 faults, 6 warnings")
}

func TestDoctorDoesNotLoadALocalModelUnasked(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{"m.gguf": "", "llama-server": "#!/bin/sh\nexit 1\n"})
	user := clitest.NewUser(t, "AGENT_MODEL=local/m.gguf", pathWith(t, "sh")+":"+dir)
	user.Run(dir, "doctor").Expect(exit.Error, "needs llama-server on PATH")
	if err := os.Chmod(filepath.Join(dir, "llama-server"), 0o755); err != nil {
		t.Fatal(err)
	}
	user.Run(dir, "doctor").Expect(exit.Done, "local/m.gguf was not loaded")
}
