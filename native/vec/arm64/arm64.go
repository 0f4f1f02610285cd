// Package arm64 is the back end for 64-bit Arm, with NEON.
//
// The lower files pick instructions over virtual registers, package machine allocates real ones, and encode.go writes
// machine code. Go's assembler lacks most of NEON, so text.go hands it that same code as numbers.
//
// An instruction has GNU's name, and after a dot the letter of its lanes' size: "fadd.s". Its sources come in GNU's
// order, and then its destination. Every instruction on vectors takes all 16 bytes.
package arm64

import (
	"runtime"

	"ndops/native/vec/ir"
	"ndops/native/vec/machine"
	"ndops/native/vec/portable"
)

const vectorBytes = 16

// NEON is part of every 64-bit Arm processor that Go supports.
var NEON = &ir.Target{
	Name: "neon", Suffix: "NEON", Arch: "arm64", Runs: func() bool { return runtime.GOARCH == "arm64" }, Fallback: portable.Target,
	VectorBytes: vectorBytes, Registers: 32, VectorMasks: true, Has: has, Write: write, Encode: encode,
}

func has(op ir.Op, from, to ir.Type) bool {
	switch op {
	case ir.Call, ir.Bitwise3, ir.Scale, ir.ScaleDown, ir.Mantissa, ir.Exponent, ir.Compress, ir.NotEqual:
		return false
	case ir.Mul:
		return !from.IsInteger() || from.Bits < 64
	case ir.Min, ir.Max: // those for floats treat NaN and zeros in their own way
		return from.IsInteger() && from.Bits < 64
	case ir.Convert:
		return !from.IsInteger() || to.Kind != ir.Float || from.Bits <= to.Bits
	}
	return true
}

// The word registers that the allocator does not get.
const (
	parameters machine.Reg = 0  // holds their address
	platform   machine.Reg = 18 // belongs to the system
	temporary  machine.Reg = 27 // serves the encoder. Go's goroutine, frame and return address follow it.
	stack      machine.Reg = 31
)

func compile(f *ir.Function) (*machine.Program, error) {
	var real machine.Registers
	for r := range machine.Reg(32) {
		if r != parameters && r != platform && r < temporary {
			real[machine.Words] = append(real[machine.Words], r)
		}
		real[machine.Vectors] = append(real[machine.Vectors], r)
	}
	l := &lowering{multipliers: multipliers(f)}
	l.Build(f, l)
	if err := l.Allocate(real); err != nil {
		return nil, err
	}
	l.ShortenLoops("cmp")
	return &l.Program, nil
}
