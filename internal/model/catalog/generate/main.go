// Command generate writes catwalk's figures as the catalogue's table. Reading
// them from catwalk itself would cost every run the parsing of 1,500 models.
package main

import (
	"fmt"
	"log"
	"os"
	"slices"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate FILE")
	}
	providers := []catwalk.InferenceProvider{"anthropic", "openai", "gemini", "deepseek", "xai", "groq", "cerebras", "openrouter"}
	table := []byte("# Code generated from charm.land/catwalk (MIT licence) by go generate. DO NOT EDIT.\n")
	for _, provider := range embedded.GetAll() {
		for _, m := range provider.Models {
			if slices.Contains(providers, provider.ID) && m.CostPer1MIn >= 0 {
				write, read := cacheRates(m)
				table = fmt.Appendf(table, "%s/%s\t%.6g\t%.6g\t%.6g\t%.6g\t%d\t%d\n",
					provider.ID, m.ID, m.CostPer1MIn, write, read, m.CostPer1MOut, m.ContextWindow, m.DefaultMaxTokens)
			}
		}
	}
	if err := os.WriteFile(os.Args[1], table, 0o644); err != nil {
		log.Fatal(err)
	}
}

// cacheRates goes by size, since the meaning of catwalk's two cache columns
// differs from row to row: a write is never cheaper than fresh input, and a read never dearer.
func cacheRates(m catwalk.Model) (write, read float64) {
	read = m.CostPer1MIn
	for _, rate := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		if rate > 0 {
			read = min(read, rate)
		}
	}
	if m.CostPer1MOutCached > 0 && m.CostPer1MOutCached < m.CostPer1MIn {
		read = m.CostPer1MOutCached // where it is plausible, this column is the read rate
	}
	return max(m.CostPer1MIn, m.CostPer1MInCached), read
}
