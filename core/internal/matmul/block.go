package matmul

import (
	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/kernel"
	"ndops/native/kernel/gemm"
	"ndops/native/kernel/gemm/abi"
	"ndops/native/kernel/move"
	"ndops/native/op"
	"ndops/native/pool"
)

// A block is the m × n elements of C from (top, left) that one task computes, over k elements of K.
type block struct {
	*Job
	worker      *pool.Worker
	top, left   int
	m, n, k     int
	alpha, beta float64
}

// Scratch space holds the staged A, B and C, and then a converter.
func (b *block) scratch(offset int) uintptr {
	return matrix.Address(b.worker.Scratch) + uintptr(offset)
}

func (b *block) convert(to, from matrix.Matrix, rows, cols int) {
	converter := (*matrix.Converter)(kernel.Pointer(b.scratch(b.aBytes + b.bBytes + b.cBytes)))
	converter.Copy(b.table.ISA, to, from, rows, cols)
}

// compute is z = alpha·x·y + beta·z, for operands that start at the block.
func (b *block) compute(x, y, z matrix.Matrix) {
	sums := z
	if b.stageC {
		width := b.n
		if b.method == stream {
			width = b.nc // whole vectors, so the rows are aligned
		}
		sums = matrix.Dense(b.scratch(b.aBytes+b.bBytes), b.DType, width*b.sumRows())
		if b.beta != 0 {
			b.convert(sums, z, b.m, b.n)
		} else if b.triangle {
			clear(b.worker.Scratch[b.aBytes+b.bBytes:][:b.cBytes])
		}
	}
	p := gemm.Product{Alpha: b.alpha, Beta: b.beta, CRow: sums.Row}
	unwatched := 0
	for done := 0; done == 0 || done < b.k; done += max(p.K, 1) {
		if p.K = min(b.kc, b.k-done); b.C.DType == op.Bool {
			p.K = min(p.K, max(32, 3*done)) // short first steps let a block end soon after all of it is true
		}
		var columns move.Block
		var panels gemm.Panels
		switch {
		case b.method == dots && isComplex(b.DType):
			columns = b.conjugatedColumns(y.At(done, 0), p.K)
		case b.method == dots:
			columns = b.rowsOf(y.At(done, 0).T(), b.stageB, b.aBytes, b.n, p.K).T().Block
		default:
			panels = b.panelsOf(y.At(done, 0), p.K)
		}
		for i := 0; i < b.m; i += b.rows {
			if unwatched > 1<<21 {
				if unwatched = 0; b.worker.Stopped() {
					return
				}
			}
			p.M = min(b.rows, b.m-i)
			unwatched += (p.M + 8) * (b.n + 8) * (p.K + 8)
			if b.method == dots {
				b.takeDots(&p, b.rowsOf(x.At(i, done), b.stageA, 0, p.M, p.K).Block, columns, sums.At(i, 0).Block)
				continue
			}
			skipped := 0
			if b.triangle {
				skipped = max(b.top+i-b.left, 0) / b.table.NR
			}
			p.A, p.ANext = b.groupsOf(x.At(i, done), p.M, p.K)
			p.B, p.N, p.C = panels, b.n-skipped*b.table.NR, sums.At(i, skipped*b.table.NR).Address
			p.B.Address += uintptr(skipped * panels.Next)
			if isComplex(b.DType) {
				b.multiplyParts(p)
			} else {
				b.multiply(b.table, &p)
			}
		}
		if p.Beta = 1; b.C.DType == op.Bool && done+p.K < b.k && allTrue(sums, b.m, b.n) {
			break
		}
	}
	if b.sumRows() == 2 {
		joinParts(sums, b.m, b.n)
	}
	if b.stageC {
		b.convert(z, sums, b.m, b.n)
	}
}

func (b *block) multiply(t *gemm.Table, p *gemm.Product) {
	if b.method == stream {
		t.Stream(p)
	} else {
		t.Multiply(p)
	}
}

func (b *block) takeDots(p *gemm.Product, rows, columns, sums move.Block) {
	t, n, k := b.table, b.n, p.K
	if isComplex(b.DType) {
		t, n, k, sums.Col = t.Parts(), 2*n, 2*k, t.Size/2
	}
	t.Dots(p.M, n, k, p.Alpha, rows, columns, p.Beta, sums)
}

// allTrue reports whether no count of true pairs is still 0. The rest of K then cannot change the result.
func allTrue(counts matrix.Matrix, m, n int) bool {
	for i := range m {
		for j := range n {
			if *(*int32)(kernel.Pointer(counts.At(i, j).Address)) == 0 {
				return false
			}
		}
	}
	return true
}

// rowsOf returns m with contiguous rows of the arithmetic's type.
func (b *block) rowsOf(m matrix.Matrix, stage bool, offset, rows, cols int) matrix.Matrix {
	if !stage {
		return m
	}
	staged := matrix.Dense(b.scratch(offset), b.DType, cols)
	b.convert(staged, m, rows, cols)
	return staged
}

// groupsOf returns a part of A as a Product's A and ANext.
func (b *block) groupsOf(x matrix.Matrix, m, k int) (move.Block, int) {
	if b.stageA && x.T().HasRows(b.DType) {
		return b.table.PackRows(b.scratch(0), x.Block, m, k)
	}
	return b.rowsOf(x, b.stageA, 0, m, k).Block, 0
}

func (b *block) panelsOf(y matrix.Matrix, k int) gemm.Panels {
	t, to := b.table, b.scratch(b.aBytes)
	if !b.stageB {
		return t.InPlace(y.Address, y.Row)
	}
	if b.n < t.NR { // without gaps, a narrow panel takes less of the cache
		narrow := matrix.Dense(to, b.DType, ints.RoundUp(b.n, t.Lanes))
		b.convert(narrow, y, k, b.n)
		return t.InPlace(to, narrow.Row)
	}
	if y.DType == b.DType {
		return t.Pack(to, y.Block, k, b.n)
	}
	for j := 0; j < b.n; j += t.NR {
		b.convert(matrix.Dense(to+uintptr(j*k*t.Size), b.DType, t.NR), y.At(0, j), k, min(t.NR, b.n-j))
	}
	return t.Packed(to, k)
}

// isTiny reports whether a product is so small that the loop over the batch belongs inside the microkernel.
func (j *Job) isTiny() bool {
	return j.method == tiles && !j.stageA && !j.stageB && !j.stageC && j.M <= 16 && j.N <= 16 && j.K <= 32
}

// computeTiny is compute for count items along a dimension of the batch.
func (b *block) computeTiny(x, y, z matrix.Matrix, along dimension, count int) {
	t := b.table
	args := abi.Tile{
		K: b.k, ARow: x.Row, AStep: x.Col, BStep: y.Row, CRow: z.Row,
		ANext: along.a, BNext: along.b, CNext: along.c, Alpha: b.alpha, Beta: b.beta,
	}
	const together = 8 // items that stay in the first-level cache from one tile to the next
	for done := 0; done < count; done += together {
		for i := 0; i < b.m; i += gemm.MR {
			for j := 0; j < b.n; j += t.NR {
				args.Count, args.Cols = min(together, count-done), min(t.NR, b.n-j)
				args.A = x.At(i, 0).Address + uintptr(done*along.a)
				args.B = y.At(0, j).Address + uintptr(done*along.b)
				args.C = z.At(i, j).Address + uintptr(done*along.c)
				t.Tile(min(gemm.MR, b.m-i), &args)
			}
		}
	}
}
