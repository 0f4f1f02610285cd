package order

import (
	"math/bits"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/core/internal/sorting"
	"ndops/native/kernel"
	"ndops/native/pool"
)

// A lineJob is what every job of the lines driver has here: one input and one output.
type lineJob struct {
	call  *pool.Call
	lines *engine.Lines
	x, z  engine.Port
	// piece is the most elements of each line that are read or written at once, in runs.
	piece int
}

// A step is a LineJob that is made for one call. Only a long call can afford that.
type step func(t *engine.Tile)

func (s step) Do(t *engine.Tile) { s(t) }

const (
	// tileBytes is what the keys of a tile should take, to stay in the second-level cache.
	tileBytes = 256 << 10
	// scratchBytes is what all workers' tiles may take together, unless each holds a single line.
	scratchBytes = 36 << 20
	// fullLine is how many neighbouring lines make good use of the memory that is read.
	fullLine = 16
)

// work is the cost of ordering a line, in additions.
func work(n int) int { return n * (4 + bits.Len(uint(n))) }

// workers is the most that the lines may get.
func (j *lineJob) workers() int {
	return j.call.Workers(int(min(float64(work(j.lines.Length))*float64(j.lines.Count), 1<<60)), 0)
}

// suitsStrips decides by the shape and the layout alone. Selecting within a run is quicker than sorting it,
// most of all if it is a run already.
func suitsStrips(isa kernel.ISA, l *engine.Lines, keySize int, selecting bool) bool {
	n := l.Length
	if selecting && n > 16 {
		n *= 2
	}
	if l.Along && n > 32 {
		n *= 4
	}
	return l.Length > 0 && sorting.SuitsStrips(isa, keySize, l.Count, n)
}

// stripLanes is how many lines a tile of strips should have, if each takes so many bytes.
func (j *lineJob) stripLanes(keySize, lineBytes int) int {
	const widestRow, nearBytes = 1024, 16 << 10
	lanes := max(nearBytes/lineBytes, 1)
	if !j.lines.Along { // wide rows are read faster
		lanes = max(lanes, min(tileBytes/lineBytes, widestRow/keySize))
		if 4*tileBytes*j.workers() <= scratchBytes {
			lanes = max(lanes, min(2*tileBytes/lineBytes, 2*fullLine))
		}
	}
	return max(lanes&^(fullLine-1), sorting.Lanes(j.call.ISA, keySize))
}

// runLanes is how many lines a tile of runs should have, if each takes so many bytes.
func (j *lineJob) runLanes(lineBytes int) int {
	const nearBytes = 16 << 10
	lanes := max(nearBytes/lineBytes&^(fullLine-1), 1)
	if !j.lines.Along {
		lanes = max(lanes, min(fullLine, scratchBytes/j.workers()/lineBytes))
	}
	return lanes
}

// divideInRuns divides the lines for load and store.
func (j *lineJob) divideInRuns(d engine.Division) {
	const pieceElements = 8192
	j.piece = max(1, min(j.lines.Length, ints.RoundUp(pieceElements/d.Lanes+1, kernel.VectorBytes)))
	d.Form, d.Piece = engine.InRuns, j.piece
	j.lines.Divide(d)
}

// load encodes the elements from first up to end of each line of a tile.
func (j *lineJob) load(t *engine.Tile, s *sorting.Sorter, code *sorting.Code, keys engine.Slab, first, end int) {
	for at := first; at < end; at += j.piece {
		n := min(j.piece, end-at)
		s.EncodeLines(code, keys.At(0, at-first), t.Read(j.x, at, n), t.Lanes, n)
	}
}

// store is the reverse of load, to the output.
func (j *lineJob) store(t *engine.Tile, s *sorting.Sorter, code *sorting.Code, keys engine.Slab, first, end int) {
	for at := first; at < end; at += j.piece {
		n, target := min(j.piece, end-at), t.Target(j.z, at)
		s.DecodeLines(code, keys.At(0, at-first), target, t.Lanes, n)
		t.Write(j.z, target, at, n)
	}
}
