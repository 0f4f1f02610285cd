package gemm

import (
	"unsafe"

	"ndops/native/kernel"
	"ndops/native/kernel/gemm/abi"
	"ndops/native/kernel/scalar"
)

// element is a type that the kernels compute in.
type element interface {
	float32 | float64 | int32 | int64
}

func at[T element](address uintptr, offset int) *T {
	return (*T)(kernel.Pointer(address + uintptr(offset)))
}

func portableTiles[T element]() [][MR]func(*abi.Tile) {
	var tiles [MR]func(*abi.Tile)
	for i := range tiles {
		tiles[i] = func(args *abi.Tile) { portableTile[T](i+1, args) }
	}
	return [][MR]func(*abi.Tile){tiles}
}

func portableTile[T element](rows int, t *abi.Tile) {
	for ; t.Count > 0; t.Count-- {
		for i := 0; i < rows; i += 2 {
			for j := 0; j < t.Cols; j += 4 {
				portablePatch[T](t, i, j, min(2, rows-i), min(4, t.Cols-j))
			}
		}
		t.A += uintptr(t.ANext)
		t.B += uintptr(t.BNext)
		t.C += uintptr(t.CNext)
		t.Bias += uintptr(t.BiasNext)
	}
}

// portablePatch computes up to 2 × 4 elements, which is what scalar registers hold.
// A smaller patch computes its last row or column again, so that there is one loop.
func portablePatch[T element](t *abi.Tile, top, left, rows, cols int) {
	size := int(unsafe.Sizeof(T(0)))
	var s [2][4]T
	for i := 0; i < rows && t.Bias != 0; i++ {
		for j := range cols {
			s[i][j] = *at[T](t.Bias, size*scalar.Select(t.ColumnBias, left+j, top+i))
		}
	}
	a, b := t.A+uintptr(top*t.ARow), t.B+uintptr(left*size)
	below, second, third, fourth := (rows-1)*t.ARow, min(1, cols-1)*size, min(2, cols-1)*size, (cols-1)*size
	s00, s01, s02, s03, s10, s11, s12, s13 := s[0][0], s[0][1], s[0][2], s[0][3], s[1][0], s[1][1], s[1][2], s[1][3]
	for range t.K {
		a0, a1 := *at[T](a, 0), *at[T](a, below)
		b0, b1, b2, b3 := *at[T](b, 0), *at[T](b, second), *at[T](b, third), *at[T](b, fourth)
		s00, s01, s02, s03 = s00+a0*b0, s01+a0*b1, s02+a0*b2, s03+a0*b3
		s10, s11, s12, s13 = s10+a1*b0, s11+a1*b1, s12+a1*b2, s13+a1*b3
		a, b = a+uintptr(t.AStep), b+uintptr(t.BStep)
	}
	s = [2][4]T{{s00, s01, s02, s03}, {s10, s11, s12, s13}}
	for i := range rows {
		for j := range cols {
			c, sum := at[T](t.C, (top+i)*t.CRow+(left+j)*size), T(t.Alpha)*s[i][j]
			if t.Beta != 0 {
				sum += T(t.Beta) * *c
			}
			*c = sum
		}
	}
}

func portableDots[T element]() [][2]func(*abi.Dots) {
	return [][2]func(*abi.Dots){{
		func(args *abi.Dots) { portableDot[T](args.Count, args) },
		func(args *abi.Dots) { portableDot[T](args.Count*abi.DotRows, args) },
	}}
}

func portableDot[T element](rows int, d *abi.Dots) {
	for range rows {
		a, b := unsafe.Slice(at[T](d.A, 0), d.K), unsafe.Slice(at[T](d.B, 0), d.K)
		var s0, s1, s2, s3 T
		for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
			s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
		}
		for i := range a {
			s0 += a[i] * b[i]
		}
		c, sum := at[T](d.C, 0), T(d.Alpha)*((s0+s1)+(s2+s3))
		if d.Beta != 0 {
			sum += T(d.Beta) * *c
		}
		*c = sum
		d.A, d.C = d.A+uintptr(d.ARow), d.C+uintptr(d.CRow)
	}
}
