package catalogue

import (
	"ndops/native/op"
	"ndops/native/vec"
)

var wholeNumbers = op.Types{Integer: op.Kept}

var _ = define("integers", op.Transform,
	Op{Number: 165, Name: "invert", Aliases: aliases("bitwise_invert", "bitwise_not"), Doc: "~x", Types: integers,
		Formula: unary(vec.Value.Not), OfBools: unary(func(x vec.Value) vec.Value { return x.Xor(1) })},
	Op{Number: 166, Name: "bitwise_count", Doc: "the number of ones in |x|", Types: giving(op.BitCount, shiftable), Formula: unary(countOnes)},
)

var _ = define("integers", op.Binary,
	Op{Number: 285, Name: "rotate_left", ND4J: "CyclicShiftLeft", Doc: "the bits of x, moved y places to the left around a circle", Types: shiftable,
		Formula: binary(rotateLeft)},
	Op{Number: 286, Name: "rotate_right", ND4J: "CyclicShiftRight", Doc: "the bits of x, moved y places to the right around a circle", Types: shiftable,
		Formula: binary(func(x, y vec.Value) vec.Value { return rotateLeft(x, y.Neg()) })},
	Op{Number: 287, Name: "gcd", Doc: "the greatest common divisor of |x| and |y|", Types: wholeNumbers,
		Formula: binary(func(x, y vec.Value) vec.Value { return commonDivisor(magnitude(x), magnitude(y)).As(x.Type) })},
	Op{Number: 288, Name: "lcm", Doc: "the least common multiple of |x| and |y|", Types: wholeNumbers,
		Formula: binary(func(x, y vec.Value) vec.Value {
			a, b := magnitude(x), magnitude(y)
			return truncatedQuotient(a, commonDivisor(a, b)).Mul(b).As(x.Type)
		})},
)

// countOnes adds neighbouring counts, in fields of 2, 4 and 8 bits, and then adds the bytes.
func countOnes(x vec.Value) vec.Value {
	v := magnitude(x)
	if v.Type == vec.U8 {
		// x86 has no shifts of bytes, and testing each bit is quicker than widening.
		count := v.And(1)
		for bit := 2; bit < 256; bit *= 2 {
			count = count.Add(v.And(bit).Min(1))
		}
		return count
	}
	v = v.Sub(v.Shr(1).And(0x5555555555555555))
	v = v.And(0x3333333333333333).Add(v.Shr(2).And(0x3333333333333333))
	v = v.Add(v.Shr(4)).And(0x0f0f0f0f0f0f0f0f)
	for shift := 8; shift < v.Type.Bits; shift *= 2 {
		v = v.Add(v.Shr(shift))
	}
	return v.Convert(vec.U8)
}

func rotateLeft(x, y vec.Value) vec.Value {
	bits, places := x.Bits(), y.Bits().And(x.Type.Bits-1)
	return bits.Shl(places).Or(bits.Shr(places.Const(x.Type.Bits).Sub(places))).As(x.Type)
}

// commonDivisor runs Euclid's algorithm on unsigned integers, in a float that holds them.
func commonDivisor(a, b vec.Value) vec.Value {
	inFloat := func(float vec.Type, a, b vec.Value) vec.Value {
		return vec.Iterate(euclid, a.Convert(float), b.Convert(float)).Convert(a.Type)
	}
	switch a.Type.Bits {
	case 32:
		return inFloat(vec.F64, a, b)
	case 64:
		hard := a.Or(b).Shr(53).NotEqual(0)
		return inFloat(vec.F64, hard.Select(0, a), hard.Select(0, b)).Unless(hard, "scalar.CommonDivisor", a, b)
	}
	return inFloat(vec.F32, a, b)
}

// euclid takes the remainder that is least in size, which needs a third fewer steps. The fused product makes it exact.
func euclid(pair []vec.Value) (next []vec.Value, unfinished vec.Value) {
	a, b := pair[0], pair[1]
	going := b.NotEqual(0)
	remainder := going.Select(a.Div(b).Round().NegMulAdd(b, a).Abs(), 0)
	return values{going.Select(b, a), remainder}, remainder.NotEqual(0)
}
