package core

import (
	"cmp"
	"math"
	"strings"

	"ndops/core/internal/engine"
	"ndops/core/ops"
	"ndops/native/op"
	"ndops/native/status"
)

// A Number is an exact scalar: an op's parameter, or the scalar of a binary op. Like a Python number
// in NumPy, it takes the type of the array that it meets, if that is of its kind or a higher one.
// The zero value is the integer 0.
type Number struct{ value op.Scalar }

// Int is an integer Number.
func Int(n int64) Number { return Number{op.Scalar{Type: op.Int64, Bits: uint64(n)}} }

// Uint is an integer Number.
func Uint(n uint64) Number { return Number{op.Scalar{Type: op.Uint64, Bits: n}} }

// Float is a floating-point Number.
func Float(x float64) Number { return Number{op.Scalar{Type: op.Float64, Bits: math.Float64bits(x)}} }

// Bits gives the number's type, Int64, Uint64 or Float64, and its bits in that type.
func (n Number) Bits() (DType, uint64) { return cmp.Or(n.value.Type, Int64), n.value.Bits }

func (n Number) scalar() op.Scalar {
	t, bits := n.Bits()
	return op.Scalar{Type: t, Bits: bits}
}

func (n Number) String() string { return n.scalar().String() }

// Condition gives the parameters of the ops that take a condition, such as ops.CountWhere.
// test is a comparison, ops.Within, ops.Beyond, one of the four from ops.AbsLess, ops.Isnan, ops.Isinf,
// ops.Isfinite, ops.NotFinite, ops.IsPositive or ops.IsNegative. value is its second input and eps its parameter,
// where it has them.
func Condition(test ops.Op, value, eps Number) []Number {
	return []Number{Int(int64(test)), value, eps}
}

// find looks up an op, which must be of the given family.
func find(number ops.Op, family op.Family, params []Number) (engine.Op, error) {
	var space [engine.MaxParams + 1]op.Scalar
	scalars := space[:0]
	for _, param := range params {
		scalars = append(scalars, param.scalar())
	}
	o, err := engine.Find(op.Number(number), scalars)
	if o.Info != nil && family != 0 && o.Family != family {
		return o, status.Errorf(status.Value, "%s, op number %d, is %s op, not %s op", o.Name, number, withArticle(o.Family), withArticle(family))
	}
	return o, err
}

func withArticle(family op.Family) string {
	if strings.ContainsAny(family.String()[:1], "aeiou") {
		return "an " + family.String()
	}
	return "a " + family.String()
}

// ResultType is the type that an op gives for inputs of the given types: NumPy's, where it has the op.
func ResultType(number ops.Op, inputs []DType, params ...Number) (DType, error) {
	o, err := find(number, 0, params)
	if err != nil {
		return 0, err
	}
	if len(inputs) != o.Family.Inputs() {
		return 0, status.Errorf(status.Value, "%s has %d inputs, not %d", o.Name, o.Family.Inputs(), len(inputs))
	}
	for _, t := range inputs {
		if !op.Valid(t) {
			return 0, status.Errorf(status.Type, "%v is no element type", t)
		}
	}
	signature, err := o.Resolve(inputs...)
	return signature.Result, err
}
