package conv_test

import (
	"fmt"
	"log"

	"ndops/core"
	"ndops/core/conv"
)

func Example() {
	array := func(data []float32, shape ...int) core.Array {
		a, err := core.Shaped(data, shape...)
		if err != nil {
			log.Fatal(err)
		}
		return a
	}
	x := array([]float32{1, 2, 3, 4, 5, 6, 7, 8, 9}, 1, 1, 3, 3)
	w := array([]float32{1, 1, 1, 1}, 1, 1, 2, 2)
	sums, largest := make([]float32, 4), make([]float32, 1)
	y := array(sums, 1, 1, 2, 2)

	if err := conv.Forward(x, w, core.Vector([]float32{0.5}), y, conv.Defaults(), nil); err != nil {
		log.Fatal(err)
	}
	if err := conv.MaxPool(y, array(largest, 1, 1, 1, 1), core.Array{}, conv.Tiling(2, 2), nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(sums, largest)
	// Output: [12.5 16.5 24.5 28.5] [28.5]
}
