// Package catalog knows models: their prices, their limits and the parameters
// that they take. A look-up searches an embedded table and parses one line of it.
package catalog

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"
)

//go:generate go run ./generate catwalk.tsv

var (
	//go:embed corrections.tsv
	corrections string
	//go:embed catwalk.tsv
	catwalk string
)

// Info is what is known of a model.
type Info struct {
	Price     *Price // nil if unknown, which is not the same as free
	Window    int    // tokens; 0 if unknown
	MaxOutput int    // likewise
	Traits
}

// Lookup describes the model that a provider knows by name. Only an exact id or
// a listed alias has a price. Behind a gateway, the name may be another provider's.
func Lookup(provider, name string, gateway bool) Info {
	ids := []string{provider + "/" + name}
	if gateway {
		ids = append(ids, name, "openrouter/"+ids[0])
		for _, vendor := range []string{"anthropic", "openai", "gemini", "deepseek", "openrouter"} {
			ids = append(ids, vendor+"/"+name)
		}
	}
	var info Info
	for _, id := range ids {
		if row := find(id); row != "" {
			info, _ = parse(row) // a test parses every row
			break
		}
	}
	info.Traits = traitsOf(name)
	return info
}

// find returns the row of an id, without the id.
func find(id string) string {
	row := cmp.Or(findIn(corrections, id), findIn(catwalk, id))
	if target, isAlias := strings.CutPrefix(row, "="); isAlias {
		return find(target)
	}
	return row
}

func findIn(table, id string) string {
	_, rest, _ := strings.Cut(table, "\n"+id+"\t")
	row, _, _ := strings.Cut(rest, "\n")
	return row
}

func parse(row string) (Info, error) {
	price := &Price{}
	info := Info{Price: price}
	columns := []any{
		&price.Input, &price.CacheWrite, &price.CacheRead, &price.Output, &info.Window, &info.MaxOutput,
		&price.Long.Above, &price.Long.Input, &price.Long.Output,
	}
	if strings.Count(row, "\t") < len(columns)-1 {
		columns = columns[:6]
	}
	if _, err := fmt.Sscan(row, columns...); err != nil {
		return Info{}, err
	}
	return info, nil
}
