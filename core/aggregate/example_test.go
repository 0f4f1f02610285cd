package aggregate_test

import (
	"fmt"

	"ndops/core"
	"ndops/core/aggregate"
)

// One item adds a vector to three rows of a table, at three rates.
func ExampleRun() {
	values := make([]float32, 6)
	table, _ := core.Shaped(values, 3, 2)
	err := aggregate.Run(aggregate.Items{{Op: aggregate.Axpy, Arguments: []aggregate.Argument{
		aggregate.X.Array(core.Vector([]float32{1, 2})),
		aggregate.Y.Array(table),
		aggregate.YIndex.Array(core.Vector([]int32{2, 0, 2})),
		aggregate.Alpha.Array(core.Vector([]float64{1, 10, 100})),
	}}}, aggregate.InOrder, nil)
	fmt.Println(values, err)
	// Output: [10 20 0 0 101 202] <nil>
}
