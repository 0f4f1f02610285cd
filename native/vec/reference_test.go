package vec_test

import (
	"math"
	"math/big"

	"ndops/native/vec"
)

// What each primitive does to one lane, which is kept as its bits. Nothing here uses the language or package scalar.

func signed(t vec.Type, bits uint64) int64 { return int64(bits<<(64-t.Bits)) >> (64 - t.Bits) }

func toFloat(t vec.Type, bits uint64) float64 {
	if t == vec.F32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func fromFloat(t vec.Type, x float64) uint64 {
	if t == vec.F32 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

func bit(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}

func less(t vec.Type, a, b uint64) bool {
	switch t.Kind {
	case vec.Float:
		return toFloat(t, a) < toFloat(t, b)
	case vec.Int:
		return signed(t, a) < signed(t, b)
	}
	return a < b
}

func equal(t vec.Type, a, b uint64) bool {
	if t.Kind == vec.Float {
		return toFloat(t, a) == toFloat(t, b)
	}
	return a == b
}

func pick(first bool, a, b uint64) uint64 {
	if first {
		return a
	}
	return b
}

// rounded rounds an exact number once.
func rounded(t vec.Type, exact *big.Float) uint64 {
	if t == vec.F32 {
		x, _ := exact.Float32()
		return uint64(math.Float32bits(x))
	}
	x, _ := exact.Float64()
	return math.Float64bits(x)
}

func fused(t vec.Type, a, b, c float64) uint64 {
	wide := math.FMA(a, b, c)
	if t == vec.F64 || wide == 0 || wide-wide != 0 {
		return fromFloat(t, wide)
	}
	return rounded(t, new(big.Float).SetPrec(600).Add(big.NewFloat(a*b), big.NewFloat(c)))
}

func shiftRight(t vec.Type, a, count uint64) uint64 {
	if t.Kind == vec.Int {
		return uint64(signed(t, a) >> count)
	}
	return a >> count
}

// converted follows the description of Value.Convert.
func converted(from, to vec.Type, bits uint64) uint64 {
	switch {
	case from.Kind == vec.Float && to.Kind == vec.Float:
		return fromFloat(to, toFloat(from, bits))
	case from.Kind == vec.Float:
		x, limit := toFloat(from, bits), 0x1p63
		if to.Bits < 32 || to == vec.I32 {
			limit = 0x1p31
		}
		if to == vec.U64 && x >= limit {
			return converted(vec.F64, vec.I64, math.Float64bits(x-limit)) ^ 1<<63
		}
		if !(math.Abs(x) < limit) {
			x = -limit
		}
		return uint64(int64(x))
	case to.Kind == vec.Float && from.Kind == vec.Int:
		return rounded(to, new(big.Float).SetInt64(signed(from, bits)))
	case to.Kind == vec.Float:
		return rounded(to, new(big.Float).SetUint64(bits))
	case from.Kind == vec.Int:
		return uint64(signed(from, bits))
	}
	return bits
}

// A primitive takes up to three values of one type, and gives that type or a mask.
type primitive struct {
	record  func(a, b, c vec.Value) vec.Value
	compute func(t vec.Type, a, b, c uint64) uint64
}

func binary(method func(vec.Value, any) vec.Value, compute func(t vec.Type, a, b uint64) uint64) primitive {
	return primitive{
		func(a, b, _ vec.Value) vec.Value { return method(a, b) },
		func(t vec.Type, a, b, _ uint64) uint64 { return compute(t, a, b) },
	}
}

func onBits(method func(vec.Value, any) vec.Value, compute func(a, b uint64) uint64) primitive {
	return binary(method, func(_ vec.Type, a, b uint64) uint64 { return compute(a, b) })
}

// onFloats computes a float32 in float64, which for these operations rounds as if once.
func onFloats(method func(vec.Value, any) vec.Value, compute func(a, b float64) float64) primitive {
	return binary(method, func(t vec.Type, a, b uint64) uint64 { return fromFloat(t, compute(toFloat(t, a), toFloat(t, b))) })
}

func onFloat(method func(vec.Value) vec.Value, compute func(float64) float64) primitive {
	return onFloats(func(a vec.Value, _ any) vec.Value { return method(a) }, func(a, _ float64) float64 { return compute(a) })
}

func multiplyAdd(method func(vec.Value, any, any) vec.Value, productSign, addendSign float64) primitive {
	return primitive{
		func(a, b, c vec.Value) vec.Value { return method(a, b, c) },
		func(t vec.Type, a, b, c uint64) uint64 {
			return fused(t, productSign*toFloat(t, a), toFloat(t, b), addendSign*toFloat(t, c))
		},
	}
}

var onAnyNumber = []primitive{
	binary(vec.Value.Min, func(t vec.Type, a, b uint64) uint64 { return pick(less(t, a, b), a, b) }),
	binary(vec.Value.Max, func(t vec.Type, a, b uint64) uint64 { return pick(less(t, b, a), a, b) }),
	binary(vec.Value.Equal, func(t vec.Type, a, b uint64) uint64 { return bit(equal(t, a, b)) }),
	binary(vec.Value.NotEqual, func(t vec.Type, a, b uint64) uint64 { return bit(!equal(t, a, b)) }),
	binary(vec.Value.Less, func(t vec.Type, a, b uint64) uint64 { return bit(less(t, a, b)) }),
	binary(vec.Value.GreaterEqual, func(t vec.Type, a, b uint64) uint64 { return bit(less(t, b, a) || equal(t, a, b)) }),
}

var onMasks = []primitive{
	onBits(vec.Value.And, func(a, b uint64) uint64 { return a & b }),
	onBits(vec.Value.Or, func(a, b uint64) uint64 { return a | b }),
	onBits(vec.Value.Xor, func(a, b uint64) uint64 { return a ^ b }),
	onBits(vec.Value.AndNot, func(a, b uint64) uint64 { return a &^ b }),
	onBits(func(a vec.Value, _ any) vec.Value { return a.Not() }, func(a, _ uint64) uint64 { return ^a }),
}

var onIntegers = append([]primitive{
	onBits(vec.Value.Add, func(a, b uint64) uint64 { return a + b }),
	onBits(vec.Value.Sub, func(a, b uint64) uint64 { return a - b }),
	onBits(vec.Value.Mul, func(a, b uint64) uint64 { return a * b }),
	onBits(func(a vec.Value, b any) vec.Value { return a.Shl(a.Const(b).And(71)) }, func(a, b uint64) uint64 { return a << (b & 71) }),
	onBits(func(a vec.Value, _ any) vec.Value { return a.Shl(3) }, func(a, _ uint64) uint64 { return a << 3 }),
	binary(func(a vec.Value, b any) vec.Value { return a.Shr(a.Const(b).And(71)) }, func(t vec.Type, a, b uint64) uint64 { return shiftRight(t, a, b&71) }),
	binary(func(a vec.Value, _ any) vec.Value { return a.Shr(5) }, func(t vec.Type, a, _ uint64) uint64 { return shiftRight(t, a, 5) }),
	binary(func(a vec.Value, _ any) vec.Value { return a.Abs() }, func(t vec.Type, a, _ uint64) uint64 { return pick(less(t, a, 0), -a, a) }),
	{func(a, b, c vec.Value) vec.Value { return a.Xor3(b, c) }, func(_ vec.Type, a, b, c uint64) uint64 { return a ^ b ^ c }},
}, onMasks...)

var onRealFloats = []primitive{
	onFloats(vec.Value.Add, func(a, b float64) float64 { return a + b }),
	onFloats(vec.Value.Sub, func(a, b float64) float64 { return a - b }),
	onFloats(vec.Value.Mul, func(a, b float64) float64 { return a * b }),
	onFloats(vec.Value.Div, func(a, b float64) float64 { return a / b }),
	onFloat(vec.Value.Sqrt, math.Sqrt),
	onFloat(vec.Value.Round, math.RoundToEven),
	onFloat(vec.Value.Floor, math.Floor),
	onFloat(vec.Value.Ceil, math.Ceil),
	onFloat(vec.Value.Trunc, math.Trunc),
	onFloat(vec.Value.Abs, math.Abs),
	onFloat(vec.Value.Neg, func(a float64) float64 { return -a }),
	multiplyAdd(vec.Value.MulAdd, 1, 1),
	multiplyAdd(vec.Value.MulSub, 1, -1),
	multiplyAdd(vec.Value.NegMulAdd, -1, 1),
}
