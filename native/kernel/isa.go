package kernel

import (
	"ndops/native/env"
	"ndops/native/isa"
	"ndops/native/vec/ir"
)

// An ISA is an instruction set, by its place in isa.Sets and in every table of kernels.
type ISA int32

const (
	// Portable is plain Go, which runs everywhere.
	Portable ISA = 0
	// ISACount is the length of a table of kernels.
	ISACount = ISA(len(isa.Sets))
)

// Target says what the instruction set can do.
func (i ISA) Target() *ir.Target { return isa.Sets[i] }

func (i ISA) String() string { return i.Target().Name }

// Active returns the instruction set that new calls use.
func Active() ISA { return ISA(env.ISA.Get()) }

// Supported lists the instruction sets that this processor can run, slowest first.
func Supported() (sets []ISA) {
	for _, number := range isa.Supported() {
		sets = append(sets, ISA(number))
	}
	return sets
}

// Use makes an instruction set the active one. Calls in progress keep theirs.
func Use(i ISA) error { return env.ISA.Set(int64(i)) }
