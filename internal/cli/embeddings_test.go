package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/model/local"
	"twa/internal/model/modeltest"
)

// embedder stands in for an embedding model that knows one thing: a refund is to reimburse.
type embedder struct {
	url string

	mu    sync.Mutex
	texts []string
	keys  []string
}

func serveEmbeddings(t *testing.T) *embedder {
	e := &embedder{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || r.URL.Path != "/v1/embeddings" {
			t.Errorf("%s: %v", r.URL, err)
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		e.texts, e.keys = append(e.texts, request.Input...), append(e.keys, r.Header.Get("Authorization"))
		var items []string
		for i, text := range slices.Backward(request.Input) {
			items = append(items, fmt.Sprintf(`{"index":%d,"embedding":[1,%d]}`, i, strings.Count(text, "refund")+strings.Count(text, "reimburse")))
		}
		fmt.Fprintf(w, `{"data":[%s],"usage":{"prompt_tokens":1000}}`, strings.Join(items, ","))
	}))
	t.Cleanup(server.Close)
	e.url = server.URL
	return e
}

// taken returns the texts that have come since it was last called.
func (e *embedder) taken() (texts []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	texts, e.texts = e.texts, nil
	return texts
}

const refundTask = "I never got my refund"

// shopRepo is too large to be shown whole, and shares no word with refundTask.
func shopRepo(t *testing.T) string {
	files := map[string]string{}
	for _, name := range []string{"parse_url", "draw_chart", "reimburse_payment", "hash_password", "resize_image", "sort_rows", "open_socket", "zip_folder"} {
		files["shop/"+name+".py"] = fmt.Sprintf("def %s():\n%s", name, strings.Repeat("    step = 1\n", 200))
	}
	return testenv.Repo(t, files)
}

func embeddingUser(t *testing.T, settings string) (*clitest.User, *modeltest.Server) {
	server := modeltest.ServeFunc(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Seen.") })
	user := clitest.NewUser(t, server.Env(modeltest.Completions)...)
	testenv.Write(t, user.Config("config.yaml"), "embeddings: "+settings)
	return user, server
}

func TestEmbeddingsAdviseTheBriefAndAreCached(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-hunter2-hunter2"
	e, dir := serveEmbeddings(t), shopRepo(t)
	user, server := embeddingUser(t, "{model: openai/e, base_url: "+e.url+"}")
	testenv.Write(t, user.Config(".env"), "DEPLOY_TOKEN="+secret)
	testenv.Write(t, user.Config("pricing.yaml"), "e: {input: 1000, output: 0}\n"+string(modeltest.Completions)+": {input: 0, output: 0}")

	user.Run(dir, refundTask+" "+secret, "--max-steps", "1").Expect(0, "$1.00")
	if brief := server.Requests()[0].Last(); !strings.Contains(brief, "reimburse_payment") {
		t.Errorf("the brief is:\n%s", brief)
	}
	if texts := e.taken(); len(texts) != 9 || strings.Contains(texts[0], secret) || e.keys[0] != "" {
		t.Errorf("sent %q with the key %q", texts, e.keys)
	}

	testenv.Write(t, filepath.Join(dir, "shop/sort_rows.py"), "def sort_columns(): pass\n")
	user.Run(dir, refundTask).Expect(0)
	if texts := e.taken(); !slices.Equal(texts, []string{refundTask, "shop/sort_rows.py sort columns,"}) {
		t.Errorf("the second run sent %q", texts)
	}
}

func TestARunGoesOnWithoutEmbeddings(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]string{
		`{"error":{"message":"no such model"}}`: "no such model",
		`{"data":[{"embedding":[1]}]}`:          "no vector for text 2",
		`<html>`:                                "is this an embedding model?",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) }))
		t.Cleanup(server.Close)
		user, _ := embeddingUser(t, "{model: openai/e, base_url: "+server.URL+"}")
		user.Run(shopRepo(t), refundTask).Expect(0, "Ranking without embeddings", want)
	}
}

func TestFaultyEmbeddingSettings(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"{base_url: http://127.0.0.1/}":          `need a "model"`,
		"{model: openai/e, max_input_tokens: x}": "max_input_tokens",
		"{model: openai/e, url: x}":              "url",
		"local/e.gguf":                           "llama-server --embeddings",
	} {
		user, _ := embeddingUser(t, settings)
		user.Run(t.TempDir(), refundTask).Expect(2, want)
	}
}

func TestEmbeddingsFromARealLlamaServer(t *testing.T) {
	path := os.Getenv("TWA_TEST_EMBEDDING_GGUF")
	if path == "" {
		testenv.Skip(t, "needs a model file in TWA_TEST_EMBEDDING_GGUF (.ci/local-model makes one)")
	}
	testenv.Program(t, "llama-server")
	t.Setenv("LLAMA_ARG_THREADS", "1") // its threads spin, which on a busy machine is far slower
	t.Setenv("LLAMA_ARG_EMBEDDINGS", "1")
	llama, err := local.Start(t.Context(), path, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer llama.Close()
	user, server := embeddingUser(t, fmt.Sprintf("{model: openai/minilm, base_url: %s, api_key: %s}", llama.URL, llama.Key))
	dir := shopRepo(t)
	user.Run(dir, refundTask).Expect(0)
	if brief := server.Requests()[0].Last(); !strings.Contains(brief, "reimburse_payment") {
		t.Errorf("the brief is:\n%s", brief)
	}

	// Each of these bytes is a token, which is more than the model takes.
	if out := user.Run(dir, refundTask+strings.Repeat("[],", 900)).Expect(0); strings.Contains(out.Stdout+out.Stderr, "without embeddings") {
		t.Errorf("a dense task was refused:\n%s%s", out.Stdout, out.Stderr)
	}
}
