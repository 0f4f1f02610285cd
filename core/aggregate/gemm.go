package aggregate

import (
	"ndops/core/internal/matrix"
	"ndops/native/kernel"
	"ndops/native/kernel/gemm"
	"ndops/native/kernel/move"
	"ndops/native/memory"
)

// Items do not go through package matmul, since its planning would add half to the time of a small product.

// gemmRows is the rows of C in one step, which takes well under a millisecond.
const gemmRows = 8 * gemm.MR

// gemmScratch has room for a packed block of B, a tile of a strided C, and a copy of a C that overlaps an input.
func (b *binding) gemmScratch(isa kernel.ISA) int {
	t, c := gemm.For(isa, b.dtype), &b.arguments[C]
	columns := min(max(c.height, c.width), t.NC)
	bytes := t.PackedBytes(min(b.width, t.KC), columns) + gemmRows*columns*t.Size + 2*memory.Alignment
	if b.inputOverlaps {
		bytes += product(c.height*c.width, t.Size)
	}
	return bytes
}

func (a *argument) matrix(entry int) matrix.Matrix {
	return matrix.Matrix{Block: move.Block{Address: uintptr(a.Data) + uintptr(entry*a.step), Row: a.down, Col: a.across}, DType: a.DType}
}

func (a *applier[T]) gemm(u *update) {
	t, args := gemm.For(a.isa, a.dtype), &a.arguments
	m, n, k := args[C].height, args[C].width, a.width
	left, right, result := args[A].matrix(u.entries[0]), args[B].matrix(u.entries[1]), args[C].matrix(u.entries[2])
	if m == 0 || n == 0 {
		return
	}
	if result.Col != t.Size && result.Row == t.Size {
		m, n, left, right, result = n, m, right.T(), left.T(), result.T()
	}
	packed, columns := matrix.Address(a.rest), min(n, t.NC)
	tile := move.Block{Address: packed + uintptr(memory.Align(t.PackedBytes(min(k, t.KC), columns))), Row: columns * t.Size, Col: t.Size}
	c := result
	if a.inputOverlaps {
		c = matrix.Dense(tile.Address+uintptr(memory.Align(gemmRows*tile.Row)), a.dtype, n)
		move.Copy(a.isa, t.Size, c.Block, result.Block, m, n)
	}

	for j := 0; j < n; j += t.NC {
		for p := 0; p == 0 || p < k; p += t.KC {
			step := gemm.Product{N: min(n-j, t.NC), K: min(k-p, t.KC), Alpha: u.alpha, Beta: u.beta}
			if p > 0 {
				step.Beta = 1
			}
			if b := right.At(p, j).Block; b.Col == t.Size && m <= gemmRows {
				step.B = t.InPlace(b.Address, b.Row)
			} else {
				step.B = t.Pack(packed, b, step.K, step.N)
			}
			for i := 0; i < m; i += gemmRows {
				step.M, step.A = min(m-i, gemmRows), left.At(i, p).Block
				if part := c.At(i, j).Block; part.Col == t.Size {
					step.C, step.CRow = part.Address, part.Row
					t.Multiply(&step)
				} else {
					step.C, step.CRow = tile.Address, tile.Row
					move.Copy(a.isa, t.Size, tile, part, step.M, step.N)
					t.Multiply(&step)
					move.Copy(a.isa, t.Size, part, tile, step.M, step.N)
				}
				if a.stopped(step.M * step.N * (1 + step.K/8)) {
					return
				}
			}
		}
	}
	if a.inputOverlaps {
		move.Copy(a.isa, t.Size, result.Block, c.Block, m, n)
	}
}
