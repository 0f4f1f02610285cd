// Package word2vec trains word vectors, with the kernels of the SkipGram and CBOW aggregates.
package word2vec

import (
	"fmt"
	"math"
	"sync/atomic"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/native/pool"
	"ndops/native/status"
)

// EndOfSentence is the token between sentences. No window reaches across it.
const EndOfSentence = -1

// maxNegative is the most noise words that one update may draw.
const maxNegative = 1 << 16

// Params say how to train. Start from Defaults.
type Params struct {
	// SkipGram predicts a word from each of its neighbours. Otherwise CBOW predicts it from their mean.
	SkipGram bool
	// HierarchicSoftmax trains on a Huffman tree of the words. Negative is the number of noise words
	// of an update, drawn by count to the power 0.75. At least one of the two must be on.
	HierarchicSoftmax bool
	Negative          int
	// Window is the farthest that a neighbour may be. Each word draws its own, from 1 to Window.
	Window int
	// Sample thins out frequent words. A word whose share of the corpus is f is kept with probability
	// √(Sample/f) + Sample/f. 0 keeps all.
	Sample float64
	// The learning rate falls linearly from Alpha to MinAlpha over all Epochs.
	Alpha, MinAlpha float64
	Epochs          int
	Seed            uint64
	// Deterministic makes every update in order, on one worker, so that the vectors do not depend on
	// the number of threads. Otherwise workers update the tables without locks.
	Deterministic bool
	// Progress, unless nil, grows by Epochs·len(tokens) in the course of training.
	Progress *atomic.Int64
}

// Defaults is skip-gram with negative sampling.
func Defaults() Params {
	return Params{SkipGram: true, Negative: 5, Window: 5, Sample: 1e-3, Alpha: 0.025, MinAlpha: 1e-4, Epochs: 5}
}

// Train fills vectors, a float32 or float64 matrix with a contiguous row for each word. A token is
// a row number or EndOfSentence. Scratch space is another such matrix for each of hierarchic softmax
// and negative sampling, and under 64 bytes a word.
func Train(tokens []int32, vectors core.Array, p Params, o *core.Options) (err error) {
	c := pool.Begin("word2vec", (*pool.Options)(o))
	defer c.End(&err)
	table := engine.View(vectors)
	if err := p.check(len(tokens)); err != nil {
		return err
	}
	if err := checkVectors(&table); err != nil {
		return err
	}
	if c.Traced() {
		c.Describe("word2vec", fmt.Sprintf("%d tokens, %v", len(tokens), table), 4*len(tokens)*p.Epochs)
	}
	if table.DType == core.Float32 {
		return train[float32](c, tokens, &table, p)
	}
	return train[float64](c, tokens, &table, p)
}

func (p *Params) check(tokens int) error {
	switch {
	case p.Window < 1:
		return status.Errorf(status.Value, "window must be at least 1, not %d", p.Window)
	case p.Negative < 0 || p.Negative > maxNegative:
		return status.Errorf(status.Value, "negative must be from 0 to %d, not %d", maxNegative, p.Negative)
	case p.Negative == 0 && !p.HierarchicSoftmax:
		return status.Errorf(status.Value, "there is nothing to train: turn on hierarchic softmax (hs), or make negative at least 1")
	case !(p.Sample >= 0 && p.Sample < 1):
		return status.Errorf(status.Value, "sample is a share of the corpus, at least 0 and below 1, not %v", p.Sample)
	case !(p.Alpha > 0) || math.IsInf(p.Alpha, 0):
		return status.Errorf(status.Value, "alpha must be positive and finite, not %v", p.Alpha)
	case !(p.MinAlpha >= 0 && p.MinAlpha <= p.Alpha):
		return status.Errorf(status.Value, "min_alpha must be from 0 to alpha, %v, not %v", p.Alpha, p.MinAlpha)
	case p.Epochs < 0:
		return status.Errorf(status.Value, "epochs must not be negative, and is %d", p.Epochs)
	case p.Epochs > math.MaxInt>>3/max(tokens, 1):
		return status.Errorf(status.Overflow, "%d epochs of %d tokens are too many to count", p.Epochs, tokens)
	}
	return nil
}

func checkVectors(vectors *engine.Array) error {
	if err := vectors.CheckOutput("vectors"); err != nil {
		return err
	}
	switch shape := vectors.Shape; {
	case vectors.DType != core.Float32 && vectors.DType != core.Float64:
		return status.Errorf(status.Type, "vectors is %v: train in float32 or float64, and convert the result", vectors.DType)
	case len(shape) != 2 || shape[0] < 1 || shape[0] > math.MaxInt32 || shape[1] < 1:
		return status.Errorf(status.Value, "vectors must have from 1 to 2³¹−1 rows, and at least one column, but is %v", *vectors)
	case vectors.Strides[1] != 1 && shape[1] > 1:
		return status.Errorf(status.Value, "the rows of vectors must be contiguous: use C order")
	}
	return nil
}
