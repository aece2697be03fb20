package config

import (
	"strings"
	"testing"
)

func TestPlanErrorsNameTheLine(t *testing.T) {
	const fixer = "roles:\n  fixer:\n    prompt: Fix.\n    tools: bash\n    gives: edit\n"
	for text, want := range map[string]string{
		"":                                               `p.yaml:1: a plan needs "roles"`,
		"role:\n  a: b":                                  `p.yaml:1: role: unknown key; did you mean "roles"?`,
		"roles: [a]":                                     `p.yaml:1: roles: expected "key: value"`,
		"roles:\n  a:\n":                                 `p.yaml:2: a: a role needs a "prompt"`,
		"roles:\n  done: {prompt: x}":                    `p.yaml:2: done: a role's name`,
		"roles:\n  a: {prompt: x}":                       `p.yaml:1: roles: no role has "gives: edit"`,
		"roles:\n  a: {prompt: x, gives: edit}":          `p.yaml:2: a: a role that gives an edit needs`,
		"roles:\n  a:\n    tools: [bsah]":                `p.yaml:3: tools: "bsah" is unknown`,
		fixer + "    failure: fixr":                      `p.yaml:6: failure: "fixr" is unknown; did you mean "fixer"?`,
		fixer + "    steps: 0":                           `p.yaml:6: steps: expected a whole number, 1 or more`,
		fixer + "    success: fixer":                     `p.yaml:1: roles: no success or failure leads to done`,
		fixer + "  fixer: {prompt: x}":                   `p.yaml:6: fixer: already set on line 2`,
		fixer + "    success: done\n  idle: {prompt: x}": `p.yaml:7: idle: no success or failure leads to this role`,
	} {
		if _, err := ParsePlan("p.yaml", text, []string{"bash"}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}
