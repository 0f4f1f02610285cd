package draw

import (
	"math"
	"math/bits"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
)

var (
	valuesTable  = parameter{name: "values", role: data, table: true}
	weightsTable = parameter{name: "weights", table: true}
)

func valuesType(j *job) op.DType { return j.arguments[0].DType }

// The ops that pick from a vector.
var (
	Choice = &Recipe{
		name: "choice", parameters: []parameter{valuesTable}, outputs: anything, cost: 4, result: valuesType,
		prepare: func(j *job) error {
			if j.arguments[0].Len() == 0 && j.z.Len() != 0 {
				return j.refuse(status.Value, "there are no values to choose from")
			}
			return nil
		},
		draw: func(b *block) operand {
			return b.pick(b.integers(b.constant(0, 0), b.constant(1, uint64(b.arguments[0].Len())), 1))
		},
	}
	WeightedChoice = &Recipe{
		name: "choice", parameters: []parameter{valuesTable, weightsTable}, outputs: anything, cost: 16, result: valuesType,
		prepare: func(j *job) error {
			if values, weights := j.arguments[0].Len(), j.arguments[1].Len(); values != weights {
				return j.refuse(status.Value, "there are %d values and %d weights", values, weights)
			}
			return j.weights.build(j, &j.arguments[1])
		},
		draw: func(b *block) operand { return b.pick(b.categories()) },
	}
	Categorical = &Recipe{
		name: "choice", parameters: []parameter{weightsTable}, outputs: integers, cost: 16, result: always(op.Int64),
		prepare: func(j *job) error {
			if n := j.arguments[0].Len(); n > 0 && uint64(n-1) > greatest(j.z.DType) {
				return j.refuse(status.Value, "%v cannot index %d weights", j.z.DType, n)
			}
			return j.weights.build(j, &j.arguments[0])
		},
		draw: (*block).categories,
	}
)

func (b *block) constant(slot int, value uint64) operand {
	o := b.buffer(argumentBuffer+slot, 0)
	for i := range kernel.VectorBytes / 8 {
		elements[uint64](o, i+1)[i] = value
	}
	return o
}

// pick looks indices up in the values.
func (b *block) pick(indices operand) operand {
	values, list := &b.arguments[0], elements[int](indices, b.n)
	from, to := operand{uintptr(values.Data), values.Strides[0] * b.out.step}, b.out
	if to.address == indices.address {
		to = b.buffer(candidateBuffer, to.step)
	}
	switch to.step {
	case 1:
		gather[uint8](to, from, list)
	case 2:
		gather[uint16](to, from, list)
	case 4:
		gather[uint32](to, from, list)
	case 8:
		gather[[2]uint32](to, from, list) // complex64 is aligned to 4 bytes only
	default:
		gather[complex128](to, from, list)
	}
	return to
}

func gather[T any](to, from operand, indices []int) {
	out := elements[T](to, len(indices))
	for k, i := range indices {
		out[k] = at[T](from, i)
	}
}

// maxGuideBits bounds a weightTable's guide at 8 MiB.
const maxGuideBits = 20

// A weightTable turns a uniform number into an index.
type weightTable struct {
	job  *job
	sums []float64 // the running sum of the weights, each divided by the largest
	// guide has the index for each multiple of 2^−guideBits, which narrows the search and changes no result.
	guide     []int
	guideBits int
	refusal   error
}

func (t *weightTable) build(j *job, weights *engine.Array) error {
	sums, err := engine.Temporary(j.call, op.Float64, weights.Shape)
	if err == nil && weights.Len() != 0 {
		err = engine.Copy(j.call, sums, *weights)
	}
	if err != nil {
		return err
	}
	t.job, t.sums = j, unsafe.Slice((*float64)(sums.Data), weights.Len())
	t.guideBits = min(bits.Len(uint(min(8*len(t.sums), j.z.Len()/8))), maxGuideBits)
	if t.guide, err = pool.Make[int](j.call, 1<<t.guideBits+1); err != nil {
		return err
	}
	if err := j.call.Run(t, 1, 1); err != nil {
		return err
	}
	return t.refusal
}

// Do checks and sums the weights, as a task so that the call can be cancelled.
func (t *weightTable) Do(w *pool.Worker, _ int) {
	stopped := func(i int) bool { return uint16(i) == math.MaxUint16 && w.Stopped() }
	largest, sum := 0.0, 0.0
	for i, weight := range t.sums {
		if !(weight >= 0 && weight <= math.MaxFloat64) {
			t.refusal = t.job.refuse(status.Value, "weights must be %s, not %v", finiteSize.name, weight)
		}
		if t.refusal != nil || stopped(i) {
			return
		}
		if weight > largest {
			largest = weight
		}
	}
	if largest == 0 {
		t.refusal = t.job.refuse(status.Value, "at least one weight must be above 0")
		return
	}
	for i, weight := range t.sums {
		sum += weight / largest
		if t.sums[i] = sum; stopped(i) {
			return
		}
	}
	index := 0
	for g := range t.guide {
		for level := float64(g) / float64(len(t.guide)-1) * sum; index < len(t.sums)-1 && t.sums[index] <= level; index++ {
			if stopped(index) {
				return
			}
		}
		t.guide[g] = index
	}
}

// categories draws for each element the first index whose running sum is above u times the total.
func (b *block) categories() operand {
	pairs, t := b.pair(b.words(0), b.words(1), b.n), &b.weights
	list, sums := elements[uint64](pairs, b.n), t.sums
	unit := sums[len(sums)-1] * 0x1p-53
	for k, pair := range list {
		level, g := float64(int64(pair>>11))*unit, pair>>(64-t.guideBits)
		low, high := t.guide[g], t.guide[g+1]
		for low < high {
			if middle := (low + high) >> 1; sums[middle] <= level {
				low = middle + 1
			} else {
				high = middle
			}
		}
		list[k] = uint64(low)
	}
	return pairs
}
