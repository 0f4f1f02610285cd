package draw

import (
	"math"

	"ndops/native/op"
	"ndops/native/status"
)

// A Recipe describes one op.
type Recipe struct {
	name       string
	parameters []parameter
	outputs    kinds
	cost       int // the work for one element, against 1 for an addition
	// result is the dtype of the draws, which are then converted to the output's.
	result func(*job) op.DType
	// check looks at a tile of the parameters, in their exact types. prepare follows it, once. Either may be nil.
	check   func(*block) error
	prepare func(*job) error
	// draw returns where it has put a tile's draws: in b.out, or in a buffer.
	draw func(b *block) operand
}

// A role says how an argument is checked, and in which dtype it is read.
type role int

const (
	measure     role = iota // real, read as float64
	coefficient             // real, checked as float64 and read in the result's dtype
	whole                   // an integer, read as int64 or uint64
	data                    // anything that the output can hold, read in the result's dtype
)

type parameter struct {
	name  string
	role  role
	table bool // a vector that draws index, where others broadcast
}

func (p parameter) exactType(t op.DType) op.DType {
	if p.role == whole {
		return widest(t)
	}
	return op.Float64
}

// widest is the 64-bit type of an integer's or a bool's signedness.
func widest(t op.DType) op.DType {
	if op.KindOf(t) == op.KindInt {
		return op.Int64
	}
	return op.Uint64
}

// kinds is a range of dtypes.
type kinds struct {
	name        string
	least, most op.Kind
}

func (k kinds) has(t op.DType) bool { return op.KindOf(t) >= k.least && op.KindOf(t) <= k.most }

var (
	floats   = kinds{"a float", op.KindFloat, op.KindFloat}
	integers = kinds{"an integer or bool", op.KindBool, op.KindInt}
	counts   = kinds{"an integer or a float", op.KindUint, op.KindFloat}
	reals    = kinds{"real", op.KindBool, op.KindFloat}
	anything = kinds{"a number", op.KindBool, op.KindComplex}
)

func always(t op.DType) func(*job) op.DType { return func(*job) op.DType { return t } }

// precision is float64 for a float64 output, and float32 for the narrower ones.
func precision(j *job) op.DType {
	if j.z.DType == op.Float64 {
		return op.Float64
	}
	return op.Float32
}

// greatest is the largest value of an integer type or of bool.
func greatest(t op.DType) uint64 {
	switch op.KindOf(t) {
	case op.KindBool:
		return 1
	case op.KindInt:
		return 1<<(8*t.Size()-1) - 1
	}
	return math.MaxUint64 >> (64 - 8*t.Size())
}

// A domain is the values that a real parameter may take. None has NaN.
type domain struct {
	name        string
	least, most float64
}

var (
	number      = domain{"a number", math.Inf(-1), math.Inf(1)}
	nonNegative = domain{"0 or more", 0, math.Inf(1)}
	finiteSize  = domain{"finite, and 0 or more", 0, math.MaxFloat64}
	probability = domain{"from 0 to 1", 0, 1}
)

// distinct is the number of places in the tile at which the arguments may differ: none if one is empty.
func (b *block) distinct(arguments ...int) int {
	n := 1
	for _, i := range arguments {
		if b.sweep.types[i] == 0 {
			return 0
		}
		if !b.sweep.constant[i] {
			n = b.n
		}
	}
	return n
}

// outside finds a value of argument i that the domain lacks.
func (b *block) outside(i int, d domain) (float64, bool) {
	for _, v := range elements[float64](b.loaded[i], b.distinct(i)) {
		if !(v >= d.least && v <= d.most) {
			return v, true
		}
	}
	return 0, false
}

// within checks the last arguments against a domain each.
func within(domains ...domain) func(*block) error {
	return func(b *block) error {
		for k, d := range domains {
			i := len(b.recipe.parameters) - len(domains) + k
			if v, found := b.outside(i, d); found {
				return b.refuse(status.Value, "%s must be %s, not %v", b.recipe.parameters[i].name, d.name, v)
			}
		}
		return nil
	}
}
