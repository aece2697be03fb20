package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nikolalohinski/gonja/v2/builtins"
	structures "github.com/nikolalohinski/gonja/v2/builtins/control_structures"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/parser"
)

// A template or a macro that uses itself would otherwise overflow the stack.
const (
	maxIncludes   = 200
	maxMacroCalls = 1000
)

var errTooManyIncludes = errors.New("too many includes: does a template include itself?")

// maxRange bounds the numbers of all ranges together, since loops nest.
const maxRange = 100_000

// allowance counts what one rendering has used. It stops the rendering by a
// panic, since gonja passes over some errors and wraps the rest at every level.
type allowance struct{ macroCalls, numbers int }

// controlStructures are Jinja's, with a count of calls at the start of each macro.
func (a *allowance) controlStructures() *exec.ControlStructureSet {
	parseMacro, _ := builtins.ControlStructures.Get("macro")
	counted := func(p, args *parser.Parser) (nodes.ControlStructure, error) {
		parsed, err := parseMacro(p, args)
		if macro, ok := parsed.(*structures.MacroControlStructure); ok && err == nil {
			count := &nodes.ControlStructureBlock{Location: macro.Location, ControlStructure: macroCall{macro, a}}
			macro.Wrapper.Nodes = slices.Insert(macro.Wrapper.Nodes, 0, nodes.Node(count))
		}
		return parsed, err
	}
	all := exec.NewControlStructureSet(map[string]parser.ControlStructureParser{}).Update(builtins.ControlStructures)
	_ = all.Replace("macro", counted) // it is there
	return all
}

type macroCall struct {
	nodes.ControlStructure
	used *allowance
}

func (c macroCall) Execute(*exec.Renderer, *nodes.ControlStructureBlock) error {
	if c.used.macroCalls++; c.used.macroCalls > maxMacroCalls {
		panic(fmt.Sprintf("over %d calls of macros: does one call itself?", maxMacroCalls))
	}
	return nil
}

// numbersOf is Jinja's range.
func (a *allowance) numbersOf(_ *exec.Evaluator, args *exec.VarArgs) (numbers []int, _ error) {
	bounds := []int{0, 0, 1}
	if n := len(args.Args); n < 1 || n > 3 || slices.ContainsFunc(args.Args, func(v *exec.Value) bool { return !v.IsInteger() }) {
		return nil, errors.New("range takes [start, ]stop[, step], as whole numbers")
	}
	for i, arg := range args.Args {
		bounds[i] = arg.Integer()
	}
	start, stop, step := bounds[0], bounds[1], bounds[2]
	if len(args.Args) == 1 {
		start, stop = 0, start
	}
	if step == 0 {
		return nil, errors.New("the step of a range cannot be 0")
	}
	for i := start; step > 0 && i < stop || step < 0 && i > stop; i += step {
		if a.numbers++; a.numbers > maxRange {
			panic(fmt.Sprintf("its ranges come to over %d numbers", maxRange))
		}
		numbers = append(numbers, i)
	}
	return numbers, nil
}
