package main

import (
	"math/bits"

	"ndops/native/kernel/gemm/abi"
	"ndops/native/vec"
)

// pack is the kernel that cuts contiguous rows into panels of so many bytes. It reads several rows side by side,
// which keeps more of them on their way from memory, and fills whole lines of each panel.
func pack(bytes int) vec.Kernel {
	return func(g *vec.Graph) {
		if g.Target.VectorBytes == 0 {
			g.Decline()
			return
		}
		args := vec.ArgumentsOf[abi.Pack](g)
		rows, stride := args.Word("Rows").Var(), args.Word("FromRow")
		for _, together := range []int{8, 1} {
			g.Steps(rows, together, func() {
				from, to := args.Now("From").Var(), args.Now("To").Var()
				places := vec.Rows(from.Word, stride, together)
				g.Times(args.Word("Panels"), func() {
					for i, place := range places {
						copyBytes(g, to.At(i*bytes), place, bytes)
					}
					from.Advance(bytes)
					to.Advance(args.Word("ToNext"))
				})
				args.Advance("From", stride.Mul(together))
				args.Advance("To", together*bytes)
			})
		}
	}
}

// copyBytes copies at least a block, with the widest moves that fit. The last may overlap the one before it.
func copyBytes(g *vec.Graph, to, from vec.Address, bytes int) {
	for done := 0; done < bytes; {
		width := min(max(vec.BlockBytes, 1<<(bits.Len(uint(bytes-done))-1)), g.Target.VectorBytes)
		done = min(done, bytes-width)
		g.WithLanes(width).Load(vec.U8, from.Offset(done)).Store(to.Offset(done))
		done += width
	}
}
