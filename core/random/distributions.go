package random

import (
	"math"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/core/random/internal/draw"
	"ndops/native/op"
)

// An Argument is a number, or an array that broadcasts to the output. No parameter may be NaN.
type Argument interface {
	int | int64 | uint64 | float64 | core.Number | core.Array
}

// A Distribution says what to draw. Its arguments are checked when it is drawn.
// The output has a float dtype, except where the constructor says otherwise.
type Distribution struct{ request draw.Request }

func argument[A Argument](a A) draw.Argument {
	switch a := any(a).(type) {
	case int:
		return draw.Argument{Number: op.Scalar{Type: op.Int64, Bits: uint64(a)}}
	case int64:
		return draw.Argument{Number: op.Scalar{Type: op.Int64, Bits: uint64(a)}}
	case uint64:
		return draw.Argument{Number: op.Scalar{Type: op.Uint64, Bits: a}}
	case float64:
		return draw.Argument{Number: op.Scalar{Type: op.Float64, Bits: math.Float64bits(a)}}
	case core.Number:
		dtype, bits := a.Bits()
		return draw.Argument{Number: op.Scalar{Type: dtype, Bits: bits}}
	case core.Array:
		return draw.Argument{Array: engine.View(a)}
	}
	panic("unreachable")
}

func distribution(r *draw.Recipe, arguments ...draw.Argument) Distribution {
	d := Distribution{draw.Request{Recipe: r}}
	copy(d.request.Arguments[:], arguments)
	return d
}

// Random is uniform on [0, 1).
func Random() Distribution { return Uniform(0, 1) }

// Uniform is uniform on [low, high), with both ends rounded to the output's dtype. It is low where they are equal.
func Uniform[A, B Argument](low A, high B) Distribution {
	return distribution(draw.Uniform, argument(low), argument(high))
}

// Integers is uniform on the integers from low to high − 1. The output is an integer or bool that holds them all.
func Integers[A, B Argument](low A, high B) Distribution {
	return distribution(draw.Integers, argument(low), argument(high))
}

// IntegersClosed is Integers with high included.
func IntegersClosed[A, B Argument](low A, high B) Distribution {
	return distribution(draw.IntegersClosed, argument(low), argument(high))
}

// StandardNormal is normal with mean 0 and standard deviation 1.
func StandardNormal() Distribution { return Normal(0, 1) }

// Normal has mean loc and standard deviation scale.
func Normal[A, B Argument](loc A, scale B) Distribution {
	return distribution(draw.Normal, argument(loc), argument(scale))
}

// LogNormal is the exponential of Normal(mean, sigma).
func LogNormal[A, B Argument](mean A, sigma B) Distribution {
	return distribution(draw.LogNormal, argument(mean), argument(sigma))
}

// TruncatedNormal is Normal(loc, scale), given that it lies within 2·scale of loc.
func TruncatedNormal[A, B Argument](loc A, scale B) Distribution {
	return distribution(draw.TruncatedNormal, argument(loc), argument(scale))
}

// Exponential has mean scale.
func Exponential[A Argument](scale A) Distribution {
	return distribution(draw.Exponential, argument(scale))
}

// Gamma has mean shape·scale and variance shape·scale².
func Gamma[A, B Argument](shape A, scale B) Distribution {
	return distribution(draw.Gamma, argument(shape), argument(scale))
}

// Poisson has mean lam. The output is a float, or an integer with room for ten deviations above the mean.
func Poisson[A Argument](lam A) Distribution { return distribution(draw.Poisson, argument(lam)) }

// Bernoulli is 1 with probability p, and otherwise 0. The output has any real dtype.
func Bernoulli[A Argument](p A) Distribution { return distribution(draw.Bernoulli, argument(p)) }

// Binomial counts the successes in n trials of probability p. n is an integer, and the output a float or an integer that holds it.
func Binomial[A, B Argument](n A, p B) Distribution {
	return distribution(draw.Binomial, argument(n), argument(p))
}

// Dropout is x/keep with probability keep, and otherwise 0.
func Dropout[A Argument](x core.Array, keep A) Distribution {
	return distribution(draw.Dropout, argument(x), argument(keep))
}

// PlainDropout is x with probability keep, and otherwise 0.
func PlainDropout[A Argument](x core.Array, keep A) Distribution {
	return distribution(draw.PlainDropout, argument(x), argument(keep))
}

// AlphaDropout is the dropout of self-normalising networks, which leaves a mean of 0 and a variance of 1 as they are.
func AlphaDropout[A Argument](x core.Array, keep A) Distribution {
	return distribution(draw.AlphaDropout, argument(x), argument(keep))
}

// Merge is y with probability p, and otherwise x. The output has any dtype of their kind or a higher one.
func Merge[A Argument](x, y core.Array, p A) Distribution {
	return distribution(draw.Merge, argument(x), argument(y), argument(p))
}

// Choice is an element of the vector values, each as likely as another. The output has any dtype of their kind or a higher one.
func Choice(values core.Array) Distribution { return distribution(draw.Choice, argument(values)) }

// WeightedChoice is Choice with probabilities in proportion to the vector weights.
func WeightedChoice(values, weights core.Array) Distribution {
	return distribution(draw.WeightedChoice, argument(values), argument(weights))
}

// Categorical is the index that WeightedChoice picks. The output is an integer that holds every index.
func Categorical(weights core.Array) Distribution {
	return distribution(draw.Categorical, argument(weights))
}
