// Package isa lists the instruction sets. It is the one place where a back end is registered.
package isa

import (
	"ndops/native/vec/arm64"
	"ndops/native/vec/ir"
	"ndops/native/vec/portable"
	"ndops/native/vec/x86"
)

// Sets holds each instruction set at its number in the C API, so a new one goes last.
// Of those that a processor can run, the last is the fastest.
var Sets = [...]*ir.Target{portable.Target, x86.AVX2, x86.AVX512, arm64.NEON}

// Supported lists the numbers of the sets that this processor can run.
func Supported() (numbers []int) {
	for number, set := range Sets {
		if set.Runs() {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// Best is the number of the fastest set that this processor can run.
func Best() int {
	numbers := Supported()
	return numbers[len(numbers)-1]
}

// Names lists the names of all sets.
func Names() (names []string) {
	for _, set := range Sets {
		names = append(names, set.Name)
	}
	return names
}
