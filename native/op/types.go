package op

// A Policy says what an op does with inputs of one kind.
type Policy uint8

// The policies.
const (
	Refused Policy = iota
	Kept
	ToInt8
	ToSmallestFloat // the first float type that holds the input, as for NumPy's exp
	ToFloat64       // or complex128
	ToWidest        // int64, or uint64 for unsigned input, as for NumPy's sum
)

// An Outcome derives the type of the result from the type that the policy gave.
type Outcome uint8

// The outcomes.
const (
	Same Outcome = iota
	Truth
	Magnitude // the real type of a complex one
	Count     // int64
	BitCount  // uint8
	Exponent  // int32
)

// Types is an op's rule for dtypes. It applies to the common type of the inputs.
type Types struct {
	Bool, Integer, Float, Complex Policy
	Outcome                       Outcome
}

// Resolve gives the type that a kernel computes in and the type of the result, or zeros if the op refuses t.
func (r Types) Resolve(t DType) (compute, result DType) {
	switch [...]Policy{r.Bool, r.Integer, r.Integer, r.Float, r.Complex}[KindOf(t)] {
	case Refused:
		return 0, 0
	case ToInt8:
		t = Int8
	case ToSmallestFloat:
		t = Promote(t, Float16)
	case ToFloat64:
		t = Promote(t, Float64)
	case ToWidest:
		if KindOf(t) == KindUint {
			t = Uint64
		} else {
			t = Int64
		}
	}
	compute = t
	if t == Float16 || t == BFloat16 {
		compute = Float32
	}
	return compute, r.Outcome.Of(t)
}

// Of is the type of a result that was computed in type t.
func (o Outcome) Of(t DType) DType {
	return [...]DType{Same: t, Truth: Bool, Magnitude: Real(t), Count: Int64, BitCount: Uint8, Exponent: Int32}[o]
}

// Real is the type of a complex type's components, and any other type itself.
func Real(t DType) DType {
	switch t {
	case Complex64:
		return Float32
	case Complex128:
		return Float64
	}
	return t
}
