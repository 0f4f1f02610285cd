package draw

import (
	"bytes"
	"math"

	"ndops/native/kernel"
	"ndops/native/kernel/generated/random"
	"ndops/native/kernel/philox"
)

// shortestRun is the fewest consecutive positions that repay a kernel which makes whole granules.
const shortestRun = 16

// ChildKey is the key of a spawned stream. Its counter has a word number that no draw uses.
func ChildKey(key, index uint64) uint64 {
	block := philox.Block(key, uint32(index), uint32(index>>32), math.MaxUint32, 0)
	return uint64(block[1])<<32 | uint64(block[0])
}

// positions lists the position of each element.
func (b *block) positions() operand {
	place, list := b.place(positionOperand), b.buffer(positionBuffer, 8)
	all := elements[int](list, b.n)
	for r := range b.rows {
		position, row := int(place.Address)+r*place.Row, all[r*b.columns:][:b.columns]
		for c := range row {
			row[c] = position
			position += place.Col
		}
	}
	return list
}

func (b *block) setCounter(word, attempt int) {
	b.args.Scalars[0], b.args.Scalars[1], b.args.Scalars[2] = b.key, uint64(word), uint64(attempt)
}

// wordsAt gives a word of each of n listed positions. It lasts until word ± 3 is asked for.
func (b *block) wordsAt(positions operand, n, word, attempt int) operand {
	words := b.buffer(wordBuffer+word%3, 4)
	b.setCounter(word, attempt)
	b.apply(&random.WordsAt, n, positions, words)
	return words
}

// words gives a word of each element's first attempt.
func (b *block) words(word int) operand {
	place, rows, run := b.place(positionOperand), b.rows, b.columns
	if contiguous(place, 1, rows, run) {
		rows, run = 1, b.n
	} else if place.Col != 1 || run < shortestRun {
		return b.wordsAt(b.positions(), b.n, word, 0)
	}
	b.setCounter(word, 0)
	// A run starts with a whole block of four words, and so up to three words early.
	words := b.buffer(wordBuffer+word%3, 4)
	words.address += 4 * (place.Address % 4)
	for r := range rows {
		position := int(place.Address) + r*place.Row
		early := position & 3
		start := words.address + uintptr(4*(r*run-early))
		b.args.Data[0], b.args.First, b.args.N = start, position-early, run+early
		for i, address := range b.ahead {
			if b.args.Data[1+i] = start; address != 0 {
				b.args.Data[1+i], b.ahead[i] = address, address+uintptr(4*run)
			}
		}
		before := (*[3]uint32)(kernel.Pointer(start))
		saved := *before
		random.Words.Run(b.isa, &b.args)
		copy(before[:early], saved[:])
	}
	return words
}

// pair joins two words of n elements.
func (b *block) pair(upper, lower operand, n int) operand {
	pairs := b.buffer(pairBuffer, 8)
	b.apply(&random.Join, n, upper, lower, pairs)
	return pairs
}

// A method makes attempts from one word, a pair, or a pair and a third word.
type method struct {
	kernel *kernel.Kernel
	words  int
}

// reject repeats attempts until each element has a draw. Draws and parameters have 8 bytes. The
// methods take turns with the words of one attempt, and each refuses the elements that belong to another.
func (b *block) reject(methods []method, parameters ...operand) operand {
	// The output may be a parameter, which later attempts still read.
	draws := b.buffer(resultBuffer, 8)
	pending, count := elements[uint16](b.buffer(pendingBuffer, 2), b.n), 0
	var words [3]operand
	for i := range methods[0].words {
		words[i] = b.words(i)
	}
	refused := b.try(methods[0], b.n, words, parameters, draws)
	for i := 0; ; i++ {
		next := bytes.IndexByte(refused[i:], 1)
		if next < 0 {
			break
		}
		i += next
		pending[count] = uint16(i)
		count++
	}
	for turn := 1; count > 0; turn++ {
		count = b.retry(methods[turn%len(methods)], turn/len(methods), pending[:count], parameters, elements[uint64](draws, b.n))
	}
	return draws
}

// try makes n attempts, and returns a 1 for each that is refused.
func (b *block) try(m method, n int, words [3]operand, parameters []operand, candidates operand) []byte {
	all, count := [kernel.MaxData]operand{words[0], words[2]}, max(m.words-1, 1)
	if m.words > 1 {
		all[0] = b.pair(words[0], words[1], n)
	}
	count += copy(all[count:], parameters)
	refused := b.buffer(refusedBuffer, 1)
	all[count], all[count+1] = candidates, refused
	b.apply(m.kernel, n, all[:count+2]...)
	return elements[byte](refused, n)
}

// retry packs the pending elements together, so that their attempts fill whole vectors.
// It moves those that are refused again to the front of the list, and counts them.
func (b *block) retry(m method, attempt int, pending []uint16, parameters []operand, draws []uint64) int {
	n, place, positions := len(pending), b.place(positionOperand), b.buffer(positionBuffer, 8)
	list, columns := elements[int](positions, n), uint16(b.columns)
	for k, i := range pending {
		list[k] = int(place.Address) + int(i/columns)*place.Row + int(i%columns)*place.Col
	}
	var words, compact [3]operand
	for i := range m.words {
		words[i] = b.wordsAt(positions, n, i, attempt)
	}
	for p, parameter := range parameters {
		if compact[p] = parameter; parameter.step != 0 {
			compact[p] = b.buffer(compactBuffer+p, 8)
			packed := elements[uint64](compact[p], n)
			for k, i := range pending {
				packed[k] = at[uint64](parameter, int(i))
			}
		}
	}
	candidates, left := b.buffer(candidateBuffer, 8), 0
	for k, refused := range b.try(m, n, words, compact[:len(parameters)], candidates) {
		i := pending[k]
		draws[i], pending[left] = at[uint64](candidates, k), i
		left += int(refused)
	}
	return left
}
