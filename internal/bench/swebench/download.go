package swebench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"twa/internal/workspace/disk"
)

// DefaultHub is where the official data sets are published.
const DefaultHub = "https://huggingface.co"

// Fetch returns the path of a data set. That is name itself, unless it is
// "verified" or "lite" and no such file exists: those are downloaded once from hub.
func Fetch(ctx context.Context, name, hub, cache string) (string, error) {
	dataset := map[string]string{"verified": "SWE-bench_Verified", "lite": "SWE-bench_Lite"}[strings.ToLower(name)]
	if info, err := os.Stat(name); dataset == "" || err == nil && !info.IsDir() {
		return name, nil
	}
	path := filepath.Join(cache, "datasets", dataset+".parquet")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	url := strings.TrimRight(hub, "/") + "/datasets/SWE-bench/" + dataset + "/resolve/main/data/test-00000-of-00001.parquet"
	data, err := download(ctx, url)
	if err != nil {
		return "", fmt.Errorf("download %s: %w", url, err)
	}
	return path, disk.Put(path, disk.State{Exists: true, Mode: 0o644, Data: string(data)})
}

func download(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the URL
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	data, err := io.ReadAll(response.Body)
	if err == nil && (!bytes.HasPrefix(data, []byte(parquetMark)) || !bytes.HasSuffix(data, []byte(parquetMark))) {
		err = errors.New("the answer is not a whole Parquet file")
	}
	return data, err
}
