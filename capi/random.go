package main

// #include "ndops.h"
import "C"

import (
	"unsafe"

	"ndops/core"
	"ndops/core/random"
	"ndops/native/status"
	"ndops/tad"
)

// randomArguments are an op's arguments. A number is viewed as an array of rank 0.
type randomArguments = [3]core.Array

type randomOp struct {
	arguments int
	make      func(randomArguments) random.Distribution
}

func randomOp0(f func() random.Distribution) randomOp {
	return randomOp{0, func(randomArguments) random.Distribution { return f() }}
}

func randomOp1(f func(core.Array) random.Distribution) randomOp {
	return randomOp{1, func(a randomArguments) random.Distribution { return f(a[0]) }}
}

func randomOp2(f func(a, b core.Array) random.Distribution) randomOp {
	return randomOp{2, func(a randomArguments) random.Distribution { return f(a[0], a[1]) }}
}

var randomOps = [...]randomOp{
	C.NDOPS_RANDOM_RANDOM:           randomOp0(random.Random),
	C.NDOPS_RANDOM_UNIFORM:          randomOp2(random.Uniform),
	C.NDOPS_RANDOM_INTEGERS:         randomOp2(random.Integers),
	C.NDOPS_RANDOM_INTEGERS_CLOSED:  randomOp2(random.IntegersClosed),
	C.NDOPS_RANDOM_STANDARD_NORMAL:  randomOp0(random.StandardNormal),
	C.NDOPS_RANDOM_NORMAL:           randomOp2(random.Normal),
	C.NDOPS_RANDOM_LOGNORMAL:        randomOp2(random.LogNormal),
	C.NDOPS_RANDOM_TRUNCATED_NORMAL: randomOp2(random.TruncatedNormal),
	C.NDOPS_RANDOM_EXPONENTIAL:      randomOp1(random.Exponential),
	C.NDOPS_RANDOM_GAMMA:            randomOp2(random.Gamma),
	C.NDOPS_RANDOM_POISSON:          randomOp1(random.Poisson),
	C.NDOPS_RANDOM_BERNOULLI:        randomOp1(random.Bernoulli),
	C.NDOPS_RANDOM_BINOMIAL:         randomOp2(random.Binomial),
	C.NDOPS_RANDOM_DROPOUT:          randomOp2(random.Dropout),
	C.NDOPS_RANDOM_PLAIN_DROPOUT:    randomOp2(random.PlainDropout),
	C.NDOPS_RANDOM_ALPHA_DROPOUT:    randomOp2(random.AlphaDropout),
	C.NDOPS_RANDOM_MERGE:            {3, func(a randomArguments) random.Distribution { return random.Merge(a[0], a[1], a[2]) }},
	C.NDOPS_RANDOM_CHOICE:           randomOp1(random.Choice),
	C.NDOPS_RANDOM_WEIGHTED_CHOICE:  randomOp2(random.WeightedChoice),
	C.NDOPS_RANDOM_CATEGORICAL:      randomOp1(random.Categorical),
}

// distribution takes each argument from its operand, or else from the next parameter.
func (d *decoder) distribution(op C.int32_t, x unsafe.Pointer, xInfo *C.int64_t, y unsafe.Pointer, yInfo *C.int64_t,
	params *C.ndops_number, count C.int32_t,
) random.Distribution {
	if op < 0 || int(op) >= len(randomOps) {
		d.fail(status.Value, "op must be an NDOPS_RANDOM_* number, not %d", op)
		return random.Distribution{}
	}
	var arguments randomArguments
	wanted := randomOps[op].arguments
	numbers := list[C.ndops_number](d, "params", unsafe.Pointer(params), int(count), len(arguments))
	arguments[0], arguments[1] = d.operandIfAny("x", x, xInfo), d.operandIfAny("y", y, yInfo)
	fits := true
	for i := range arguments {
		switch given := arguments[i].DType() != 0; {
		case given == (i < wanted):
		case given || len(numbers) == 0:
			fits = false
		default:
			arguments[i], numbers = d.numberAsArray(&numbers[0]), numbers[1:]
		}
	}
	if !fits || len(numbers) != 0 {
		d.fail(status.Value, "random op %d takes %d arguments, which x, y and %d params do not match", op, wanted, count)
	}
	return randomOps[op].make(arguments)
}

func (d *decoder) numberAsArray(n *C.ndops_number) core.Array {
	dtype, _ := d.number("a parameter", n).Bits()
	a, err := core.FromPointer(unsafe.Pointer(&n.value), dtype, tad.Layout{})
	if err != nil {
		d.fail(status.Of(err), "a parameter: %v", err)
	}
	return a
}

