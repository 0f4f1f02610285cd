package order_test

import (
	"fmt"
	"math"

	"ndops/core"
	"ndops/core/order"
)

func ExampleQuantile() {
	x, _ := core.Shaped([]float32{1, 2, 3, 4, 5, 10, 30, float32(math.NaN()), 20, 50}, 2, 5)
	quartiles := make([]float64, 4)
	z, _ := core.Shaped(quartiles, 2, 2)
	err := order.Quantile(x, []int{-1}, []float64{0.25, 0.75}, order.Linear, true, z, nil)
	fmt.Println(quartiles, err)
	// Output: [2 17.5 4 35] <nil>
}

func ExampleArgsort() {
	indices := make([]int64, 4)
	err := order.Argsort(core.Vector([]int32{7, 9, 5, 7}), 0, true, core.Vector(indices), nil)
	fmt.Println(indices, err)
	// Output: [1 0 3 2] <nil>
}
