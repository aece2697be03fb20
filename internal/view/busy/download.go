package busy

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/host/disk"
	"twa/internal/host/hub"
	"twa/internal/runlog/formats"
)

// ReactLlama names busy-agent's own data set, which is downloaded on request.
const ReactLlama = "react-llama"

const (
	hubRepository = "xz56/" + ReactLlama

	// The Hub keeps a Parquet copy of each public data set at this path.
	convertedFile = "refs%2Fconvert%2Fparquet/default/train/0000.parquet"
)

// Download returns the path of react-llama in the cache folder, and fetches it
// from a mirror ("" for the Hub itself) if it is not there.
func Download(ctx context.Context, mirror, cache string, notify func(string)) (string, error) {
	path := filepath.Join(cache, "datasets", ReactLlama+".parquet")
	if _, err := ReadDataset(path); err == nil {
		return path, nil
	}
	notify("downloading " + hubRepository + " to " + path)
	data, err := fetchTable(ctx, hub.Endpoint(mirror))
	if err == nil {
		err = store(path, data)
	}
	if err != nil {
		return "", fmt.Errorf("download %s: %w (%s can name a mirror)", ReactLlama, err, hub.MirrorVariable)
	}
	return path, nil
}

// fetchTable falls back on the repository's own table, since a mirror may lack the converted one.
func fetchTable(ctx context.Context, endpoint string) ([]byte, error) {
	files := endpoint + "/datasets/" + hubRepository + "/resolve/"
	data, err := hub.Get(ctx, files+convertedFile)
	if err == nil {
		return data, nil
	}
	listing, _ := hub.Get(ctx, endpoint+"/api/datasets/"+hubRepository) // the first error is the one to tell
	for _, name := range gjson.GetBytes(listing, "siblings.#.rfilename").Array() {
		if strings.HasSuffix(name.Str, ".parquet") {
			return hub.Get(ctx, files+"main/"+name.Str)
		}
	}
	return nil, err
}

// store puts data at path only if it is a sound data set, so that the cache never holds an error page.
func store(path string, data []byte) error {
	for _, err := range formats.DecodeTraces("what the server sent", bytes.NewReader(data)) {
		if err != nil {
			return err
		}
	}
	return disk.Put(path, disk.State{Exists: true, Mode: 0o644, Data: string(data)})
}
