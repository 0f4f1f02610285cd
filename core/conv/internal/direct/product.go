package direct

import (
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/native/kernel/conv/abi"
	"ndops/native/pool"
)

// A seat is what a worker remembers between the tasks of one call.
type seat struct {
	tile    abi.Tile
	margins margins
	// holds is one more than the number of the chunk of weights in the worker's scratch, or 0.
	holds int
	_     [64]byte // keeps workers off each other's cache lines
}

// sit reserves scratch space and a seat for each worker.
func sit(c *pool.Call, workers int, l layout) ([]seat, error) {
	if err := c.Reserve(workers, l.bytes); err != nil {
		return nil, err
	}
	return shared[seat](c, workers)
}

// A product is a matrix of sums, len(rows) × n, as abi.Tile defines them. Its columns come in panels.
type product struct {
	steps                 []abi.Step
	rows                  []abi.Row
	n                     int
	a, b, to, start       uintptr
	startRow, startVector int
	vectors               int // in a panel
	nextB                 int // bytes between panels of B
	depth                 int // steps that are summed before moving on, so that their part of B stays in cache
	lanewise              bool
}

// manySteps is the number of terms, or of sums, from which a block takes too long to run without asking Stopped.
const manySteps = 1 << 12

// multiply runs the kernels over a product.
func (m *machine) multiply(w *pool.Worker, t *abi.Tile, p *product) {
	family, width, bytes := &m.Broadcast, p.vectors*m.Lanes, p.vectors*m.vectorBytes()
	nextA := 0
	if p.lanewise {
		family, nextA = &m.Lanewise, bytes
	}
	depth := len(p.steps)
	if depth > p.depth {
		depth = balanced(depth, p.depth, 1)
	}
	t.StartRow, t.StartVector = p.startRow, p.startVector
	for panel, done := 0, 0; done < p.n; {
		n := min(width, p.n-done)
		vectors := p.vectors
		if n < width {
			if vectors = ints.CeilDiv(n, m.Lanes); family[vectors-1][0] == nil {
				vectors, n = m.Vectors, m.Vectors*m.Lanes
			}
		}
		kernels := &family[vectors-1]
		tiles, height, taller := split(len(p.rows), tallest(kernels))
		// The kernel itself repeats: across the panels if rows are few or B is as cheap as A, else down the rows.
		panels := 1
		if whole := (p.n - done) / width; whole > 1 && depth == len(p.steps) && (tiles == 1 || p.lanewise && whole >= 4) {
			panels = whole
		}
		t.Last = n - (vectors-1)*m.Lanes
		skipped := done/m.Lanes - panel*p.vectors // vectors into the panel
		for first := 0; first < len(p.steps); first += depth {
			if max(len(p.steps), len(p.rows)) >= manySteps && w.Stopped() {
				return
			}
			t.Steps, t.StepsEnd = bounds(p.steps[first:min(first+depth, len(p.steps))])
			for tile, row := 0, 0; tile < tiles; {
				rows, run := height, tiles-tile
				if tile < taller {
					rows, run = height+1, taller-tile
				}
				t.Rows = addressOf(p.rows[row:])
				t.A, t.B = p.a+uintptr(panel*nextA), p.b+uintptr(panel*p.nextB+skipped*m.vectorBytes())
				t.To, t.Start = p.to+uintptr(done*m.size), p.start+uintptr(row*p.startRow+done/m.Lanes*p.startVector)
				if panels > 1 {
					run, t.Repeat = 1, panels
					t.NextRows, t.NextA, t.NextB, t.NextTo, t.NextStart = 0, nextA, p.nextB, bytes, vectors*p.startVector
				} else {
					t.Repeat = run
					t.NextRows, t.NextA, t.NextB, t.NextTo, t.NextStart = rows*int(unsafe.Sizeof(abi.Row{})), 0, 0, 0, rows*p.startRow
				}
				if first > 0 || p.start == 0 {
					t.Start, t.NextStart = 0, 0
				}
				kernels[rows-1](t)
				tile, row = tile+run, row+run*rows
			}
		}
		done += panels * n
		panel = done / width
	}
}

// bounds is a table of steps as kernels take it.
func bounds(steps []abi.Step) (first, end uintptr) {
	first = addressOf(steps)
	return first, first + uintptr(len(steps))*unsafe.Sizeof(abi.Step{})
}

func tallest(kernels *[abi.MaxRows]func(*abi.Tile)) int {
	rows := len(kernels)
	for rows > 0 && kernels[rows-1] == nil {
		rows--
	}
	return rows
}

// split cuts rows into the fewest tiles of at most limit, of which the first taller have one row more than height.
func split(rows, limit int) (tiles, height, taller int) {
	if rows <= limit {
		return 1, rows, 0
	}
	tiles = ints.CeilDiv(rows, limit)
	return tiles, rows / tiles, rows % tiles
}

// panelVectors is the width of the panels that share n columns most evenly.
func (m *machine) panelVectors(n int) int { return balanced(ints.CeilDiv(n, m.Lanes), m.Vectors, 1) }

// eachVector runs Largest or Divide on n elements of each row.
func (m *machine) eachVector(kernel func(*abi.Tile), t *abi.Tile, rows []abi.Row, n int, a, to, start uintptr) {
	// A few pixels at a time, so that a pixel's channels are read together.
	const pixels = 32
	for first := 0; first < len(rows); first += pixels {
		t.Rows, t.Repeat = addressOf(rows[first:]), min(pixels, len(rows)-first)
		for done := 0; done < n; done += m.Lanes {
			offset := uintptr(done * m.size)
			t.A, t.To, t.Start, t.Last = a+offset, to+offset, 0, min(m.Lanes, n-done)
			if start != 0 {
				t.Start = start + offset
			}
			kernel(t)
		}
	}
}
