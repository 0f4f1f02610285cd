package draw

import (
	"math"
	"math/bits"

	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/kernel"
	"ndops/native/kernel/generated/random"
	"ndops/native/kernel/philox"
	"ndops/native/pool"
)

// batchSwaps is the most swaps that are drawn before any is made.
const batchSwaps = 1024

// swaps draws the steps of a Fisher–Yates shuffle of n items. Step i swaps item i with the one that
// Integers(i, n) gives at the step's position. Each step needs those before it, so one worker takes them all.
type swaps struct {
	isa        kernel.ISA
	key, first uint64
	n          int

	args     kernel.Args
	words    [2][3 + batchSwaps + philox.Granule]uint32
	partners [batchSwaps]int
}

// each hands the partners of the first steps to swap, a batch at a time. It stops only between batches.
func (s *swaps) each(w *pool.Worker, steps, batch int, swap func(from int, partners []int)) {
	for from := 0; from < steps; from += batch {
		if from > 0 && w.Stopped() {
			return
		}
		swap(from, s.draw(from, min(batch, steps-from)))
	}
}

// nearBytes of items stay in cache, so nothing is gained by asking for them early.
const nearBytes = 512 << 10

// ahead hands listed items to visit in short stretches, and asks memory for each stretch before the one in front of it
// is visited. Items have so many bytes, and lie a stride apart.
func (s *swaps) ahead(list []int, base uintptr, stride, bytes int, visit func(from, to int)) {
	const lines, longest = 64, 1024
	a, count := &s.args, lines/ints.CeilDiv(min(bytes, longest), 64)
	a.Data[1], a.First, a.Step[1] = base, stride, min(bytes, longest)
	for from := -count; from < len(list); from += count {
		if next := from + count; next < len(list) {
			a.Data[0], a.N = matrix.Address(list[next:]), min(count, len(list)-next)
			random.PrefetchListed.Run(s.isa, a)
		}
		if from >= 0 {
			visit(from, min(from+count, len(list)))
		}
	}
}

// exchange makes swaps among pieces of so many bytes that lie a stride apart.
func (s *swaps) exchange(base uintptr, stride, bytes, from int, partners []int) {
	if (s.n-from)*ints.Abs(stride) <= nearBytes {
		swapListed(base, stride, bytes, from, partners)
		return
	}
	s.ahead(partners, base, stride, bytes, func(i, end int) { swapListed(base, stride, bytes, from+i, partners[i:end]) })
}

// run gives a word of the first attempt of count steps.
func (s *swaps) run(word, from, count int) []uint32 {
	position := int(s.first) + from
	early, start := position&3, matrix.Address(s.words[word][:])
	a := &s.args
	a.Scalars[0], a.Scalars[1], a.Scalars[2] = s.key, uint64(word), 0
	a.Data[0], a.Data[1], a.Data[2], a.First, a.N = start, start, start, position-early, count+early
	random.Words.Run(s.isa, a)
	return s.words[word][early:][:count]
}

func (s *swaps) draw(from, count int) []int {
	upper, partners, n := s.run(0, from, count), s.partners[:count], s.n
	if n-from <= 1<<32 {
		for k, word := range upper {
			choices := uint64(n - from - k)
			product := uint64(word) * choices
			if partners[k] = from + k + int(product>>32); product&math.MaxUint32 < choices {
				partners[k] = s.settle(from+k, word, 0)
			}
		}
		return partners
	}
	for k, lower := range s.run(1, from, count) {
		partners[k] = s.settle(from+k, upper[k], lower)
	}
	return partners
}

// settle is Lemire's method in full, given the words of a step's first attempt.
func (s *swaps) settle(step int, upper, lower uint32) int {
	choices, position := uint64(s.n-step), s.first+uint64(step)
	for attempt := uint32(1); ; attempt++ {
		if choices <= 1<<32 {
			if product := uint64(upper) * choices; product&math.MaxUint32 >= 1<<32%choices {
				return step + int(product>>32)
			}
		} else if high, low := bits.Mul64(uint64(upper)<<32|uint64(lower), choices); low >= choices || low >= -choices%choices {
			return step + int(high)
		}
		upper = philox.Block(s.key, uint32(position>>2), uint32(position>>34), 0, attempt)[position%4]
		lower = philox.Block(s.key, uint32(position>>2), uint32(position>>34), 1, attempt)[position%4]
	}
}
