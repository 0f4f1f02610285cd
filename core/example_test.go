package core_test

import (
	"errors"
	"fmt"

	"ndops/core"
	"ndops/core/ops"
)

func ExampleTransform() {
	data := []float32{-2, 0, 3}
	x := core.Vector(data)
	err := core.Transform(ops.LeakyRelu, x, x, nil, core.Float(0.25))
	fmt.Println(data, err)
	// Output: [-0.5 0 3] <nil>
}

func ExampleReduce() {
	x, _ := core.Shaped([]float32{1, 2, 3, 4, 5, 6, 7, 8}, 2, 2, 2)
	sums := make([]float32, 2)
	err := core.Reduce(ops.Sum, x, []int{2, 0}, core.Vector(sums), nil)
	fmt.Println(sums, err)

	err = core.Reduce(ops.Sum, x, []int{3}, core.Vector(sums), nil)
	fmt.Println(errors.Is(err, core.ErrAxis), err)
	// Output:
	// [14 22] <nil>
	// true axis 3 is out of bounds for array of dimension 3
}

func ExampleScalar() {
	pixels, bright := []uint8{10, 200, 255}, make([]bool, 3)
	err := core.Scalar(ops.Greater, core.Vector(pixels), core.Int(128), core.Vector(bright), nil)
	fmt.Println(bright, err)
	// Output: [false true true] <nil>
}

func ExampleScalarAlong() {
	data := []int32{1, 2, 3, 4, 5, 6}
	x, _ := core.Shaped(data, 2, 3)
	err := core.ScalarAlong(ops.Subtract, x, core.Vector([]int32{3, 6}), []int{1}, x, nil)
	fmt.Println(data, err)
	// Output: [-2 -1 0 -2 -1 0] <nil>
}

func ExampleBroadcast() {
	data := []float64{1, 2, 3, 4, 5, 6}
	x, _ := core.Shaped(data, 1, 3, 2)
	err := core.Broadcast(ops.Add, x, core.Vector([]float64{1, 2, 3}), []int{1}, x, nil)
	fmt.Println(data, err)
	// Output: [2 3 5 6 8 9] <nil>
}

func ExampleCondition() {
	position := []int64{0}
	z, _ := core.Shaped(position)
	err := core.IndexReduce(ops.LastIndex, core.Vector([]float32{-3, 1, 2.5, 0}), core.AllDims(), z, nil,
		core.Condition(ops.AbsGreater, core.Int(2), core.Int(0))...)
	fmt.Println(position[0], err)
	// Output: 2 <nil>
}

func ExampleMergeSummaries() {
	states := make([]core.Summary, 2)
	x, _ := core.Shaped([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	z, _ := core.Summaries(states, 2)
	err := errors.Join(core.SummaryStats(ops.Summary, x, []int{1}, z, nil), core.MergeSummaries(states[:1], states[1:]))
	fmt.Println(states[0].Count, states[0].Mean, states[0].Variance(1), states[0].Skewness(), states[0].Max, err)
	// Output: 6 3.5 3.5 0 6 <nil>
}

func ExampleHistogram() {
	counts := make([]int64, 2)
	err := core.Histogram(core.Vector([]float32{0, 1, 1.5, 2, 9}), []float64{0, 1, 2}, counts, nil)
	fmt.Println(counts, err)
	// Output: [1 3] <nil>
}

func ExampleArray_ShapeInfo() {
	x, _ := core.Shaped(make([]float32, 6), 2, 3)
	fmt.Println(x.ShapeInfo())
	// Output: [2 2 3 3 1 8192 1 99]
}
