package catalogue

import (
	"ndops/native/op"
	"ndops/native/vec"
)

// Cast converts x between dtypes as NumPy's astype does, rounding once.
func Cast(x vec.Value, from, to op.DType) vec.Value {
	switch {
	case from == op.Float16:
		return Cast(x.Convert(vec.F32), op.Float32, to)
	case from == op.BFloat16:
		return Cast(x.Convert(vec.U32).Shl(16).As(vec.F32), op.Float32, to)
	case to == op.Bool:
		return x.NotEqual(0).Indicator(vec.U8)
	case op.KindOf(from) == op.KindComplex && op.KindOf(to) != op.KindComplex:
		return Cast(realPart(x), op.Real(from), to)
	case to == op.Float16 && from == op.Float64:
		// What would be a subnormal F32, and round twice, is 0 in F16.
		return x.Bits().FoldLowBits(52 - 23).As(vec.F64).Convert(vec.F32).Convert(vec.F16)
	case to == op.Float16:
		return sticky32(x).Convert(vec.F16)
	case to == op.BFloat16:
		f := sticky32(x)
		bits := f.Bits()
		nearestEven := bits.Add(0x7fff).Add(bits.Shr(16).And(1))
		return f.IsNaN().Select(bits.Or(1<<22), nearestEven).Shr(16).Convert(vec.U16)
	}
	return x.Convert(Lane(to))
}

// sticky32 converts to F32 by rounding to odd, after which rounding to a narrower float is as good as rounding once.
func sticky32(x vec.Value) vec.Value {
	switch {
	case x.Type == vec.F32 || x.Type.Bits < 32:
		return x.Convert(vec.F32)
	case x.Type.IsInteger() && x.Type.Bits == 64:
		x = x.Sticky64()
	}
	x = x.Convert(vec.F64)
	nearest := x.Convert(vec.F32)
	back := nearest.Convert(vec.F64)
	truncated := nearest.Bits().Sub(back.Abs().Greater(x.Abs()).Indicator(vec.U32))
	return truncated.Or(back.NotEqual(x).Indicator(vec.U32)).As(vec.F32)
}

// Order is −1, 0 or 1 as the I64 x is below, at or above the U64 y.
func Order(x, y vec.Value) vec.Value {
	below := x.Less(0).Or(x.Bits().Less(y))
	return below.Select(-1, x.Bits().NotEqual(y).Indicator(vec.I64))
}

var everything = orComplex(reals)

var _ = define("assign", op.Transform,
	Op{Number: 190, Name: "astype", ND4J: "Identity, Assign", Doc: "x, converted to the output's dtype",
		Types: everything, Traits: op.Passes | op.CastsFreely, OwnPython: true},
	Op{Number: 191, Name: "fill", ND4J: "Ones", Doc: "value, everywhere",
		Types: everything, Traits: op.Passes | op.CastsFreely, Params: required("value"), OwnPython: true},
)
