// Outside uses ndops as another module would.
package main

import (
	"fmt"
	"log"

	"ndops/core"
	_ "ndops/core/aggregate"
	_ "ndops/core/conv"
	"ndops/core/env"
	_ "ndops/core/linalg"
	"ndops/core/ops"
	_ "ndops/core/order"
	_ "ndops/core/random"
	_ "ndops/core/search"
	_ "ndops/core/word2vec"
)

func main() {
	x, err := core.Shaped([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	if err != nil {
		log.Fatal(err)
	}
	sums := make([]float32, 2)
	if err := core.Reduce(ops.Sum, x, []int{1}, core.Vector(sums), nil); err != nil {
		log.Fatal(err)
	}
	if [2]float32(sums) != [2]float32{6, 15} {
		log.Fatal("wrong sums: ", sums)
	}
	fmt.Println(" ", sums, env.ISA.Get())
}