// generator views a state. NULL gives the default generator.
func (d *decoder) generator(name string, state *C.ndops_random_state) *random.Generator {
	if state == nil {
		return nil
	}
	if uintptr(unsafe.Pointer(state))%unsafe.Alignof(state.position) != 0 {
		d.fail(status.Value, "%s is not aligned to 8 bytes", name)
	}
	sized(d, name, state)
	return (*random.Generator)(unsafe.Pointer(&state.key))
}

//export goRandom
func goRandom(op C.int32_t, state *C.ndops_random_state, x unsafe.Pointer, xInfo *C.int64_t, y unsafe.Pointer, yInfo *C.int64_t,
	zData unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, count C.int32_t, options *C.ndops_options,
) C.int32_t {
	return guarded(func() error {
		var d decoder
		distribution := d.distribution(op, x, xInfo, y, yInfo, params, count)
		g, z := d.generator("state", state), d.operand("z", zData, zInfo)
		if d.err != nil {
			return d.err
		}
		return g.Fill(distribution, z, optionsOf(options))
	})
}

//export goRandomAt
func goRandomAt(op C.int32_t, state *C.ndops_random_state, strides *C.int64_t, x unsafe.Pointer, xInfo *C.int64_t,
	y unsafe.Pointer, yInfo *C.int64_t, zData unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, count C.int32_t,
	options *C.ndops_options,
) C.int32_t {
	return guarded(func() error {
		var d decoder
		distribution := d.distribution(op, x, xInfo, y, yInfo, params, count)
		g, z := d.generator("state", state), d.operand("z", zData, zInfo)
		steps := list[int](&d, "strides", unsafe.Pointer(strides), len(z.Shape()), tad.MaxRank)
		if d.err != nil {
			return d.err
		}
		return g.FillAt(distribution, z, steps, optionsOf(options))
	})
}

//export goShuffle
func goShuffle(state *C.ndops_random_state, xData unsafe.Pointer, xInfo *C.int64_t, axis C.int64_t, options *C.ndops_options) C.int32_t {
	return guarded(func() error {
		var d decoder
		g, x := d.generator("state", state), d.operand("x", xData, xInfo)
		if d.err != nil {
			return d.err
		}
		return g.Shuffle(x, int(axis), optionsOf(options))
	})
}

//export goSample
func goSample(state *C.ndops_random_state, n C.int64_t, zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) C.int32_t {
	return guarded(func() error {
		var d decoder
		g, z := d.generator("state", state), d.operand("z", zData, zInfo)
		if d.err != nil {
			return d.err
		}
		return g.Sample(int(n), z, optionsOf(options))
	})
}

//export goWeightedSample
func goWeightedSample(state *C.ndops_random_state, weightsData unsafe.Pointer, weightsInfo *C.int64_t, zData unsafe.Pointer, zInfo *C.int64_t,
	options *C.ndops_options,
) C.int32_t {
	return guarded(func() error {
		var d decoder
		g, weights, z := d.generator("state", state), d.operand("weights", weightsData, weightsInfo), d.operand("z", zData, zInfo)
		if d.err != nil {
			return d.err
		}
		return g.WeightedSample(weights, z, optionsOf(options))
	})
}

//export goRandomAdvance
func goRandomAdvance(state *C.ndops_random_state, count C.uint64_t, skipped *C.ndops_random_state) C.int32_t {
	return guarded(func() error {
		var d decoder
		g, result := d.generator("state", state), d.generator("skipped", skipped)
		if d.err == nil {
			if first := g.Reserve(uint64(count)); result != nil {
				*result = first
			}
		}
		return d.err
	})
}

//export goRandomChild
func goRandomChild(state *C.ndops_random_state, index C.uint64_t, child *C.ndops_random_state) C.int32_t {
	return guarded(func() error {
		if child == nil {
			return errNullResult("child")
		}
		var d decoder
		g, result := d.generator("state", state), d.generator("child", child)
		if d.err == nil {
			*result = g.Child(uint64(index))
		}
		return d.err
	})
}

//export goLinspace
func goLinspace(startData unsafe.Pointer, startInfo *C.int64_t, stopData unsafe.Pointer, stopInfo *C.int64_t, endpoint C.int32_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options,
) C.int32_t {
	return guarded(func() error {
		var d decoder
		start, stop, z := d.operand("start", startData, startInfo), d.operand("stop", stopData, stopInfo), d.operand("z", zData, zInfo)
		if d.err != nil {
			return d.err
		}
		return random.Linspace(start, stop, endpoint != 0, z, optionsOf(options))
	})
}
