package word2vec

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// keepBelow fills in, for each word, the 32-bit draw up to which one of its tokens is kept.
func keepBelow(keep []uint32, counts []int, sample float64) {
	total := 0
	for _, count := range counts {
		total += count
	}
	for word, count := range counts {
		keep[word] = math.MaxUint32
		if ratio := sample * float64(total) / float64(count); ratio > 0 && ratio < 1 {
			keep[word] = uint32(min(math.Sqrt(ratio)+ratio, 1) * math.MaxUint32)
		}
	}
}

// noise draws words by Walker's alias method: a fair choice of a slot, and then of the slot's own
// word or its alias. That is one memory access, in a table as small as the vocabulary.
type noise []noiseSlot

type noiseSlot struct {
	own   uint32 // the chance of the slot's own word, out of 2³²
	alias int32
}

func (n noise) draw(random uint64) int {
	word, fraction := bits.Mul64(random, uint64(len(n)))
	slot := n[word]
	// Without a branch, which would be a coin toss.
	aliased := (int(slot.own) - int(fraction>>32) - 1) >> 63
	return int(word)&^aliased | int(slot.alias)&aliased
}

// build weighs each word by its count to the power 0.75. mass and stacks are scratch, one for each word.
func (n noise) build(counts []int, mass []float64, stacks []int32) {
	total := 0.0
	for word, count := range counts {
		root := math.Sqrt(float64(count))
		mass[word] = root * math.Sqrt(root)
		total += mass[word]
	}
	// Words that fill less than a slot are stacked from the front, and the others from the back.
	light, heavy := 0, len(n)
	for word := range n {
		n[word].alias = int32(word)
		if mass[word] *= float64(len(n)) / total; mass[word] < 1 {
			stacks[light] = int32(word)
			light++
		} else {
			heavy--
			stacks[heavy] = int32(word)
		}
	}
	for light > 0 && heavy < len(n) {
		word, donor := stacks[light-1], stacks[heavy]
		n[word].own, n[word].alias = uint32(mass[word]*(1<<32)), donor
		if mass[donor] -= 1 - mass[word]; mass[donor] < 1 {
			stacks[light-1] = donor
			heavy++
		} else {
			light--
		}
	}
}

// maxDepth bounds a Huffman code: a deeper one needs a corpus of 4·10¹³ tokens, the 67th Fibonacci number.
const maxDepth = 64

// A tree is a Huffman tree. It has an entry for each word and then for each inner node but the
// root, which is the last. An entry is twice the number of its parent among the inner nodes, plus its code.
type tree []uint32

// build merges the two lightest nodes until one is left. order and weights are scratch, one for each word.
func (t tree) build(counts []int, order []int32, weights []int) {
	words := len(counts)
	for i := range order {
		order[i] = int32(words - 1 - i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(counts[a], counts[b]), cmp.Compare(b, a)) })
	// Inner nodes arise in order of weight, so two queues do for a heap.
	leaf, inner := 0, 0
	for parent := range words - 1 {
		weights[parent] = 0
		for code := range 2 {
			node, weight := words+inner, weights[inner]
			if leaf < words && (inner == parent || max(counts[order[leaf]], 1) <= weight) {
				node, weight = int(order[leaf]), max(counts[order[leaf]], 1)
				leaf++
			} else {
				inner++
			}
			t[node] = uint32(2*parent + code)
			weights[parent] += weight
		}
	}
}

// path lists the inner nodes from a word up to the root, with a bit of labels, 1 − code, for each.
func (t tree) path(word int, room []int) (nodes []int, labels uint) {
	nodes = room[:0]
	for node, words := word, len(t)/2+1; node < len(t); {
		parent := int(t[node] >> 1)
		labels |= uint(^t[node]&1) << len(nodes)
		nodes = append(nodes, parent)
		node = words + parent
	}
	return nodes, labels
}
