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
	dots  [][2]func(*abi.Dots)
	packs [2]func(*abi.Pack)
}

var tables = func() (all [kernel.ISACount][4]Table) {
	for isa := range kernel.ISACount {
		for i, t := range []op.DType{op.Float32, op.Float64, op.Int32, op.Int64} {
			k, depth := &linalg.Tables[isa][i], max(256, 8*isa.Target().VectorBytes)
			all[isa][i] = Table{isa, t, t.Size(), k.Lanes, k.NR, depth, 1024 / t.Size(), k.Tiles, k.Dots, k.Packs}
		}
	}
	return all
}()

// For returns the table for float32, float64, int32, int64 or a complex type. Integers wrap around, so they serve
// unsigned and narrower ones too. For them Alpha must be 1, and Beta 0 or 1.
func For(isa kernel.ISA, t op.DType) *Table {
	switch op.KindOf(t) {
	case op.KindInt:
		return &tables[isa][2+t.Size()/8]
	case op.KindComplex:
		return &complexTables[isa][t.Size()/16]
	}
	return &tables[isa][t.Size()/8]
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
		if p.A.Col == t.Size && p.M > 8*MR { // A is used once, so it must be asked for early
			args.AAhead = aNext * max(1, 512/max(p.K*t.Size, 1))
		}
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

// Stream computes a product of few rows, without Bias or ANext, whose B is read once. All rows meet a panel
// while it is in the first-level cache, in groups of even height, and the first group asks for a later panel.
func (t *Table) Stream(p *Product) {
	const ahead = 256
	groups := (p.M + MR - 1) / MR
	height := (p.M + groups - 1) / groups
	args := abi.Tile{
		K: p.K, ARow: p.A.Row, AStep: p.A.Col, BStep: p.B.Step, CRow: p.CRow,
		BNext: p.B.Next, CNext: t.NR * t.Size, Alpha: p.Alpha, Beta: p.Beta,
	}
	for b, done := p.B.Address, 0; done < p.N; {
		panels := 1
		if groups == 1 {
			panels = max((p.N-done)/t.NR, 1)
		}
		args.Cols, args.BAhead = min(p.N-done, t.NR), ahead
		for i := 0; i < p.M; i += height {
			args.A, args.B, args.C = p.A.Address+uintptr(i*p.A.Row), b, p.C+uintptr(i*p.CRow+done*t.Size)
			args.Count = panels
			t.Tile(min(height, p.M-i), &args)
			args.BAhead = 0
		}
		b, done = b+uintptr(panels*p.B.Next), done+panels*t.NR
	}
}

// Tile runs the microkernel for 1 to MR rows and 1 to NR columns.
func (t *Table) Tile(rows int, args *abi.Tile) {
	t.tiles[uint32(args.Cols-1)/uint32(t.Lanes)][rows-1](borrowed(args))
}

// Dots computes C = alpha·A·B + beta·C with vectors that run along k, which suits a B of a few columns.
// The rows of A and the columns of B are contiguous, and C has any strides. It sums in another order than Multiply.
func (t *Table) Dots(m, n, k int, alpha float64, a, b move.Block, beta float64, c move.Block) {
	args := abi.Dots{K: k, ARow: a.Row, BCol: b.Col, CRow: c.Row, CCol: c.Col, Alpha: alpha, Beta: beta}
	most, rows := len(t.dots), m
	if n > most {
		rows = abi.DotRows * max(1, 512/max(k, 1)) // these stay in the first-level cache for the later columns
	}
	for i := 0; i < m; i += rows {
		for j := 0; j < n; j += most {
			kernels, height := &t.dots[min(most, n-j)-1], min(rows, m-i)
			args.A, args.B, args.C = a.Address+uintptr(i*a.Row), b.Address+uintptr(j*b.Col), c.Address+uintptr(i*c.Row+j*c.Col)
			if args.Count = height / abi.DotRows; args.Count > 0 {
				kernels[1](borrowed(&args))
			}
			if args.Count = height % abi.DotRows; args.Count > 0 {
				kernels[0](borrowed(&args))
			}
		}
	}
}

// borrowed lets arguments stay on the stack although they pass through a function value. No kernel keeps them.
//
//go:nosplit
func borrowed[T any](args *T) *T {
	address := uintptr(unsafe.Pointer(args))
	return *(**T)(unsafe.Pointer(&address))
}
