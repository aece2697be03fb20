package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"twa/internal/host/disk"
	"twa/internal/model/transport"
)

const (
	credit = "# Generated from the figures of BerriAI/litellm and pydantic/genai-prices, both under the MIT licence. DO NOT EDIT.\n"

	largestSource = 64 << 20
	downloadLimit = 2 * time.Minute
)

// Sources are the public lists that a table is made from. litellm's leads, since
// its ids are twa's. The other adds OpenRouter, the newest models and announced changes.
func Sources() []string {
	return []string{
		"https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json",
		"https://raw.githubusercontent.com/pydantic/genai-prices/refs/heads/main/prices/new_data/v3/data.json",
	}
}

// Update makes a table from sources, each a URL or a file in the form of one of
// Sources, and writes it to path. After an error the old file stands.
func Update(ctx context.Context, path string, sources []string, today time.Time) (models int, err error) {
	rows := map[string]Info{}
	for _, source := range sources {
		found, err := readSource(ctx, source, today.UTC().Format(time.DateOnly))
		if err != nil {
			return 0, fmt.Errorf("reading prices from %s: %w", source, err)
		}
		merge(rows, found)
	}
	table := []byte(header + today.UTC().Format(time.DateOnly) + "\n" + credit)
	for _, id := range slices.Sorted(maps.Keys(rows)) {
		row, err := json.Marshal(rows[id])
		if err != nil {
			return 0, fmt.Errorf("the price of %s: %w", id, err)
		}
		table = fmt.Appendf(table, "%s\t%s\n", id, row)
	}
	return len(rows), disk.Replace(path, table, 0o644)
}

// merge adds the models that rows lacks, and any change to a price on which both agree.
func merge(rows, found map[string]Info) {
	for id, info := range found {
		known, ok := rows[id]
		switch {
		case !ok:
			rows[id] = info
		case known.Price.Input == info.Price.Input && known.Price.Output == info.Price.Output:
			known.Price.Next = info.Price.Next
		}
	}
}

func readSource(ctx context.Context, source, today string) (map[string]Info, error) {
	data, err := download(ctx, source)
	if err != nil {
		return nil, err
	}
	if !gjson.ValidBytes(data) {
		return nil, errors.New("it is not JSON")
	}
	var rows map[string]Info
	switch root := gjson.ParseBytes(data); {
	case root.IsArray():
		rows = readGenAIPrices(root, today)
	case root.Get("providers").IsArray():
		rows = readGenAIPrices(root.Get("providers"), today)
	default:
		rows = readLiteLLM(root)
	}
	plainID := regexp.MustCompile(`^[!-~]+$`)
	maps.DeleteFunc(rows, func(id string, info Info) bool {
		p := info.Price
		return !plainID.MatchString(id) || min(p.Input, p.CacheWrite, p.CacheRead, p.Output) < 0
	})
	if len(rows) == 0 {
		return nil, errors.New("it lists no model in the form of litellm or genai-prices")
	}
	return rows, nil
}

func download(ctx context.Context, source string) ([]byte, error) {
	if !strings.HasPrefix(source, "http://") && !strings.HasPrefix(source, "https://") {
		return disk.ReadInput(source, largestSource)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return nil, err
	}
	res, err := (&http.Client{Transport: transport.NewTransport(0), Timeout: downloadLimit}).Do(req)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which the caller names
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return nil, errors.New("HTTP " + res.Status)
	}
	return io.ReadAll(io.LimitReader(res.Body, largestSource))
}

// newRates fills in the cache rates of a model that lists none.
func newRates(input, write, read, output float64) Rates {
	if read == 0 {
		read = input
	}
	return Rates{tidy(input), tidy(max(write, input)), tidy(read), tidy(output)}
}

// factorsBetween is 1 where a rate is missing.
func factorsBetween(base Rates, input, output float64) Factors {
	ratio := func(to, from float64) float64 {
		if to <= 0 || from <= 0 {
			return 1
		}
		return tidy(to / from)
	}
	return Factors{ratio(input, base.Input), ratio(output, base.Output)}
}

// tidy removes the noise of floating point.
func tidy(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 7, 64), 64)
	return x
}
