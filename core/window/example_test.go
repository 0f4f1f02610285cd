package window_test

import (
	"fmt"
	"log"
	"math"

	"ndops/core"
	"ndops/core/window"
)

func ExampleMove() {
	x, means := []float64{1, 3, math.NaN(), 8, 10}, make([]float64, 5)
	if err := window.Move(window.Mean, core.Vector(x), window.Window{Length: 2, MinCount: 1}, 0, core.Vector(means), nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(means)
	// Output: [1 2 3 8 9]
}
