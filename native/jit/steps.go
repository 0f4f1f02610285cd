package jit

import (
	"ndops/native/catalogue"
	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/loop"
)

// A Kind says what a Step does.
type Kind uint8

// The kinds of step. Those up to ShortApply have a value, and are numbered from 0 in their order.
// A Read, a Write and either prefetch each take the next stream of loop.ChainArgs.
const (
	Read        Kind = iota // reads elements of DType, at its Pace, Number steps apart
	Map                     // is the elementwise Op, on operands of DType
	Cast                    // converts to DType
	Apply                   // is the Apply of Op's reducer for DType
	ShortApply              // is that of the reducer's Short form
	Write                   // writes its argument, Number steps apart
	Fold                    // takes its arguments into the first pass of Op's reducer for DType, whose state starts at slot Number
	Prefetch                // fetches elements of DType
	PrefetchFar             // does so for a later block
	Width                   // promises that every row has Number elements
)

// A Step is a part of the description of a loop. It has no padding, so that a list of them is its own key.
type Step struct {
	Kind   Kind
	DType  op.DType
	Pace   loop.Pace
	Arity  uint8
	Op     int16
	Number int16
	Args   [kernel.MaxData - 1]int16
	// Result is the type of the step's value.
	Result op.DType
	_      uint8
}

// chainOf looks the steps' formulas up in the catalogue.
func chainOf(target *vec.Target, steps []Step) *loop.Chain {
	var chain loop.Chain
	var types []op.DType // of the links
	stream := 0
	for _, s := range steps {
		args, argTypes := make([]int, s.Arity), make([]op.DType, s.Arity)
		for i := range args {
			args[i], argTypes[i] = int(s.Args[i]), types[s.Args[i]]
		}
		switch s.Kind {
		case Read:
			chain.Links = append(chain.Links, loop.Link{Stream: loop.Stream{Index: stream, Step: int(s.Number)}, Type: catalogue.Lane(s.DType), Pace: s.Pace})
		case Write:
			chain.Outlets = append(chain.Outlets, loop.Outlet{Link: args[0], Stream: loop.Stream{Index: stream, Step: int(s.Number)}})
		case Prefetch, PrefetchFar:
			chain.Hints = append(chain.Hints, loop.Hint{Stream: stream, Size: s.DType.Size(), Far: s.Kind == PrefetchFar})
		case Width:
			chain.Width = int(s.Number)
		case Fold:
			fold := catalogue.Numbered(op.Number(s.Op)).Reduction(s.DType).Passes[0].Fold
			fold.FirstSlot += int(s.Number)
			chain.Sinks = append(chain.Sinks, loop.Sink{Fold: fold, Args: args})
		default:
			chain.Links = append(chain.Links, loop.Link{Formula: formulaOf(target, s, argTypes), Args: args})
		}
		if s.Kind <= ShortApply {
			types = append(types, s.Result)
		}
		if s.Kind == Read || s.Kind == Write || s.Kind == Prefetch || s.Kind == PrefetchFar {
			stream++
		}
	}
	return &chain
}

// formulas keeps each formula that has been recorded. The catalogue bounds their number. It is guarded by compiling.
var formulas map[formulaKey]*vec.Formula

type formulaKey struct {
	target   *vec.Target
	kind     Kind
	op       int16
	from, to op.DType
}

func formulaOf(target *vec.Target, s Step, args []op.DType) *vec.Formula {
	key := formulaKey{target, s.Kind, s.Op, args[0], s.DType}
	if known := formulas[key]; known != nil {
		return known
	}
	var formula func(*vec.Graph)
	switch s.Kind {
	case Map:
		formula = catalogue.Numbered(op.Number(s.Op)).Map(s.DType)
	case Cast:
		formula = catalogue.CastMap(args[0], s.DType)
	default:
		reduction := catalogue.Numbered(op.Number(s.Op)).Reduction(s.DType)
		if s.Kind == ShortApply {
			reduction = *reduction.Short
		}
		var results []vec.Type
		for _, t := range args[1:] {
			results = append(results, catalogue.Lane(t))
		}
		formula = reduction.ApplyMap(s.DType, results)
	}
	if formulas == nil {
		formulas = map[formulaKey]*vec.Formula{}
	}
	formulas[key] = vec.Record(target, formula)
	return formulas[key]
}
