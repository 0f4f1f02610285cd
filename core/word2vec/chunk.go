package word2vec

import (
	"math/bits"
	"slices"
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/native/kernel/aggregate"
	"ndops/native/memory"
	"ndops/native/pool"
)

// chunkTokens is the usual length of a task. Its ends move to the end of a sentence, so only a
// sentence longer than this is ever cut.
const chunkTokens = 8192

// border is where a chunk starts.
func (m *model[T]) border(chunk int) int {
	start := min(chunk*chunkTokens, len(m.tokens))
	rest := m.tokens[start:min(start+chunkTokens, len(m.tokens))]
	if end := slices.Index(rest, EndOfSentence); start > 0 && end >= 0 {
		return start + end
	} else if start > 0 && start+len(rest) == len(m.tokens) {
		return len(m.tokens)
	}
	return start
}

// A learner trains on one chunk.
type learner[T aggregate.Float] struct {
	*model[T]
	worker *pool.Worker
	draws  aggregate.Draws
	work   int // table elements updated since the last look at the clock

	mean, errors      []T
	softmax, sampling aggregate.Round[T]
	// The target's Huffman path.
	path       []int
	pathLabels uint
	// The target and its noise words. Those of the next update are drawn early, to be prefetched.
	samples, nextSamples []int
}

func (m *model[T]) scratchBytes() int {
	return 2*memory.Align(m.width*int(unsafe.Sizeof(T(0)))) + 2*memory.Align(8*(1+m.Negative)) + 8*(maxDepth+2*chunkTokens)
}

// Do trains on one chunk of one epoch. Its random numbers depend on the task alone.
func (m *model[T]) Do(w *pool.Worker, task int) {
	l := learner[T]{model: m, worker: w, draws: aggregate.Draws(m.Seed).Split(trainStream).Split(task)}
	l.softmax = aggregate.Round[T]{Table: m.syn1, Limit: aggregate.SoftmaxLimit}
	l.sampling = aggregate.Round[T]{Table: m.syn1neg, Limit: aggregate.NoLimit}
	room := w.Scratch
	l.mean, room = memory.Slice[T](room, m.width)
	l.errors, room = memory.Slice[T](room, m.width)
	path, room := memory.Slice[int](room, maxDepth)
	l.path = path[:0]
	l.samples, room = memory.Slice[int](room, 1+m.Negative)
	l.nextSamples, room = memory.Slice[int](room, 1+m.Negative)
	kept, _ := memory.Slice[int](room, 2*chunkTokens)
	l.drawSamples(0)

	chunks := ints.CeilDiv(len(m.tokens), chunkTokens)
	epoch, start, end := task/chunks, m.border(task%chunks), m.border(task%chunks+1)
	slope := (m.MinAlpha - m.Alpha) / float64(m.Epochs*len(m.tokens))
	for at := start; at < end; at++ {
		first, count := at, 0
		for ; at < end && m.tokens[at] != EndOfSentence; at++ {
			word := m.tokens[at]
			kept[count] = int(word)
			if uint32(l.draws.Next()) <= m.keep[word] {
				count++
			}
		}
		alpha := m.Alpha + slope*float64(epoch*len(m.tokens)+first)
		if count > 1 && !l.sentence(kept[:count], alpha, slope*float64(at-first)/float64(count)) {
			return
		}
	}
	if m.Progress != nil {
		m.Progress.Add(int64(end - start))
	}
}

// sentence trains on each word, at a rate that changes by step. It returns false if the call has stopped.
func (l *learner[T]) sentence(words []int, alpha, step float64) bool {
	k, last := l.kernels, len(words)-1
	for i, target := range words {
		l.softmax.Alpha, l.sampling.Alpha = T(alpha+step*float64(i)), T(alpha+step*float64(i))
		if l.HierarchicSoftmax {
			l.path, l.pathLabels = l.tree.path(target, l.path)
		}
		if coming := i + 1 + l.Window; coming <= last {
			k.Prefetch(l.syn0.Row(words[coming], l.width))
		}
		reach, _ := bits.Mul64(l.draws.Next(), uint64(l.Window))
		before, after := words[max(i-1-int(reach), 0):i], words[i+1:min(i+1+int(reach), last)+1]
		next := words[min(i+1, last)]

		if !l.SkipGram {
			clear(l.mean)
			share := 1 / T(len(before)+len(after))
			k.Collect(share, l.mean, l.syn0, before)
			k.Collect(share, l.mean, l.syn0, after)
			l.learn(l.mean, l.nextUpdate(target, next))
			k.Spread(l.errors, l.syn0, before)
			k.Spread(l.errors, l.syn0, after)
			if l.stopped(len(before) + len(after)) {
				return false
			}
			continue
		}
		for _, side := range [...][]int{before, after} {
			for _, neighbour := range side {
				h, samples := l.syn0.Row(neighbour, l.width), l.nextUpdate(target, next)
				if !l.HierarchicSoftmax && k.Group(samples) == len(samples) {
					// One kernel takes all the rows, and so it can add the error to h itself.
					k.Learn(&l.sampling, h, h, samples, 1, &l.nextSamples[0])
				} else {
					l.learn(h, samples)
					k.Axpy(1, l.errors, h)
				}
				if l.stopped(1) {
					return false
				}
			}
		}
	}
	return true
}

// stopped counts the work of an update with so many input rows, and now and then asks the pool.
func (l *learner[T]) stopped(inputs int) bool {
	const workBetweenLooks, costOfRow = 1 << 19, 32
	if l.work += (inputs + l.Negative + len(l.path)) * (l.width + costOfRow); l.work < workBetweenLooks {
		return false
	}
	l.work = 0
	return l.worker.Stopped()
}

// drawSamples draws the noise words of the next update, and guesses its target.
func (l *learner[T]) drawSamples(target int) {
	samples, noise, draws := l.nextSamples, l.noise, l.draws
	samples[0] = target
	for i := 1; i < len(samples); i++ {
		samples[i] = noise.draw(draws.Next())
	}
	l.draws = draws
}

// nextUpdate returns the rows of syn1neg to train: the target, and those noise words that differ from it.
func (l *learner[T]) nextUpdate(target, nextTarget int) []int {
	if l.Negative == 0 {
		return nil
	}
	l.samples, l.nextSamples = l.nextSamples, l.samples
	l.drawSamples(nextTarget)
	samples, count := l.samples, 1
	samples[0] = target
	for _, word := range samples[1:] {
		samples[count] = word
		if word != target {
			count++
		}
	}
	return samples[:count]
}

// learn trains the output rows on h, and leaves h's error in l.errors.
func (l *learner[T]) learn(h []T, samples []int) {
	k := l.kernels
	clear(l.errors)
	if l.HierarchicSoftmax {
		for done := 0; done < len(l.path); {
			rows := l.path[done:][:k.Group(l.path[done:])]
			k.Learn(&l.softmax, h, l.errors, rows, l.pathLabels>>done, &rows[0])
			done += len(rows)
		}
	}
	for done := 0; done < len(samples); {
		rows := samples[done:][:k.Group(samples[done:])]
		k.Learn(&l.sampling, h, l.errors, rows, 1>>done, &l.nextSamples[done])
		done += len(rows)
	}
}
