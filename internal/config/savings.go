package config

import (
	"fmt"
	"strings"
)

func (v *Savings) switches() map[string]*bool {
	return map[string]*bool{
		"brief":          &v.Brief,
		"outlines":       &v.Outlines,
		"distill":        &v.Distill,
		"dedupe":         &v.Dedupe,
		"tolerant_edits": &v.TolerantEdits,
		"gate":           &v.Gate,
		"tree":           &v.Tree,
	}
}

// SavingNames lists the switches as files and flags spell them.
func SavingNames() []string { return new(Savings).fields().names() }

func (v *Savings) fields() fields {
	f := fields{}
	for name, target := range v.switches() {
		f[name] = parsed(target, boolean)
	}
	return f
}

func (v *Savings) turn(names []string, on bool) error {
	for _, name := range names {
		target, ok := v.switches()[strings.ReplaceAll(trim(name), "-", "_")]
		if !ok {
			return fmt.Errorf("unknown saving %q; %s", name, suggest(name, SavingNames()))
		}
		*target = on
	}
	return nil
}
