// Package catalog knows models: their prices, their limits and the parameters
// that they take. A look-up searches a table and parses one line of it.
package catalog

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"sort"
	"strings"
)

//go:generate go run ./generate models.tsv

// FileName is that of the table which `twa models --update` keeps in the config folder.
const FileName = "models.tsv"

// header starts a table, and is followed by its date. A table has a line for
// each model: the id, a tab, and Info as JSON.
const header = "# twa models 1, "

//go:embed models.tsv
var builtIn string

// aliases are for models that have left the sources under these names, and that old runs still name.
var aliases = map[string]string{
	"anthropic/claude-sonnet-4-20250514": "anthropic/claude-sonnet-4-0",
	"anthropic/claude-opus-4-20250514":   "anthropic/claude-opus-4-0",
	"anthropic/claude-opus-4-1-20250805": "anthropic/claude-opus-4-1",
}

// Info is what is known of a model.
type Info struct {
	Price     *Price `json:"price"`               // nil if unknown, which is not the same as free
	Window    int    `json:"window,omitempty"`    // the longest prompt in tokens; 0 if unknown
	MaxOutput int    `json:"output,omitempty"`    // likewise
	Retires   string `json:"retires,omitempty"`   // the date, if the provider has named one
	TextOnly  bool   `json:"text_only,omitempty"` // it is known to take no images
	Traits    `json:"-"`
}

// Catalog is the built-in table, under any newer one. Its zero value is the built-in table alone.
type Catalog struct{ updated string }

// Load reads the table in dir. One that is missing, unreadable or older than the built-in one is passed over.
func Load(dir string) Catalog {
	if dir == "" {
		return Catalog{}
	}
	data, _ := os.ReadFile(filepath.Join(dir, FileName))
	if table := string(data); dateOf(table) >= dateOf(builtIn) {
		return Catalog{table}
	}
	return Catalog{}
}

// Date is the day on which the figures were taken.
func (c Catalog) Date() string { return cmp.Or(dateOf(c.updated), dateOf(builtIn)) }

func dateOf(table string) string {
	line, _, _ := strings.Cut(table, "\n")
	if date, ok := strings.CutPrefix(line, header); ok {
		return date
	}
	return ""
}

// Lookup describes the model that a provider knows by name. Only an exact id or
// a listed alias has a price. Behind a gateway, the name may be another provider's.
func (c Catalog) Lookup(provider, name string, gateway bool) Info {
	ids := []string{provider + "/" + name}
	if gateway {
		ids = append(ids, name, "openrouter/"+ids[0])
		for _, vendor := range []string{"anthropic", "openai", "gemini", "deepseek", "xai", "moonshot", "zai", "mistral", "openrouter"} {
			ids = append(ids, vendor+"/"+name)
		}
	}
	var info Info
	for _, id := range ids {
		id = cmp.Or(aliases[id], id)
		if info = cmp.Or(find(c.updated, id), find(builtIn, id)); info.Price != nil {
			break
		}
	}
	info.Traits = TraitsOf(name)
	if info.Claude && !info.ThinkingBudget {
		info.MaxOutput = cmp.Or(info.MaxOutput, 64000) // its protocol needs a limit, which thinking shares
	}
	return info
}

// Lookup uses the built-in table.
func Lookup(provider, name string, gateway bool) Info {
	return Catalog{}.Lookup(provider, name, gateway)
}

// All returns every model by its id, without traits.
func (c Catalog) All() map[string]Info {
	models := map[string]Info{}
	for line := range strings.Lines(builtIn + c.updated) {
		id, row, _ := strings.Cut(line, "\t")
		if info := parse(row); info.Price != nil {
			models[id] = info
		}
	}
	return models
}

// find bisects a table, whose lines are sorted.
func find(table, id string) Info {
	lineAfter := func(at int) string {
		_, rest, _ := strings.Cut(table[at:], "\n")
		line, _, _ := strings.Cut(rest, "\n")
		return line
	}
	at := sort.Search(len(table), func(at int) bool { return lineAfter(at) == "" || lineAfter(at) >= id+"\t" })
	if row, ok := strings.CutPrefix(lineAfter(at), id+"\t"); ok {
		return parse(row)
	}
	return Info{}
}

func parse(row string) (info Info) {
	if row == "" || json.Unmarshal([]byte(row), &info) != nil {
		return Info{}
	}
	return info
}
