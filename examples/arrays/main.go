// Arrays standardises a table, classifies its rows by their nearest centre, and merges statistics.
//
//	go run ./examples/arrays
package main

import (
	"errors"
	"fmt"
	"log"

	"ndops/core"
	"ndops/core/ops"
)

const rows, columns, centreCount = 4, 3, 2

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func shaped[T core.Element](data []T, shape ...int) core.Array {
	a, err := core.Shaped(data, shape...)
	check(err)
	return a
}

func main() {
	bytes := []uint8{1, 10, 200, 3, 10, 200, 1, 30, 100, 3, 30, 100}
	table := shaped(bytes, rows, columns)

	// Reductions down the columns. The bytes are widened block by block.
	mean, spread := make([]float32, columns), make([]float32, columns)
	ddof := core.Int(0)
	check(core.Reduce(ops.Mean, table, []int{0}, core.Vector(mean), nil))
	check(core.SummaryStats(ops.Std, table, []int{0}, core.Vector(spread), nil, ddof))
	fmt.Printf("mean: %.2f\nstd: %.2f\n", mean, spread)

	// Two ways to meet each row with a vector: NumPy's, and ND4J's, which names the dimension.
	standard := make([]float32, rows*columns)
	z := shaped(standard, rows, columns)
	check(core.Pairwise(ops.Subtract, table, core.Vector(mean), z, nil))
	check(core.Broadcast(ops.Divide, z, core.Vector(spread), []int{1}, z, nil))
	fmt.Printf("row 0: %.2f\n", standard[:columns])

	// Seen as rows × 1 × columns, z broadcasts against the centres.
	centres := shaped([]float32{-1, -1, 1, 1, 1, -1}, centreCount, columns)
	weights, labels := make([]float32, rows*centreCount), make([]int64, rows)
	d := shaped(weights, rows, centreCount)
	check(core.Reduce3(ops.Sqeuclidean, shaped(standard, rows, 1, columns), centres, []int{2}, d, nil))
	check(core.IndexReduce(ops.Argmin, d, []int{1}, core.Vector(labels), nil))
	fmt.Println("labels:", labels)

	// Distances become weights, in place: softmax(−√d / 2) of each row.
	check(core.Transform(ops.Sqrt, d, d, nil))
	check(core.Scalar(ops.Multiply, d, core.Float(-0.5), d, nil))
	check(core.TransformAlong(ops.Softmax, d, []int{1}, d, nil))
	fmt.Printf("weights of row 1: %.2f\n", weights[centreCount:2*centreCount])

	// The statistics of data that arrives a row at a time.
	whole, part := make([]core.Summary, 1), make([]core.Summary, 1)
	state, err := core.Summaries(part)
	check(err)
	for i := range rows {
		check(core.SummaryStats(ops.Summary, core.Vector(bytes[i*columns:][:columns]), core.AllDims(), state, nil))
		check(core.MergeSummaries(whole, part))
	}
	fmt.Printf("%d values from %g to %g, mean %.2f\n", whole[0].Count, whole[0].Min, whole[0].Max, whole[0].Mean)

	// A refused call has a kind and a message, and writes nothing.
	if err := core.Reduce(ops.Sum, table, []int{2}, core.Vector(mean), nil); errors.Is(err, core.ErrAxis) {
		fmt.Println("refused:", err)
	}
}
