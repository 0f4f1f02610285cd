package catalogue

import (
	"slices"

	"ndops/native/formula"
	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/loop"
	"ndops/native/vec/portable"
)

// A Reduction gives the formulas of an op.Reducer. They name slots of the state by number.
type Reduction struct {
	Passes []Pass
	// Seal, which may be nil, sets slots once the passes over a leaf are done.
	Seal func(g *vec.Graph)
	// Slots are the types of the first slots, which are the ones that outlive a leaf.
	Slots []vec.Type
	// Merge joins those slots of two leaves.
	Merge func(a, b values) values
	// Finish computes the results from them.
	Finish func(g *vec.Graph, state values) values
	// Indexed and Unit are as in op.Reducer.
	Indexed bool
	Unit    int
	// Apply, for a transform along axes, maps an element and the results of its TAD to the output.
	// If Indexed, the element's position follows the results.
	Apply func(x vec.Value, results values) vec.Value
	// Short and Retry are as in op.Reducer.
	Short, Retry *Reduction
}

type values = []vec.Value

// A Pass is a fold over a leaf. Before, which may be nil, first sets slots that the fold reads.
type Pass struct {
	Before func(g *vec.Graph)
	loop.Fold
}

// A term gives what one element adds to a fold, for inputs of type t.
type term func(g *vec.Graph, t op.DType) vec.Value

// halves are the types that an op reads as float32 if it lists them as Direct.
var halves = []op.DType{op.Float16, op.BFloat16}

func element(g *vec.Graph, t op.DType) vec.Value {
	if slices.Contains(halves, t) {
		return Cast(Load(g, 0, t), t, op.Float32)
	}
	return Load(g, 0, t)
}

// of applies f to the element.
func of(f func(x vec.Value) vec.Value) term {
	return func(g *vec.Graph, t op.DType) vec.Value { return f(element(g, t)) }
}

// ofPair applies f to the elements of both inputs.
func ofPair(f func(x, y vec.Value) vec.Value) term {
	return func(g *vec.Graph, t op.DType) vec.Value { return f(Load(g, 0, t), Load(g, 1, t)) }
}

// length is that of the leaf, or in Finish that of the TAD.
func length(g *vec.Graph) vec.Value           { return g.Scalar(op.CountScalar, vec.F64) }
func parameter(g *vec.Graph, i int) vec.Value { return g.Scalar(i, vec.F64) }

// widest is the 64-bit type of t's kind.
func widest(t vec.Type) vec.Type {
	if t.Kind == vec.Complex {
		return vec.C128
	}
	return vec.Type{Kind: t.Kind, Bits: 64}
}

func wide(x vec.Value) vec.Value { return x.Convert(widest(x.Type)) }

// each applies f to corresponding values.
func each(f func(a, b vec.Value) vec.Value) func(a, b values) values {
	return func(a, b values) values {
		merged := make(values, len(a))
		for i := range merged {
			merged[i] = f(a[i], b[i])
		}
		return merged
	}
}

func plus(a, b vec.Value) vec.Value { return a.Add(b) }

// sums is a fold whose accumulators start at zero and merge by addition.
func sums(firstSlot int, types []vec.Type, step func(g *vec.Graph, acc values) values) loop.Fold {
	return loop.Fold{FirstSlot: firstSlot, Step: step, Merge: each(plus), Rounds: true, Start: func(g *vec.Graph) (zeros values) {
		for _, t := range types {
			zeros = append(zeros, g.Const(t, 0))
		}
		return zeros
	}}
}

// then passes the first result of each of a family of reductions through f.
func then(reduction func(op.DType) Reduction, f func(g *vec.Graph, results values) vec.Value) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		r := reduction(t)
		finish := r.Finish
		r.Finish = func(g *vec.Graph, state values) values { return values{f(g, finish(g, state))} }
		return r
	}
}

func wholeState(_ *vec.Graph, state values) values { return state }

// squaredModulus is |x|², as a real number.
func squaredModulus(x vec.Value) vec.Value {
	if x.IsComplex() {
		return squaredModulus(realPart(x)).Add(squaredModulus(imagPart(x)))
	}
	return x.Mul(x)
}

// modulus is |x|, as a real number.
func modulus(x vec.Value) vec.Value {
	if x.IsComplex() {
		return formula.Modulus(x)
	}
	return x.Abs()
}

// overReal divides a real or complex x by the real n.
func overReal(x, n vec.Value) vec.Value {
	return x.EachPart(func(part vec.Value) vec.Value { return part.Convert(vec.F64).Div(n) })
}

// isNumber is the mask of the lanes that are not NaN.
func isNumber(x vec.Value) vec.Value { return x.Equal(x) }

// typeOf is the type of a formula's value.
func typeOf(formula func(*vec.Graph) vec.Value) (t vec.Type) {
	vec.Record(portable.Target, func(g *vec.Graph) { t = formula(g).Type })
	return t
}
