package swebench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"twa/internal/host/disk"
	"twa/internal/host/hub"
)

// Fetch returns the path of a data set. That is name itself, unless it is
// "verified" or "lite" and no such file exists: those are downloaded once,
// from a mirror or, if that is empty, from the Hub.
func Fetch(ctx context.Context, name, mirror, cache string) (string, error) {
	dataset := map[string]string{"verified": "SWE-bench_Verified", "lite": "SWE-bench_Lite"}[strings.ToLower(name)]
	if info, err := os.Stat(name); dataset == "" || err == nil && !info.IsDir() {
		return name, nil
	}
	path := filepath.Join(cache, "datasets", dataset+".parquet")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	url := hub.Endpoint(mirror) + "/datasets/SWE-bench/" + dataset + "/resolve/main/data/test-00000-of-00001.parquet"
	data, err := hub.Get(ctx, url)
	if err == nil && (!bytes.HasPrefix(data, []byte(parquetMark)) || !bytes.HasSuffix(data, []byte(parquetMark))) {
		err = errors.New("the answer is not a whole Parquet file")
	}
	if err != nil {
		return "", fmt.Errorf("download %s: %w; give --instances a copy of the file, or name a mirror in %s", url,
			cmp.Or(errors.Unwrap(err), err), hub.MirrorVariable)
	}
	return path, disk.Put(path, disk.State{Exists: true, Mode: 0o644, Data: string(data)})
}
