package aggregate

import (
	"math"
	"unsafe"

	simd "ndops/native/kernel/generated/aggregate"
)

func portable[T Float]() simd.Table[T] {
	t := simd.Table[T]{
		Dot:      func(n int, x, y *T) float64 { return dot[float64](unsafe.Slice(x, n), unsafe.Slice(y, n)) },
		Axpy:     func(n int, alpha T, x, y *T) { axpy(alpha, unsafe.Slice(x, n), unsafe.Slice(y, n)) },
		Prefetch: func(int, *T) {},
		Collect: func(n int, alpha T, v, table *T, stride int, rows *int, count int) {
			for _, row := range unsafe.Slice(rows, count) {
				axpy(alpha, Table[T]{table, stride}.Row(row, n), unsafe.Slice(v, n))
			}
		},
		Spread: func(n int, alpha T, v, table *T, stride int, rows *int, count int) {
			for _, row := range unsafe.Slice(rows, count) {
				axpy(alpha, unsafe.Slice(v, n), Table[T]{table, stride}.Row(row, n))
			}
		},
	}
	for count := 1; count <= MaxGroup; count++ {
		t.Learn = append(t.Learn, func(n int, h, e, table *T, stride int, rows, _ *int, labels uint, alpha, limit T) bool {
			learn(unsafe.Slice(h, n), unsafe.Slice(e, n), Table[T]{table, stride}, unsafe.Slice(rows, count), labels, alpha, limit)
			return true
		})
	}
	return t
}

func dot[Sum, T Float](x, y []T) Sum {
	var a, b, c, d Sum
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		a += Sum(x[0]) * Sum(y[0])
		b += Sum(x[1]) * Sum(y[1])
		c += Sum(x[2]) * Sum(y[2])
		d += Sum(x[3]) * Sum(y[3])
	}
	for i := range x {
		a += Sum(x[i]) * Sum(y[i])
	}
	return (a + b) + (c + d)
}

func axpy[T Float](alpha T, x, y []T) {
	y = y[:len(x)]
	for i, value := range x {
		y[i] += alpha * value
	}
}

func learn[T Float](h, e []T, t Table[T], rows []int, labels uint, alpha, limit T) {
	var (
		weights   [MaxGroup][]T
		gradients [MaxGroup]T
		count     int
	)
	for k, row := range rows {
		w := t.Row(row, len(h))
		f := float64(dot[T](h, w))
		if math.Abs(f) >= float64(limit) && !math.IsInf(float64(limit), 1) {
			continue
		}
		// label − σ(f), in a form where nothing cancels.
		sign := float64(2*int(labels>>k&1) - 1)
		weights[count], gradients[count] = w, T(sign*float64(alpha)/(1+math.Exp(sign*f)))
		count++
	}
	// By blocks of columns, so that e changes only once h has served every row.
	var block [128]T
	for start := 0; start < len(h) && count > 0; start += len(block) {
		input := h[start:min(start+len(block), len(h))]
		sum := block[:len(input)]
		clear(sum)
		for k, g := range gradients[:count] {
			w := weights[k][start:][:len(input)]
			for i, value := range input {
				sum[i] += g * w[i]
				w[i] += g * value
			}
		}
		axpy(1, sum, e[start:])
	}
}
