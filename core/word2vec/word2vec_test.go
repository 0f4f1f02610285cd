package word2vec

import (
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"ndops/core"
	"ndops/core/internal/ints"
	"ndops/native/kernel/kerneltest"
	"ndops/native/memory"
)

var someCounts = rapid.SliceOfN(rapid.OneOf(rapid.IntRange(1, 5), rapid.IntRange(1, 1e9)), 1, 60)

func TestNoiseFollowsTheCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counts := append(someCounts.Draw(t, "counts"), 0)
		words := len(counts)
		n := make(noise, words)
		n.build(counts, make([]float64, words), make([]int32, words))
		chances, total := make([]float64, words), 0.0
		for word, slot := range n {
			own := float64(slot.own) / (1 << 32)
			chances[word] += own / float64(words)
			chances[slot.alias] += (1 - own) / float64(words)
			total += math.Pow(float64(counts[word]), 0.75)
		}
		for word, count := range counts {
			require.InDelta(t, math.Pow(float64(count), 0.75)/total, chances[word], 1e-9)
		}
	})
	halves := noise{{own: 1 << 31, alias: 1}, {own: 0, alias: 0}}
	require.Equal(t, []int{0, 1, 0}, []int{halves.draw(1<<62 - 1), halves.draw(1 << 62), halves.draw(1 << 63)})
}

func TestTreeIsAnOptimalPrefixCode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counts := someCounts.Draw(t, "counts")
		words := len(counts)
		tree := make(tree, 2*words-2)
		tree.build(counts, make([]int32, words), make([]int, words))
		length, firstSteps := 0, map[[2]int]bool{}
		for word, count := range counts {
			nodes, labels := tree.path(word, nil)
			if length += count * len(nodes); words > 1 {
				require.Equal(t, words-2, nodes[len(nodes)-1])
				firstSteps[[2]int{nodes[0], int(labels & 1)}] = true
			}
		}
		require.True(t, words == 1 || len(firstSteps) == words)
		shortest := 0
		for rest := slices.Clone(counts); len(rest) > 1; {
			slices.Sort(rest)
			shortest += rest[0] + rest[1]
			rest = append(rest[2:], rest[0]+rest[1])
		}
		require.Equal(t, shortest, length)
	})
}

func TestSubsampling(t *testing.T) {
	keep := make([]uint32, 3)
	keepBelow(keep, []int{9990, 10, 0}, 1e-3)
	require.InEpsilon(t, math.Sqrt(1e-3/0.999)+1e-3/0.999, float64(keep[0])/(1<<32), 1e-6)
	require.Equal(t, uint32(math.MaxUint32), keep[1])
}

func TestChunksCoverTheCorpusAndCutOnlyLongSentences(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, longest := model[float32]{}, 0
		for _, length := range rapid.SliceOfN(rapid.IntRange(0, 3*chunkTokens), 1, 4).Draw(t, "lengths") {
			m.tokens, longest = append(append(m.tokens, EndOfSentence), make([]int32, length)...), max(longest, length)
		}
		chunks := ints.CeilDiv(len(m.tokens), chunkTokens)
		require.Equal(t, []int{0, len(m.tokens)}, []int{m.border(0), m.border(chunks)})
		for chunk := range chunks {
			start, end := m.border(chunk), m.border(chunk+1)
			require.True(t, start <= end && end-start <= 2*chunkTokens)
			require.True(t, end == len(m.tokens) || m.tokens[end] == EndOfSentence || longest >= chunkTokens)
		}
	})
}

// table is outside the Go heap, where the race detector lets lock-free training be.
func table(t *testing.T, words, width int) ([]float32, core.Array) {
	values, _ := memory.Slice[float32](kerneltest.NewGuarded(t, 4*words*width).Edge(4*words*width, true), words*width)
	vectors, err := core.Shaped(values, words, width)
	require.NoError(t, err)
	return values, vectors
}

func TestProgressReachesTheTotal(t *testing.T) {
	tokens := slices.Repeat([]int32{0, 1, 2, 1, EndOfSentence}, 5000)
	_, vectors := table(t, 3, 5)
	s := Defaults()
	s.Progress, s.HierarchicSoftmax, s.Epochs = new(atomic.Int64), true, 2
	require.NoError(t, Train(tokens, vectors, s, &core.Options{Threads: 3}))
	require.EqualValues(t, 2*len(tokens), s.Progress.Load())
}

func TestPollCancels(t *testing.T) {
	_, vectors := table(t, 2, 5)
	s := Defaults()
	s.Sample, s.Window, s.Negative = 0, math.MaxInt, maxNegative
	err := Train(slices.Repeat([]int32{0, 1}, 4000), vectors, s, &core.Options{Poll: func() bool { return true }})
	require.ErrorIs(t, err, core.ErrInterrupted)
}

func TestBadTokensWriteNothing(t *testing.T) {
	values, vectors := table(t, 2, 5)
	require.EqualError(t, Train([]int32{0, 1, 2}, vectors, Defaults(), nil), "token 2 is 2, but vectors has 2 rows")
	require.EqualError(t, Train([]int32{-2}, vectors, Defaults(), nil), "token 0 is -2, but vectors has 2 rows")
	require.EqualError(t, Train(nil, vectors, Defaults(), nil), "there are no words among the tokens")
	require.Equal(t, make([]float32, 10), values)
}
