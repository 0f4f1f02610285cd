package main

import (
	"ndops/native/catalogue"
	"ndops/native/op"
	"ndops/native/vec"
)

func writeContinuous(w writer) {
	w.each("Interval", "float64 low and high to the low, width and top that Uniform needs for an output type",
		[]op.DType{op.Float16, op.BFloat16, op.Float32, op.Float64}, interval)
	w.floats("Uniform", "bits, low, width and top to a draw", func(o *operands, t vec.Type) {
		digits := t.MantissaBits() + 1
		u := o.bits(t).Shr(t.Bits - digits).As(t.Signed()).Convert(t).Mul(1 / float64(uint64(1)<<digits))
		low, width, top := o.in(t), o.in(t), o.in(t)
		o.out(u.MulAdd(width, low).Min(top))
	})
	w.floats("Normal", "bits, loc and scale to a draw", func(o *operands, t vec.Type) {
		o.out(shifted(o, standardNormal(o.bits(t))))
	})
	w.floats("LogNormal", "bits, mean and sigma to a draw", func(o *operands, t vec.Type) {
		o.out(exp(shifted(o, standardNormal(o.bits(t)))))
	})
	w.floats("TruncatedNormal", "bits, loc and scale to a draw", func(o *operands, t vec.Type) {
		const within = 0.9544997361036416 // erf(√2), the share within 2σ
		x := centred(o.bits(t)).Mul(within)
		o.out(shifted(o, quantile(x, x.Const(1).Sub(x.Abs())).Clamp(-2, 2)))
	})
	w.floats("Exponential", "bits and scale to a draw", func(o *operands, t vec.Type) {
		bits := o.bits(t)
		u, rest := midpoint(bits.Shr(1)), midpoint(bits.Not().Shr(1))
		o.out(logNear(rest, u.Neg()).Neg().Mul(o.in(t)))
	})
	w.one("Gamma", "a pair, a word and a shape to an attempt, which is for shape + 1 where the shape is below 1", gamma)
	w.one("GammaScale", "Gamma's draw and scale to their product", func(o *operands) {
		o.out(o.in(vec.F64).Mul(o.in(vec.F64)))
	})
	w.one("GammaLower", "bits, Gamma's draw and the shape to a draw for that shape", func(o *operands) {
		u, draw, shape := open(o.bits(vec.F64)), o.in(vec.F64), o.in(vec.F64)
		o.out(shape.Less(1).Select(draw.Mul(exp(log(u).Div(shape.Abs()))), draw))
	})
	w.one("Step", "start and stop to their distance over Scalars[0]", func(o *operands) {
		start, stop := o.in(vec.F64), o.in(vec.F64)
		o.out(stop.Sub(start).Div(o.Scalar(0, vec.F64)))
	})
	const line = "an index, start, stop and step to a point on the line, which is stop at index Scalars[1]"
	w.one("Line", line, func(o *operands) { o.out(pointOnLine(o)) })
	w.one("FloorLine", line+", rounded down", func(o *operands) { o.out(pointOnLine(o).Floor()) })
}

func shifted(o *operands, z vec.Value) vec.Value {
	loc, scale := o.in(z.Type), o.in(z.Type)
	return z.MulAdd(scale, loc)
}

// interval rounds the ends to t. top is t's last value before high, so that no rounding reaches high.
func interval(o *operands, t op.DType) {
	compute := op.Promote(t, op.Float32)
	widen := func(v vec.Value) vec.Value { return catalogue.Cast(v, t, compute) }
	low := widen(catalogue.Cast(o.in(vec.F64), op.Float64, t))
	high := catalogue.Cast(o.in(vec.F64), op.Float64, t)
	bits := high.Bits()
	top := widen(high).Greater(0).Select(bits.Sub(1), bits.Or(uint64(1)<<(bits.Type.Bits-1)).Add(1))
	o.out(low, widen(high).Sub(low), widen(top.As(high.Type)).Max(low))
}

// gamma is the method of Marsaglia and Tsang (2000): d·(1 + y)³ for a normal y of variance 1/9d.
func gamma(o *operands) {
	x, u, shape := standardNormal(o.in(vec.U64)), open(o.in(vec.U32)), o.in(vec.F64)
	d := shape.Less(1).Select(shape.Add(1), shape).Sub(1.0 / 3)
	y := x.Div(d.Sqrt().Mul(3))
	root := y.Add(1)
	// d·(log v + 1 − v) + x²/2, where v = root³.
	bound := logNear(root, y).MulSub(3, y.Polynomial(3, 3, 1).Mul(y)).MulAdd(d, x.Mul(x).Mul(0.5))
	// For a huge d the bound is all rounding error, and its true value too near 0 for u to tell.
	o.attempt(root.Mul(root).Mul(root).Mul(d), root.Greater(0).And(log(u).Less(bound).Or(d.Greater(0x1p50))))
}

// pointOnLine rounds as NumPy's linspace does.
func pointOnLine(o *operands) vec.Value {
	index, start, stop, step := o.in(vec.I64), o.in(vec.F64), o.in(vec.F64), o.in(vec.F64)
	return index.Equal(o.Scalar(1, vec.I64)).Select(stop, index.Convert(vec.F64).Mul(step).Add(start))
}
