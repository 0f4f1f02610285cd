package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/gemm/abi"
)

// writeTiles writes a microkernel for every height and width up to the full tile, so that edges waste no work.
func writeTiles(p *emit.Package, t emit.Target) {
	table := ""
	for vectors := 1; vectors <= tileVectors(t); vectors++ {
		table += "{"
		for rows := 1; rows <= abi.MR; rows++ {
			table += define[abi.Tile](p, "tiles", fmt.Sprintf("tile%dx%d", rows, vectors), t, func(w *writer) {
				(&tile{writer: w, height: rows, width: vectors}).write()
			}) + ", "
		}
		table += "},\n"
	}
	p.Printf("table", "\n// Tiles%v is indexed by vectors − 1 and rows − 1.\nvar Tiles%[1]v = [][abi.MR]func(*abi.Tile){\n%s}\n", t, table)
}

// A tile keeps height × width vectors of C in registers.
type tile struct {
	*writer
	height, width int
	sums          [][]reg.VecVirtual
}

func (t *tile) write() {
	for range t.height {
		t.sums = append(t.sums, t.vectors(t.width))
	}
	t.setMask(t.get("Cols"))
	next := t.NewLabel("tile")
	t.Place(next)
	t.start()
	t.byEdge(t.accumulate)
	t.finish()
	for _, name := range []string{"A", "B", "C", "Bias"} {
		t.ADDQ(t.get(name+"Next"), t.field(name))
	}
	t.DECQ(t.field("Count"))
	t.JGT(next)
}

// byEdge writes the body twice: masked access costs an arithmetic slot, and on some processors much more.
func (t *tile) byEdge(body func(ragged bool)) {
	t.TESTQ(U32(t.Lanes()-1), t.field("Cols"))
	t.either(t.JNE, func() { body(true) }, func() { body(false) })
}

// eachOfC visits the vectors of the tile, with their places in C.
func (t *tile) eachOfC(visit func(sum reg.VecVirtual, place Mem, last bool)) {
	c, stride := t.get("C"), t.get("CRow")
	for i, row := range t.sums {
		if i > 0 {
			t.ADDQ(stride, c)
		}
		for j, sum := range row {
			visit(sum, Mem{Base: c, Disp: j * t.VectorBytes}, j == t.width-1)
		}
	}
}

// start sets the sums to the bias, and asks for C, which arrives while they grow.
func (t *tile) start() {
	if t.height == abi.MR {
		t.eachOfC(func(_ reg.VecVirtual, place Mem, _ bool) { t.PREFETCHT0(place) })
	}
	bias := t.get("Bias")
	fill := func(first func(i, j int) reg.VecVirtual) func() {
		return func() {
			for i, row := range t.sums {
				for j, sum := range row {
					if from := first(i, j); from != sum {
						t.VMOVAPS(from, sum)
					}
				}
			}
		}
	}
	zeros := fill(func(i, j int) reg.VecVirtual {
		t.zero(t.sums[i][j])
		return t.sums[i][j]
	})
	byRow := fill(func(i, j int) reg.VecVirtual {
		if j == 0 {
			t.Op(t.Scalar("VBROADCAST"), Mem{Base: bias, Disp: i * t.Size}, t.sums[i][0])
		}
		return t.sums[i][0]
	})
	byColumn := fill(func(i, j int) reg.VecVirtual {
		if i == 0 {
			t.load(Mem{Base: bias, Disp: j * t.VectorBytes}, t.sums[0][j], j == t.width-1)
		}
		return t.sums[0][j]
	})
	t.TESTQ(bias, bias)
	t.either(t.JNE, func() {
		t.CMPB(t.field("ColumnBias"), U8(0))
		t.either(t.JNE, byColumn, byRow)
	}, zeros)
}

// accumulate adds K outer products, of a column of A and a row of B.
func (t *tile) accumulate(ragged bool) {
	a, b, aStep, bStep, k := t.get("A"), t.get("B"), t.get("AStep"), t.get("BStep"), t.get("K")
	column := t.rowsOf(a, t.get("ARow"), t.height)
	ahead := t.get("BAhead")
	step := func(prefetch bool) {
		row := t.vectors(t.width)
		for j := range row {
			t.load(Mem{Base: b, Disp: j * t.VectorBytes}, row[j], ragged && j == t.width-1)
		}
		for offset := 0; prefetch && offset < t.width*t.VectorBytes; offset += 64 {
			t.PREFETCHT0(Mem{Base: b, Index: ahead, Scale: 1, Disp: offset})
		}
		for i, place := range column {
			value := t.vector()
			t.Op(t.Scalar("VBROADCAST"), place, value)
			for j := range row {
				t.fma(row[j], value, t.sums[i][j])
			}
		}
		t.ADDQ(aStep, a)
		t.ADDQ(bStep, b)
	}
	if t.width == tileVectors(t.Target) && !ragged {
		t.TESTQ(ahead, ahead)
		t.unless(t.JEQ, func() { t.repeat(k, 1, func() { step(true) }) })
	}
	unroll := 1
	if t.height == abi.MR && t.width == tileVectors(t.Target) && !ragged {
		unroll = 4
	}
	steps := func(count reg.GPVirtual) {
		t.repeat(count, unroll, func() {
			for range unroll {
				step(false)
			}
		})
	}
	if line := 64 / t.Size; t.height == abi.MR {
		t.CMPQ(t.field("AAhead"), U8(0))
		t.unless(t.JEQ, func() {
			t.repeat(k, line, func() {
				later := t.get("AAhead")
				t.ADDQ(a, later)
				for _, place := range column {
					t.PREFETCHT0(Mem{Base: later, Index: place.Index, Scale: place.Scale})
				}
				steps(t.copyOf(U32(line)))
			})
		})
	}
	if steps(k); unroll > 1 {
		t.repeat(k, 1, func() { step(false) })
	}
}

// finish scales the sums, adds the old C and stores the new one.
func (t *tile) finish() {
	alpha := t.splat("Alpha")
	for _, row := range t.sums {
		for _, sum := range row {
			t.Op(t.Packed("VMUL"), alpha, sum, sum)
		}
	}
	t.ifBeta(func(beta reg.VecVirtual) {
		t.eachOfC(func(sum reg.VecVirtual, place Mem, last bool) {
			if !last {
				t.fma(place, beta, sum)
				return
			}
			old := t.vector()
			t.load(place, old, true)
			t.fma(old, beta, sum)
		})
	})
	store := func(ragged bool) {
		t.eachOfC(func(sum reg.VecVirtual, place Mem, last bool) { t.store(sum, place, ragged && last) })
	}
	if t.AVX512() {
		store(true)
	} else {
		t.byEdge(store)
	}
}
