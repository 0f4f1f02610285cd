package word2vec

import (
	"slices"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/native/kernel/aggregate"
	"ndops/native/memory"
	"ndops/native/pool"
	"ndops/native/status"
)

// A model is all that the workers of one training share.
type model[T aggregate.Float] struct {
	Params
	kernels             *aggregate.Kernels[T]
	tokens              []int32
	words, width        int
	syn0, syn1, syn1neg aggregate.Table[T]
	keep                []uint32
	noise               noise
	tree                tree
}

// The streams that derive from the seed.
const (
	startStream = iota
	trainStream
)

// setupBlock is the tokens or table elements that a task of the set-up takes.
const setupBlock = 1 << 17

type jobFunc func(w *pool.Worker, task int)

func (f jobFunc) Do(w *pool.Worker, task int) { f(w, task) }

// alloc returns n zeros that live until the call ends, or nil once *err is set.
func alloc[V any](c *pool.Call, n int, err *error) []V {
	values := allocRaw[V](c, n, err)
	clear(values)
	return values
}

func allocRaw[V any](c *pool.Call, n int, err *error) (values []V) {
	if *err == nil {
		values, *err = pool.Make[V](c, n)
	}
	return values
}

func train[T aggregate.Float](c *pool.Call, tokens []int32, vectors *engine.Array, p Params) error {
	m := &model[T]{
		Params: p, kernels: aggregate.For[T](c.ISA), tokens: tokens,
		words: vectors.Shape[0], width: vectors.Shape[1],
		syn0: aggregate.Table[T]{Data: (*T)(vectors.Data), Stride: vectors.Strides[0] * vectors.DType.Size()},
	}
	m.Window = min(m.Window, 1<<31)
	if err := m.survey(c); err != nil {
		return err
	}
	tasks, workers := m.Epochs*ints.CeilDiv(len(tokens), chunkTokens), 1
	if !m.Deterministic {
		const costOfToken = 256 // at the least
		workers = min(c.Workers(min(m.Epochs*len(tokens), 1<<40)*costOfToken, 0), max(tasks, 1))
	}
	if err := c.Reserve(workers, m.scratchBytes()); err != nil {
		return err
	}
	if err := m.makeTables(c, workers); err != nil {
		return err
	}
	return c.RunInOrder(m, tasks, workers)
}

// survey checks and counts the tokens, and builds what depends on the counts.
func (m *model[T]) survey(c *pool.Call) (err error) {
	counts := alloc[int](c, m.words, &err)
	if err != nil {
		return err
	}
	var refusal error
	err = c.Run(jobFunc(func(_ *pool.Worker, task int) {
		start := task * setupBlock
		for i, token := range m.tokens[start:min(start+setupBlock, len(m.tokens))] {
			if uint(token) < uint(len(counts)) {
				counts[token]++
			} else if token != EndOfSentence && refusal == nil {
				refusal = status.Errorf(status.Value, "token %d is %d, but vectors has %d rows", start+i, token, m.words)
			}
		}
	}), ints.CeilDiv(len(m.tokens), setupBlock), 1)
	if err == nil {
		err = refusal
	}
	if err == nil && slices.Max(counts) == 0 {
		err = status.Errorf(status.Value, "there are no words among the tokens")
	}

	order := alloc[int32](c, m.words, &err)
	if m.keep = alloc[uint32](c, m.words, &err); err == nil {
		keepBelow(m.keep, counts, m.Sample)
	}
	if m.Negative > 0 {
		m.noise = alloc[noiseSlot](c, m.words, &err)
		if mass := alloc[float64](c, m.words, &err); err == nil {
			m.noise.build(counts, mass, order)
		}
	}
	if m.HierarchicSoftmax {
		m.tree = alloc[uint32](c, 2*m.words-2, &err)
		if weights := alloc[int](c, m.words, &err); err == nil {
			m.tree.build(counts, order, weights)
		}
	}
	return err
}

// makeTables starts the output tables at zero, and the word vectors uniform within ±1/width.
func (m *model[T]) makeTables(c *pool.Call, workers int) (err error) {
	size := int(unsafe.Sizeof(T(0)))
	stride := m.width * size
	if stride > 2*memory.Alignment {
		stride = memory.Align(stride) // no vector straddles two cache lines, and no two rows share one
	}
	output := func(wanted bool) (t aggregate.Table[T]) {
		if wanted {
			t.Data, t.Stride = unsafe.SliceData(allocRaw[T](c, m.words*stride/size, &err)), stride
		}
		return t
	}
	if m.syn1, m.syn1neg = output(m.HierarchicSoftmax), output(m.Negative > 0); err != nil {
		return err
	}
	rows, streams := ints.CeilDiv(setupBlock, m.width), aggregate.Draws(m.Seed).Split(startStream)
	return c.Run(jobFunc(func(_ *pool.Worker, task int) {
		for word := task * rows; word < min((task+1)*rows, m.words); word++ {
			draws, row, scale := streams.Split(word), m.syn0.Row(word, m.width), 0x1p-63/float64(m.width)
			for i := range row {
				row[i] = T(float64(int64(draws.Next())) * scale)
			}
			for _, t := range [...]aggregate.Table[T]{m.syn1, m.syn1neg} {
				if t.Data != nil {
					clear(t.Row(word, m.width))
				}
			}
		}
	}), ints.CeilDiv(m.words, rows), workers)
}
