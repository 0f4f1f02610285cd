package main

import (
	"math"

	"ndops/native/op"
	"ndops/native/vec"
)

// saturation is the least value of SELU, which alpha dropout gives to a dropped element.
const saturation = -1.7580993408473766

// threshold counts the words that make an event of probability p happen. The greatest stands for all.
func threshold(p vec.Value) vec.Value {
	return small(p.Mul(0x1p32).Min(math.MaxUint32)).Convert(vec.U32)
}

// happens reads a word and a threshold.
func happens(o *operands) vec.Value {
	word, count := o.in(vec.U32), o.in(vec.U32)
	return word.Less(count).Or(count.Equal(math.MaxUint32))
}

func writeMasks(w writer) {
	w.one("Threshold", "a float64 probability to a uint32 threshold", func(o *operands) { o.out(threshold(o.in(vec.F64))) })
	w.one("Bernoulli", "a word and a threshold to a bool", func(o *operands) { o.out(happens(o).Indicator(vec.U8)) })
	w.each("Merge", "a word, a threshold, x and y to y or x", []op.DType{op.Uint8, op.Uint16, op.Uint32, op.Uint64},
		func(o *operands, t op.DType) {
			lane := vec.Type{Kind: vec.Uint, Bits: 8 * t.Size()}
			second, x, y := happens(o), o.in(lane), o.in(lane)
			o.out(second.Select(y, x))
		})
	w.floats("Keep", "float64 keep to a threshold and the factor 1/keep, or 1 if Scalars[0] is 0", func(o *operands, t vec.Type) {
		keep := o.in(vec.F64)
		o.out(threshold(keep), o.Scalar(0, vec.U64).Equal(0).Select(1, keep.Const(1).Div(keep)).Convert(t))
	})
	w.floats("Dropout", "a word, a threshold, a factor and x to x·factor or 0", func(o *operands, t vec.Type) {
		kept := happens(o)
		o.out(kept.Select(o.in(t).Mul(o.in(t)), 0))
	})
	w.floats("AlphaKeep", "float64 keep to a threshold, and the a and b that restore mean 0 and variance 1", func(o *operands, t vec.Type) {
		keep := o.in(vec.F64)
		dropped := keep.Const(1).Sub(keep)
		variance := dropped.MulAdd(saturation*saturation, 1).Mul(keep)
		a := keep.Equal(0).Select(0, keep.Const(1).Div(variance.Sqrt()))
		o.out(threshold(keep), a.Convert(t), a.Mul(dropped).Mul(-saturation).Convert(t))
	})
	w.floats("AlphaDropout", "a word, a threshold, a, b and x to a draw", func(o *operands, t vec.Type) {
		kept, a, b, x := happens(o), o.in(t), o.in(t), o.in(t)
		o.out(kept.Select(x, saturation).MulAdd(a, b))
	})
}
