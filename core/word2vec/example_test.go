package word2vec_test

import (
	"fmt"
	"slices"

	"ndops/core"
	"ndops/core/word2vec"
)

// Words 0 and 1 keep the same company, and word 2 does not.
func ExampleTrain() {
	const end = word2vec.EndOfSentence
	tokens := slices.Repeat([]int32{3, 0, 4, end, 3, 1, 4, end, 5, 2, 6, end}, 200)
	values := make([]float32, 7*8)
	vectors, _ := core.Shaped(values, 7, 8)
	settings := word2vec.Defaults()
	settings.Sample, settings.Deterministic = 0, true
	err := word2vec.Train(tokens, vectors, settings, nil)

	distance := func(a, b int) (sum float32) {
		for i := range 8 {
			sum += (values[8*a+i] - values[8*b+i]) * (values[8*a+i] - values[8*b+i])
		}
		return sum
	}
	fmt.Println(10*distance(0, 1) < distance(0, 2), err)
	// Output: true <nil>
}
