// Package catalogue defines every array op once: its number, names, dtypes and formula.
// The kernels, the op tables of Go, C and Python, and docs/ops.md all come from here.
package catalogue

import (
	"cmp"
	"fmt"
	"slices"

	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/loop"
)

// An Op is one entry of the catalogue.
type Op struct {
	// Number is permanent: never change or reuse one.
	Number int
	Name   string
	// Aliases are other names that Python has for the op.
	Aliases []string
	// ND4J is ND4J's name for the op, where it is not Name in camel case.
	ND4J string
	// Doc is the formula or the meaning, in one line.
	Doc    string
	Types  op.Types
	Traits op.Traits
	Params []op.Param
	// ULP bounds the error of a float result. 0 means exact, or rounded once.
	ULP float64
	// Formula defines an elementwise op. It gets the inputs and then the parameters, in the compute
	// type, and returns that type, a complex type's real one, or a mask. Bools come as U8 0 or 1.
	Formula func(x ...vec.Value) vec.Value
	// OfComplex, if not nil, takes the place of Formula for complex numbers, which it gets and returns as C128.
	OfComplex func(x ...vec.Value) vec.Value
	// OfHalfBits, which may be nil, does the same to the bits of a float16 or a bfloat16, with no conversion.
	OfHalfBits func(t op.DType, bits ...vec.Value) vec.Value
	// OfBools, if not nil, takes the place of Formula for bools.
	OfBools func(x ...vec.Value) vec.Value
	// Shortcuts names, for values of a scalar y, transforms that do the same as a binary op, faster.
	Shortcuts map[float64]string
	// Reduction defines an op along axes, for inputs of the given type.
	Reduction func(t op.DType) Reduction
	// Scan defines an op that carries a state through each TAD, for inputs of the given type.
	// DefaultScan, which may be nil, is a quicker one for when the parameters have their defaults.
	Scan, DefaultScan func(t op.DType) loop.Scan
	// Direct lists types that a reduction reads as they are, though Types would convert them.
	Direct []op.DType
	// OwnPython says that the op's Python function is written by hand, or that it has none.
	OwnPython bool

	// Family and Group, the stem of the generated files, are those of the list that holds the op.
	Family op.Family
	Group  string
}

var all []Op

// define adds ops to the catalogue. A file calls it as `var _ = define(...)`.
func define(group string, family op.Family, ops ...Op) bool {
	for _, o := range ops {
		o.Group, o.Family = group, family
		all = append(all, withComplex(o))
	}
	return true
}

// All lists the ops by number.
func All() []Op {
	for i, o := range all {
		if slices.ContainsFunc(all[:i], func(other Op) bool { return other.Number == o.Number || other.Name == o.Name }) {
			panic(fmt.Sprintf("catalogue: op %d, %s, repeats a number or a name", o.Number, o.Name))
		}
	}
	return slices.SortedFunc(slices.Values(all), func(a, b Op) int { return cmp.Compare(a.Number, b.Number) })
}

// unary, binary and ternary give a formula named arguments.
func unary(f func(x vec.Value) vec.Value) func(...vec.Value) vec.Value {
	return func(v ...vec.Value) vec.Value { return f(v[0]) }
}

func binary(f func(x, y vec.Value) vec.Value) func(...vec.Value) vec.Value {
	return func(v ...vec.Value) vec.Value { return f(v[0], v[1]) }
}

func ternary(f func(x, y, z vec.Value) vec.Value) func(...vec.Value) vec.Value {
	return func(v ...vec.Value) vec.Value { return f(v[0], v[1], v[2]) }
}

func aliases(names ...string) []string { return names }

// Rules for dtypes that many ops share.
var (
	// floating computes in the smallest float that holds the input.
	floating = op.Types{Bool: op.ToSmallestFloat, Integer: op.ToSmallestFloat, Float: op.Kept}
	// reals keeps any type but complex; numbers also refuses bool, and boolAsInt8 converts it.
	reals      = op.Types{Bool: op.Kept, Integer: op.Kept, Float: op.Kept}
	numbers    = op.Types{Integer: op.Kept, Float: op.Kept}
	boolAsInt8 = op.Types{Bool: op.ToInt8, Integer: op.Kept, Float: op.Kept}
	// fractional computes in float64 for integers.
	fractional = op.Types{Bool: op.ToFloat64, Integer: op.ToFloat64, Float: op.Kept}
	// predicate keeps any type but complex, and gives bool.
	predicate = giving(op.Truth, reals)
)

func orComplex(t op.Types) op.Types {
	t.Complex = op.Kept
	return t
}

func giving(outcome op.Outcome, t op.Types) op.Types {
	t.Outcome = outcome
	return t
}

func required(names ...string) (params []op.Param) {
	for _, name := range names {
		params = append(params, op.Param{Name: name, Required: true})
	}
	return params
}

func optional(name string, value float64) []op.Param { return []op.Param{{Name: name, Default: value}} }

// Lane is the type in which kernels load and store a dtype.
func Lane(t op.DType) vec.Type {
	switch t {
	case op.Float16:
		return vec.F16
	case op.BFloat16:
		return vec.U16
	}
	kinds := [...]vec.Kind{op.KindBool: vec.Uint, op.KindUint: vec.Uint, op.KindInt: vec.Int, op.KindFloat: vec.Float, op.KindComplex: vec.Complex}
	return vec.Type{Kind: kinds[op.KindOf(t)], Bits: 8 * t.Size()}
}

// Load is input i of a kernel. Any byte but 0 is true, as in NumPy.
func Load(g *vec.Graph, i int, t op.DType) vec.Value {
	if t == op.Bool {
		return g.Input(i, vec.U8).Min(1)
	}
	return g.Input(i, Lane(t))
}
