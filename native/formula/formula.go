// Package formula holds the elementary functions, as formulas over F32 and F64 values. Each handles
// zeros, subnormals, infinities and NaN as C's does. docs/accuracy.md says how they are fitted and measured.
package formula

import (
	"math"
	"math/big"

	"ndops/native/formula/generated"
	"ndops/native/vec"
)

// byType is the first choice for an F32 x, and the second for an F64.
func byType[T any](x vec.Value, single, double T) T {
	if x.Type == vec.F32 {
		return single
	}
	return double
}

// evaluate is p(x). A long polynomial runs as two chains in x², since one would wait on its own results.
func evaluate(p generated.Polynomial, x vec.Value) vec.Value {
	c := byType(x, p.F32, p.F64)
	const lastSteps, long = 2, 10
	if len(c) < long {
		return x.Polynomial(c...)
	}
	var chains [2][]float64
	for i, coefficient := range c[lastSteps:] {
		chains[i%2] = append(chains[i%2], coefficient)
	}
	z := roughSquare(x)
	// The leading terms decide the rounding error, which is least by Horner's rule.
	return z.Polynomial(chains[1]...).MulAdd(x, z.Polynomial(chains[0]...)).MulAdd(x, c[1]).MulAdd(x, c[0])
}

// odd is r + r³·p(r²), given z = r².
func odd(p generated.Polynomial, r, z vec.Value) vec.Value { return evaluate(p, z).MulAdd(r.Mul(z), r) }

// A constant is a number in decimal, with more digits than any float holds.
type constant string

const (
	ln2      constant = "0.693147180559945309417232121458176568075500134360255254120680"
	log10Of2 constant = "0.301029995663981195213738894724493026768189881462108541310427"
	log2OfE  constant = "1.442695040888963407359924681001892137426645954152985934135449"
	log10OfE constant = "0.434294481903251827651128918916605082294397005803666566114454"
	halfPi   constant = "1.570796326794896619231321691639751442098584699687552910487472"
	third    constant = "0.333333333333333333333333333333333333333333333333333333333333"
)

// parts gives floats of x's type whose sum is c. The first is a multiple of unit, if that is not 0.
func (c constant) parts(x vec.Value, unit float64) (high, low, lowest float64) {
	rest, _, err := big.ParseFloat(string(c), 10, 256, big.ToNearestEven)
	if err != nil {
		panic(err)
	}
	var parts [3]float64
	for i := range parts {
		part, _ := rest.Float64()
		if i == 0 && unit != 0 {
			part = math.Floor(part/unit) * unit
		}
		parts[i] = byType(x, float64(float32(part)), part)
		rest.Sub(rest, big.NewFloat(parts[i]))
	}
	return parts[0], parts[1], parts[2]
}

// nearest is the whole number nearest to x·factor, and a float that has it in its low bits.
func nearest(x vec.Value, factor float64) (n, inLowBits vec.Value) {
	inLowBits = x.MulAdd(factor, x.Type.Rounder())
	return inLowBits.Sub(x.Type.Rounder()), inLowBits
}

// oneExponent, added to a whole n, leaves the exponent field of 2ⁿ in the low bits of the sum.
func oneExponent(x vec.Value) float64 { return x.Type.Rounder() + byType(x, 127.0, 1023.0) }

// fromExponent is the power of two whose exponent field is in the low bits of x.
func fromExponent(x vec.Value) vec.Value { return x.Bits().Shl(x.Type.MantissaBits()).As(x.Type) }

// atMost and atLeast limit x on one side, and keep a NaN.
func atMost(x vec.Value, limit float64) vec.Value  { return x.Const(limit).Min(x) }
func atLeast(x vec.Value, limit float64) vec.Value { return x.Const(limit).Max(x) }

// product is x·y and its rounding error.
func product(x, y vec.Value) (high, low vec.Value) {
	high = x.Mul(y)
	return high, x.MulSub(y, high)
}

// sum is x + y and its rounding error.
func sum(x, y vec.Value) (high, low vec.Value) {
	high = x.Add(y)
	ofY := high.Sub(x)
	return high, x.Sub(high.Sub(ofY)).Add(y.Sub(ofY))
}

// scaleLimit is a size of n past which v·2ⁿ is 0 or ∞, for a v near 1.
func scaleLimit(x vec.Value) float64 { return byType(x, 170.0, 1150.0) }
