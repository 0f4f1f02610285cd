package search

import (
	"math"
	"slices"
	"unsafe"

	"ndops/native/kernel"
	"ndops/native/kernel/scalar"
	"ndops/native/kernel/search/abi"
)

const portableVectorBytes = 16

func portable() Table {
	// With panels of one column, a grid is rows against rows.
	t := Table{
		NR: 1, VectorBytes: portableVectorBytes, Roots: roots, Cosines: cosines,
		Ranks:  [2]func(*abi.Ranks){ranks[float32, int32], ranks[float64, int64]},
		Bound:  [2][2]func(*abi.Bound){{bound[float32](2), bound[float32](4)}, {bound[float64](2), bound[float64](4)}},
		Filter: [2]func(*abi.Filter){filter[float32], filter[float64]},
		Centre: [2]func(*abi.Centre){centre[float32], centre[float64]},
	}
	for term := range abi.Terms {
		t.Rows[0][term] = func(r *abi.Rows) { rows[float32](term, r) }
		t.Rows[1][term] = func(r *abi.Rows) { rows[float64](term, r) }
		t.Grid[term] = func(g *abi.Grid) {
			for i := range abi.GridRows {
				rows[float64](term, &abi.Rows{
					Count: g.Count, K: g.K, A: g.A + uintptr(i*g.ARow), B: g.B, BRow: 8 * g.K, C: g.C + uintptr(i*g.CRow), Resume: g.Resume,
				})
			}
		}
	}
	return t
}

func values[T any](address uintptr, offset, n int) []T {
	return unsafe.Slice((*T)(kernel.Pointer(address+uintptr(offset))), n)
}

func rows[T scalar.Float](term abi.Term, r *abi.Rows) {
	a, c := values[float64](r.A, 0, r.K), values[float64](r.C, 0, r.Count)
	for j := range c {
		c[j] = sum(term, a, values[T](r.B, j*r.BRow, r.K), scalar.Select(r.Resume, c[j], 0))
	}
}

func sum[T scalar.Float](term abi.Term, a []float64, b []T, s float64) float64 {
	b = b[:len(a)]
	switch term {
	case abi.Product:
		for p, x := range a {
			s += x * float64(b[p])
		}
	case abi.SquareOfA:
		for _, x := range a {
			s += x * x
		}
	case abi.SquareOfB:
		for _, y := range b {
			s += float64(y) * float64(y)
		}
	case abi.SquaredDifference:
		for p, x := range a {
			s += (x - float64(b[p])) * (x - float64(b[p]))
		}
	case abi.AbsoluteDifference:
		for p, x := range a {
			s += math.Abs(x - float64(b[p]))
		}
	case abi.LargestDifference:
		largest := math.Float64bits(s)
		for p, x := range a {
			largest = max(largest, math.Float64bits(x-float64(b[p]))&math.MaxInt64)
		}
		s = math.Float64frombits(largest)
	case abi.Greater:
		for p, x := range a {
			s += scalar.Max(float64(b[p]), x)
		}
	case abi.Unequal:
		for p, x := range a {
			s += float64(scalar.Select(x != float64(b[p]), 1, 0))
		}
	}
	return s
}

func filter[T scalar.Float](f *abi.Filter) {
	limits, step := values[T](f.Limits, 0, 1), 0
	if f.LimitStep != 0 {
		limits, step = values[T](f.Limits, 0, f.N), 1
	}
	for i, scale := range values[T](f.Scales, 0, f.Rows) {
		for j, x := range values[T](f.X, i*f.XRow, f.N) {
			if !(x*scale > limits[j*step]) {
				*(*uint32)(kernel.Pointer(f.Hits)) = uint32(i<<16 | j)
				f.Hits += 4
			}
		}
	}
}

func bound[T scalar.Float](vectors int) func(*abi.Bound) {
	groups := vectors * portableVectorBytes / int(unsafe.Sizeof(T(0)))
	return func(b *abi.Bound) {
		minima := unsafe.Slice((*T)(unsafe.Pointer(&b.Minima)), groups)
		for i := range minima {
			minima[i] = T(math.Inf(1))
		}
		for x := values[T](b.X, 0, b.N); len(x) >= groups; x = x[groups:] {
			for i, m := range minima {
				minima[i] = scalar.Min(x[i]*T(b.Scale), m)
			}
		}
		slices.Sort(minima)
		b.Value = float64(minima[b.K-1])
	}
}

func ranks[T scalar.Float, I int32 | int64](r *abi.Ranks) {
	size := int(unsafe.Sizeof(T(0)))
	row, sign := r.Row/size, I(1)<<(8*size-1)
	x, keys, order := values[T](r.X, 0, r.N*row), values[I](r.X, 0, r.N*row), values[I](r.Order, 0, r.N*row)
	for i := range r.N {
		for col := range r.Cols {
			key, place := keys[i*row+col], min(i, r.K)*row+col
			if value := x[i*row+col]; !r.Integers {
				negative := key >> (8*size - 1)
				key = scalar.Select(value != value, sign, (key&^sign^negative)-negative)
			}
			for ; place >= row && key > keys[place-row]; place -= row {
				keys[place], order[place] = keys[place-row], order[place-row]
			}
			keys[place], order[place] = key, I(i)
		}
	}
}

func centre[T scalar.Float](c *abi.Centre) {
	origin, norms := values[T](c.Origin, 0, c.K), values[float32](c.Norms, 0, c.Count)
	for i := range norms {
		to, norm := values[float32](c.To, i*c.ToRow, c.K), float32(0)
		for p, x := range values[T](c.From, i*c.FromRow, c.K) {
			to[p] = float32(x - origin[p])
			norm += to[p] * to[p]
		}
		norms[i] = norm
	}
}

func roots(r *abi.Roots) {
	x := values[float64](r.X, 0, r.N)
	for i := range x {
		x[i] = math.Sqrt(x[i])
	}
}

func cosines(c *abi.Cosines) {
	x := values[float64](c.X, 0, c.N)
	for j, b := range values[float64](c.B, 0, c.N) {
		x[j] = c.Offset + c.Sign*scalar.Max(-1, scalar.Min(1, x[j]/math.Sqrt(c.A*b)))
	}
}
