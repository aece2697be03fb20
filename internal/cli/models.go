package cli

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"twa/internal/config"
	"twa/internal/model"
	"twa/internal/model/catalog"
	"twa/internal/model/connect"
	"twa/internal/run"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

type modelsFlags struct {
	update, asJSON bool
	from           []string
}

func modelsCommand() *cobra.Command {
	var flags modelsFlags
	cmd := &cobra.Command{
		Use:     "models [WORD...]",
		Short:   "List the prices and windows of models",
		Long:    "List the models whose ids hold every WORD, with prices in dollars per million tokens. Those known to be retired are left out.",
		Example: "  twa models anthropic/\n  twa models gpt sol --json\n  twa models --update",
		RunE:    flags.run,
	}
	cmd.Flags().BoolVar(&flags.update, "update", false, "download today's prices, and use them from now on")
	cmd.Flags().StringArrayVar(&flags.from, "from", nil, "update from this copy of litellm's or genai-prices' list: a `URL` or a file (repeatable)")
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print a line of JSON for each")
	return cmd
}

// listedModel is a line of `twa models --json`. Scripts depend on the names.
type listedModel struct {
	ID         string   `json:"id"`
	Input      float64  `json:"input"`
	CacheWrite float64  `json:"cache_write"`
	CacheRead  float64  `json:"cache_read"`
	Output     float64  `json:"output"`
	Window     int      `json:"window,omitempty"`
	Notes      []string `json:"notes,omitempty"`
	Date       string   `json:"date"`
}

func (f *modelsFlags) run(cmd *cobra.Command, words []string) error {
	settings, err := loadSettings(config.OneShot, config.Flags{}, ".")
	switch {
	case err != nil:
		return err
	case len(f.from) > 0 && !f.update:
		return usageErrorf("--from is for --update")
	case f.update:
		count, err := updateModels(cmd.Context(), settings, f.from)
		if err != nil {
			return fmt.Errorf("%w; the prices are as they were", err)
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Updated the prices of %s.\n", term.Plural(count, "model"))
		if len(words) == 0 && !f.asJSON {
			return nil
		}
	}
	listed := listModels(settings, words)
	switch {
	case len(listed) == 0:
		return fmt.Errorf("no current model matches %q; twa models --update gets the newest", strings.Join(words, " "))
	case f.asJSON:
		return printJSONLines(cmd.OutOrStdout(), listed)
	}
	rows := [][]string{{"MODEL", "INPUT", "WRITE", "READ", "OUTPUT", "WINDOW", "NOTES"}}
	for _, m := range listed {
		row, window := []string{plain.Visible(m.ID)}, "?"
		for _, rate := range []float64{m.Input, m.CacheWrite, m.CacheRead, m.Output} {
			row = append(row, fmt.Sprintf("%.4g", rate))
		}
		if m.Window > 0 {
			window = term.Count(m.Window)
		}
		rows = append(rows, append(row, window, plain.Visible(strings.Join(m.Notes, "; "))))
	}
	printList(cmd.OutOrStdout(), rows)
	fmt.Fprintf(cmd.OutOrStdout(), "\nDollars per million tokens, as of %s. WRITE and READ are for the cache.\n", listed[0].Date)
	return nil
}

func updateModels(ctx context.Context, settings config.Settings, sources []string) (count int, err error) {
	if settings.Folders.Config == "" {
		return 0, config.ErrNoHome
	}
	if len(sources) == 0 {
		sources = catalog.Sources()
	}
	run.ExportNetworkVariables(settings.Getenv)
	return catalog.Update(ctx, filepath.Join(settings.Folders.Config, catalog.FileName), sources, time.Now())
}

func listModels(settings config.Settings, words []string) (listed []listedModel) {
	table, own, now := catalog.Load(settings.Folders.Config), run.UserPrices(settings), time.Now()
	models := table.All()
	for id := range own {
		known := models[id]
		models[id] = known // it is listed even if the table lacks it
	}
	defaults := map[string]bool{}
	for _, p := range connect.Providers() {
		defaults[p.Name+"/"+p.DefaultModel] = true
	}
	for _, id := range slices.Sorted(maps.Keys(models)) {
		info := models[id]
		unwanted := slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(id), strings.ToLower(word)) })
		if unwanted || info.Retires != "" && info.Retires <= now.Format(time.DateOnly) {
			continue
		}
		var notes []string
		if defaults[id] {
			notes = append(notes, "default")
		}
		if price, ok := catalog.FindUserPrice(own, id); ok {
			info.Price, notes = price.Over(info.Price), append(notes, "from pricing.yaml")
		}
		p := info.Price.On(now)
		notes = append(notes, priceNotes(*p, info.Retires)...)
		listed = append(listed, listedModel{id, p.Input, p.CacheWrite, p.CacheRead, p.Output, info.Window, notes, table.Date()})
	}
	return listed
}

func priceNotes(p catalog.Price, retires string) (notes []string) {
	note := func(applies bool, when string, f catalog.Factors) {
		if applies {
			notes = append(notes, fmt.Sprintf("%.4g and %.4g %s", p.Input*f.Input, p.Output*f.Output, when))
		}
	}
	if _, ok := p.Tiers[model.Flex]; ok {
		notes = append(notes, "flex")
	}
	note(p.Long.Above > 0, "above "+term.Count(p.Long.Above), p.Long.Factors)
	note(p.OffPeak.Hours != [7]uint32{}, "off peak", p.OffPeak.Factors)
	note(p.Next.From != "", "from "+p.Next.From, p.Next.Factors)
	if retires != "" {
		notes = append(notes, "retires "+retires)
	}
	return notes
}
