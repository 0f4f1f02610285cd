package word2vec

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
)

func BenchmarkTrain(b *testing.B) {
	const words, width = 8000, 100
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.05, 10, words-1)
	tokens := make([]int32, 100_000)
	for i := range tokens {
		if tokens[i] = int32(zipf.Uint64()); i%1000 == 0 {
			tokens[i] = EndOfSentence
		}
	}
	vectors, err := core.Shaped(make([]float32, words*width), words, width)
	require.NoError(b, err)
	for _, mode := range []string{"sg", "cbow", "sg-hs", "cbow-hs"} {
		for _, threads := range []int{1, 2} {
			b.Run(fmt.Sprint(mode, "/", threads), func(b *testing.B) {
				s := Defaults()
				s.Epochs, s.SkipGram = 1, mode[0] == 's'
				if len(mode) > 4 {
					s.HierarchicSoftmax, s.Negative = true, 0
				}
				for b.Loop() {
					require.NoError(b, Train(tokens, vectors, s, &core.Options{Threads: threads}))
				}
			})
		}
	}
}
