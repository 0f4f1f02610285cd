package random_test

import (
	"fmt"
	"log"

	"ndops/core"
	"ndops/core/random"
)

func Example() {
	g := random.New(42)
	dice := make([]int32, 8)
	if err := g.Fill(random.Integers(1, 7), core.Vector(dice), nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(dice, g.Position)
	// Output: [4 3 1 3 6 2 4 3] 8
}

func ExampleGenerator_FillAt() {
	// The middle column of a 3 × 3 matrix starts at position 1, and goes on in steps of 3.
	whole, column := make([]uint8, 9), make([]uint8, 3)
	if err := random.New(42).Fill(random.Integers(0, 100), core.Vector(whole), nil); err != nil {
		log.Fatal(err)
	}
	g := random.Generator{Key: 42, Position: 1}
	if err := g.FillAt(random.Integers(0, 100), core.Vector(column), []int{3}, nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(whole, column)
	// Output: [61 46 7 34 98 32 51 45 82] [46 98 45]
}

func ExampleLinspace() {
	points := make([]float64, 5)
	if err := random.Linspace(0, 1, true, core.Vector(points), nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(points)
	// Output: [0 0.25 0.5 0.75 1]
}
