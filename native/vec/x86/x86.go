// Package x86 is the back end for x86-64, with AVX2 or with AVX-512.
//
// A function goes through four steps. The lower files pick instructions over virtual registers, and package machine
// allocates real ones. finish.go then settles the choices that depend on them. Last, text.go writes Go's assembly or
// encode.go writes machine code. Instructions have the names and the operand order of Go's assembler throughout.
package x86

import (
	"runtime"
	"slices"

	"github.com/klauspost/cpuid/v2"

	"ndops/native/vec/ir"
	"ndops/native/vec/machine"
	"ndops/native/vec/portable"
)

// AVX2 has vectors of 32 bytes, with FMA, F16C and BMI2.
var AVX2 = &ir.Target{
	Name: "avx2", Suffix: "AVX2", Arch: "amd64", Runs: runsAVX2, Fallback: portable.Target,
	VectorBytes: 32, Registers: 16, VectorMasks: true, Has: hasOnAVX2, Write: write, Encode: encode,
}

// AVX512 has vectors of 64 bytes and mask registers. It needs the extensions F, DQ, BW and VL.
var AVX512 = &ir.Target{
	Name: "avx512", Suffix: "AVX512", Arch: "amd64", Runs: runsAVX512, Fallback: AVX2,
	VectorBytes: 64, Registers: 32, CheapParts: true, Has: hasOnAVX512, Write: write, Encode: encode,
}

func runsAVX2() bool {
	return runtime.GOARCH == "amd64" && cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.F16C, cpuid.BMI1, cpuid.BMI2, cpuid.POPCNT)
}

func runsAVX512() bool {
	return runsAVX2() && cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512BW, cpuid.AVX512VL)
}

func hasOnAVX512(op ir.Op, from, to ir.Type) bool {
	switch op {
	case ir.Call:
		return false
	case ir.Shl, ir.Shr, ir.ShlBy, ir.ShrBy:
		return from.Bits > 8
	case ir.Convert:
		return to.Kind != ir.Float || !from.IsInteger() || from.Bits >= 32
	}
	return true
}

func hasOnAVX2(op ir.Op, from, to ir.Type) bool {
	switch op {
	case ir.Bitwise3, ir.Scale, ir.ScaleDown, ir.Mantissa, ir.Exponent, ir.Compress:
		return false
	case ir.Mul, ir.Min, ir.Max:
		return !from.IsInteger() || from.Bits < 64
	case ir.NotEqual, ir.LessEqual:
		return !from.IsInteger()
	case ir.Less:
		return from.Kind != ir.Uint
	case ir.Shr:
		return from.Bits > 8 && from != ir.I64
	case ir.ShlBy, ir.ShrBy:
		return from.Bits > 16 && (op == ir.ShlBy || from != ir.I64)
	case ir.Convert:
		return from.IsInteger() == to.IsInteger() || from == ir.I32 || to == ir.I32
	}
	return hasOnAVX512(op, from, to)
}

// The word registers, by their numbers in an instruction.
const (
	ax machine.Reg = iota
	cx
	dx
	bx
	sp
	bp
	si
	di
	r8
	r9
	r10
	r11
	r12
	r13
	r14
	r15
)

// compile gives the finished instructions of a function that may not use some word registers.
func compile(f *ir.Function, reserved ...machine.Reg) (*machine.Program, error) {
	var real machine.Registers
	for r := range machine.Reg(32) {
		if r < 16 && r != sp && r != bp && !slices.Contains(reserved, r) {
			real[machine.Words] = append(real[machine.Words], r)
		}
		if int(r) < f.Target.Registers {
			real[machine.Vectors] = append(real[machine.Vectors], r)
		}
		if 1 <= r && r <= 7 { // K0 cannot mask an instruction
			real[machine.Masks] = append(real[machine.Masks], r)
		}
	}
	l := &lowering{evex: !f.Target.VectorMasks, widened: widened(f)}
	l.Build(f, l)
	if err := l.Allocate(real); err != nil {
		return nil, err
	}
	finish(&l.Program, l.evex)
	return &l.Program, nil
}
