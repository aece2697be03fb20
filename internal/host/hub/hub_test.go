package hub

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestADownloadThatStallsIsGivenUp(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/midway" {
			_, _ = io.WriteString(w, "PAR1")
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	}))
	defer server.Close()
	for _, path := range []string{"/at-once", "/midway"} {
		if _, err := get(t.Context(), server.URL+path, 50*time.Millisecond); err == nil || !strings.Contains(err.Error(), "sent nothing for 50ms") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAFileOverTheLimitIsRefusedUnread(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "268435457")
	}))
	defer server.Close()
	if _, err := Get(t.Context(), server.URL); err == nil || !strings.Contains(err.Error(), "over 256 MiB") {
		t.Error(err)
	}
}
