package vec

import "ndops/native/kernel"

// QuickSqrt is Sqrt, for a map that has no state and little else to compute. On AVX-512, an F64 root
// by Newton's method takes half as long as the divider's, and gives the same bits.
func (v Value) QuickSqrt() Value {
	if v.Type != F64 || v.graph.isa != kernel.AVX512 {
		return v.Sqrt()
	}
	x := v.Mul(0x1p200) // so that no remainder underflows
	estimate := x.apply("rsqrt14")
	// root nears √x, and slope 1/(2√x). Both go from 14 bits to 27, and the root on to 53.
	root, slope := x.Mul(estimate), estimate.Mul(0.5)
	miss := root.NegMulAdd(slope, 0.5)
	root, slope = root.MulAdd(miss, root), slope.MulAdd(miss, slope)
	root = root.NegMulAdd(root, x).MulAdd(slope, root)
	// √x lies between these two before they round, so where they agree, it rounds to the same.
	rest := root.NegMulAdd(root, x)
	near, far := rest.MulAdd(slope.Mul(1-0x1p-24), root), rest.MulAdd(slope.Mul(1+0x1p-24), root)
	return v.Equal(0).Select(v, near.Mul(0x1p-100)).Unless(near.NotEqual(far).And(v.Greater(0)), "math.Sqrt", v)
}
