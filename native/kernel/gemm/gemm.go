// Package gemm holds the microkernels of matrix multiplication, their block sizes, and packing.
// Everything here runs on one thread, allocates nothing and validates nothing.
//
// A microkernel keeps a tile of MR × NR elements of C in registers. It broadcasts elements of A, so
// A may have any strides, and loads rows of B and C as vectors, so those must be contiguous.
// There is a kernel for every smaller tile, and the last vector of a row is masked: nothing is
// padded, and no element outside the operands is touched. Within a table, an element of C depends
// only on its row of A and its column of B, however the rows and columns are cut into calls.
package gemm

import (
	"unsafe"

	"ndops/native/kernel"
	"ndops/native/kernel/gemm/abi"
	"ndops/native/kernel/generated/linalg"
	"ndops/native/kernel/move"
	"ndops/native/op"
)

// MR is the height of a full tile.
const MR = abi.MR

// A Table is the kernels for one element type on one instruction set.
type Table struct {
	ISA   kernel.ISA
	DType op.DType
	// Size is the bytes of an element, Lanes the elements of a vector, and NR the width of a full tile.
	Size, Lanes, NR int
	// A block of KC × NC elements of B stays in the second-level cache while the rows of A pass it.
	KC, NC int

	tiles [][MR]func(*abi.Tile)
}

var tables = [kernel.ISACount][2]Table{
	{
		{kernel.Portable, op.Float32, 4, 8, 8, 256, 128, portableTiles[float32]()},
		{kernel.Portable, op.Float64, 8, 8, 8, 256, 64, portableTiles[float64]()},
	}, {
		{kernel.AVX2, op.Float32, 4, 8, 16, 256, 256, linalg.TilesFloat32AVX2},
		{kernel.AVX2, op.Float64, 8, 4, 8, 256, 128, linalg.TilesFloat64AVX2},
	}, {
		{kernel.AVX512, op.Float32, 4, 16, 64, 512, 256, linalg.TilesFloat32AVX512},
		{kernel.AVX512, op.Float64, 8, 8, 32, 512, 128, linalg.TilesFloat64AVX512},
	},
}

// For returns the table for float32 or float64.
func For(isa kernel.ISA, t op.DType) *Table {
	if t == op.Float32 {
		return &tables[isa][0]
	}
	return &tables[isa][1]
}

// Panels is the place of a matrix whose rows are contiguous within each panel of NR columns.
// Step is the bytes between rows, and Next the bytes between panels.
type Panels struct {
	Address    uintptr
	Step, Next int
}

// InPlace views a matrix with contiguous rows, step bytes apart, as panels.
func (t *Table) InPlace(address uintptr, step int) Panels {
	return Panels{address, step, t.NR * t.Size}
}

// Packed is the layout that Pack gives to a matrix of k rows: one panel after another.
func (t *Table) Packed(address uintptr, k int) Panels {
	return Panels{address, t.NR * t.Size, k * t.NR * t.Size}
}

// PackedBytes is the room that a packed matrix of k × n elements needs.
func (t *Table) PackedBytes(k, n int) int { return k * ((n + t.NR - 1) / t.NR * t.NR) * t.Size }

// Pack copies k × n elements with any strides to the address to, which is best aligned to 64 bytes.
func (t *Table) Pack(to uintptr, from move.Block, k, n int) Panels {
	packed := t.Packed(to, k)
	for ; n > 0; n -= t.NR {
		move.Copy(t.ISA, t.Size, move.Block{Address: to, Row: packed.Step, Col: t.Size}, from, k, min(n, t.NR))
		to += uintptr(packed.Next)
		from.Address += uintptr(t.NR * from.Col)
	}
	return packed
}

// A Product is C = Alpha·(A·B + bias) + Beta·C, for an M × K matrix A and a K × N matrix B.
// If Beta is 0, C is not read.
type Product struct {
	M, N, K int
	A       move.Block
	// ANext is the bytes between groups of MR rows of A, if that is not MR·A.Row.
	ANext int
	B     Panels
	// C has contiguous rows, CRow bytes apart.
	C           uintptr
	CRow        int
	Alpha, Beta float64
	// Bias, unless 0, is contiguous: a value for each row, or for each column if ColumnBias is set.
	Bias       uintptr
	ColumnBias bool
}

// Multiply computes a product whose B fits in cache. Each group of MR rows meets all panels in turn.
func (t *Table) Multiply(p *Product) {
	if p.M == 0 || p.N == 0 {
		return
	}
	args := abi.Tile{
		K: p.K, ARow: p.A.Row, AStep: p.A.Col, BStep: p.B.Step, CRow: p.CRow,
		Alpha: p.Alpha, Beta: p.Beta, ColumnBias: p.ColumnBias,
	}
	aNext, biasDown, biasAcross := p.ANext, 0, 0
	if aNext == 0 {
		aNext = MR * p.A.Row
	}
	if p.Bias != 0 && p.ColumnBias {
		biasAcross = t.NR * t.Size
	} else if p.Bias != 0 {
		biasDown = MR * t.Size
	}
	run := func(group, panel, rows, cols, count int) {
		if count == 0 || rows == 0 || cols == 0 {
			return
		}
		args.A = p.A.Address + uintptr(group*aNext)
		args.B = p.B.Address + uintptr(panel*p.B.Next)
		args.C = p.C + uintptr(group*MR*p.CRow+panel*t.NR*t.Size)
		args.Bias = p.Bias + uintptr(group*biasDown+panel*biasAcross)
		args.Cols, args.Count = cols, count
		t.Tile(rows, &args)
	}
	if p.N <= t.NR {
		args.ANext, args.CNext, args.BiasNext = aNext, MR*p.CRow, biasDown
		run(0, 0, MR, p.N, p.M/MR)
		run(p.M/MR, 0, p.M%MR, p.N, 1)
		return
	}
	args.BNext, args.CNext, args.BiasNext = p.B.Next, t.NR*t.Size, biasAcross
	panels, edge := p.N/t.NR, p.N%t.NR
	for group := 0; group*MR < p.M; group++ {
		rows := min(MR, p.M-group*MR)
		run(group, 0, rows, t.NR, panels)
		run(group, panels, rows, edge, 1)
	}
}

// Tile runs the microkernel for 1 to MR rows and 1 to NR columns.
func (t *Table) Tile(rows int, args *abi.Tile) {
	t.tiles[uint32(args.Cols-1)/uint32(t.Lanes)][rows-1](borrowed(args))
}

// borrowed lets arguments stay on the stack although they pass through a function value. No kernel keeps them.
//
//go:nosplit
func borrowed[T any](args *T) *T {
	address := uintptr(unsafe.Pointer(args))
	return *(**T)(unsafe.Pointer(&address))
}
