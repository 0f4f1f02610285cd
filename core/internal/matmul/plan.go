package matmul

import (
	"math"
	"math/bits"

	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/kernel/gemm"
)

// A method is a way to compute a block of C.
type method int

const (
	// tiles packs a block of B, which then meets many rows of A.
	tiles method = iota
	// stream reads B once and in place, a few long rows at a time, for an A of few rows.
	stream
	// dots takes dot products, for a B of few columns.
	dots
)

func (m method) String() string { return [...]string{"tiles", "stream", "dots"}[m] }

const (
	firstLevelBytes = 32 << 10
	nearBytes       = 512 << 10
	streamRows      = 3 * gemm.MR // the most rows of A for which B is not worth packing
	streamDepth     = 32
	streamBytes     = 32 << 10 // of a row of B in one task
	dotColumns      = 16
	dotDepth        = 4096
	rowUnit         = 12       // a whole number of tiles and of dot blocks
	stagedABytes    = 96 << 10 // of A, when it has to be copied
	stagedCBytes    = 384 << 10
	partialBytes    = 8 << 20 // of all partial sums, when K is sliced
	mostSlices      = 64
	smallC          = 16 << 10 // elements
	sharedWork      = 64 << 10 // which the default settings give to two workers
)

// A plan says how a problem is computed.
type plan struct {
	method method
	// cycles is a rough cost of the whole batch.
	cycles float64
	// A staged operand passes through scratch space, in the layout and dtype that the kernels need.
	stageA, stageB, stageC bool
	// The kernels run on kc elements of K at a time. Slices of K, depth long, are summed apart.
	kc, slices, depth int
	// A task is a block of mc × nc elements of C, for one slice and for so many items of the batch.
	mc, nc, itemsPerTask int
	// triangle says that blocks below the diagonal are mirrored instead of computed.
	triangle bool
}

// evenly returns the size of the fewest equal parts of n, multiples of unit, that are at most about limit.
func evenly(n, limit, unit int) int {
	return ints.RoundUp(ints.CeilDiv(n, ints.CeilDiv(n, limit)), unit)
}

// choose orients the problem, and returns the cheapest plan for it.
func choose(p *Problem, t *gemm.Table) plan {
	best := cheaper(p, t)
	p.transpose()
	if other := cheaper(p, t); other.cycles < best.cycles {
		best = other
	} else {
		p.transpose()
	}
	best.cycles *= float64(p.items())
	best.triangle = p.N > t.NR && best.method == tiles && p.isGram()
	best.slice(p, t)
	return best
}

func cheaper(p *Problem, t *gemm.Table) plan {
	best := planTiles(p, t)
	if p.N <= dotColumns {
		if other := planDots(p, t); other.cycles < best.cycles {
			return other
		}
	}
	return best
}

// copyCycles is the rough cost of copying an element of m to or from contiguous rows of the table's type.
func copyCycles(m matrix.Matrix, t *gemm.Table) float64 {
	switch size := m.DType.Size(); {
	case m.Col == size:
		return float64(t.Size) / 24
	case m.Row == size:
		return float64(t.Size) / 8
	}
	return 1.5
}

func planTiles(p *Problem, t *gemm.Table) plan {
	l := plan{mc: p.M, stageC: !p.C.HasRows(t.DType) || isComplex(t.DType)}
	// A is copied if each step along K would reach a new line, and those lie too far apart to stay in cache.
	far := ints.Abs(p.A.Col) > 256 && p.K > 32 && min(p.K, t.KC)*ints.Abs(p.A.Col) > nearBytes && p.M > gemm.MR
	// The block of B has a fixed area. A wide one means fewer passes over A, and a deep one fewer over C.
	depth := t.KC
	if l.stageA = far || p.A.DType != t.DType; l.stageA && p.N > t.NC && p.K > t.KC {
		depth /= 2
	} else if p.M <= t.NC && p.A.HasRows(t.DType) {
		depth *= 2
	}
	l.kc = evenly(max(p.K, 1), depth, 1)
	l.nc = min(t.KC*t.NC/l.kc/t.NR*t.NR, 8*t.NC)
	// Many rows of A repay a copy of B even for its alignment alone.
	near := (p.M <= 16*gemm.MR || p.M*p.K <= 8<<10) && ints.Abs(p.B.Row) <= t.NR*t.Size || p.M <= 8*gemm.MR && l.kc*ints.Abs(p.B.Row) <= firstLevelBytes
	switch {
	case !p.B.HasRows(t.DType):
		l.stageB = true
	case near:
	case p.M <= streamRows:
		l.stageA = p.A.DType != t.DType
		l.method, l.kc, l.nc = stream, streamDepth, streamBytes/t.Size
		if p.K*p.N <= 4*t.KC*t.NC { // B comes from cache, where more rows at once do no harm
			l.kc *= 2
		} else if p.B.Row%4096 == 0 && p.M <= gemm.MR { // the rows share a set of the cache
			l.kc /= 2
		}
	default:
		l.stageB = true
	}

	m, n, k := float64(p.M), float64(p.N), float64(p.K)
	vectors := float64(ints.CeilDiv(p.N, t.Lanes))
	l.cycles = max(max(m, 2)*max(vectors/2, 0.7), 4)*k + m*vectors*2
	if isComplex(t.DType) {
		l.cycles *= 2
	}
	if l.stageA {
		l.cycles += m * k * float64(ints.CeilDiv(p.N, l.nc)) * 2 * min(copyCycles(p.A, t), copyCycles(p.A.T(), t))
	}
	if l.stageB {
		l.cycles += k*n*copyCycles(p.B, t) + 50
	}
	if l.stageC {
		each := copyCycles(p.C, t)
		if m*n > 4*smallC && p.C.Col != p.C.DType.Size() {
			each *= 4 // scattered stores miss the cache
		}
		l.cycles += m*n*each + 50
	}
	return l
}

func planDots(p *Problem, t *gemm.Table) plan {
	l := plan{
		method: dots, kc: evenly(max(p.K, 1), dotDepth, t.Lanes), mc: p.M, nc: p.N,
		stageA: !p.A.HasRows(t.DType), stageB: !p.B.T().HasRows(t.DType), stageC: p.C.DType != t.DType,
	}
	m, n, k := float64(p.M), float64(p.N), float64(p.K)
	l.cycles = m * ((n+0.5)*0.85*float64(ints.CeilDiv(p.K, t.Lanes)) + n*5)
	if isComplex(t.DType) {
		l.kc, l.stageB, l.stageC = evenly(max(p.K, 1), dotDepth/4, t.Lanes), true, !p.C.HasRows(t.DType)
		l.cycles = 2*l.cycles + 2*k*n
	}
	if l.stageA {
		l.cycles += m*k*copyCycles(p.A, t) + 50
	}
	if l.stageB {
		l.cycles += k*n*copyCycles(p.B.T(), t) + 50
	}
	return l
}

// slice cuts a long K when C is too small to share out.
func (l *plan) slice(p *Problem, t *gemm.Table) {
	l.slices, l.depth = 1, p.K
	shortest := max(256, 8*min(p.M, p.N), (128<<10)/(p.M+p.N))
	switch {
	case p.M >= 16*rowUnit && p.A.HasRows(t.DType) && (l.method == dots || p.N <= t.NR):
		// The rows can be shared out, and are read fastest in long pieces.
		shortest = max(shortest, dotDepth)
	case p.M*p.N <= smallC && l.work(p) >= sharedWork && (l.method != dots || p.M < 2*rowUnit):
		// Halves of K are even, and each is one piece of B.
		shortest = min(shortest, max(64, 16*min(p.M, p.N), p.K/2))
	}
	if p.K < 2*shortest || len(p.batch) > 0 || l.method == dots && p.M >= mostSlices*rowUnit {
		return
	}
	if slices := min(p.K/shortest, partialBytes/t.Size/p.M/p.N, mostSlices); slices > 1 {
		slices = 1 << (bits.Len(uint(slices)) - 1) // which usual numbers of workers share evenly
		l.depth = ints.RoundUp(ints.CeilDiv(p.K, slices), 16)
		l.slices, l.stageC = ints.CeilDiv(p.K, l.depth), isComplex(t.DType) && l.method != dots
		if l.method != stream {
			l.kc = evenly(l.depth, l.kc, 1)
		}
	}
}

// work is the cost in elements of a cheap op, as the pool counts.
func (l *plan) work(p *Problem) int {
	m, n, k := float64(p.M), float64(p.N), float64(p.K)
	moved := float64(p.items()) * (m*k + k*n + 2*m*n) * float64(p.DType.Size()) / 8
	return int(min(max(2*l.cycles, moved), math.MaxInt64/2))
}

// share cuts C into blocks: a few for each worker, so that a slow one holds nobody up.
func (l *plan) share(p *Problem, t *gemm.Table, workers int) {
	items, wanted := p.items(), 1
	if workers > 1 {
		wanted = 4 * workers
	}
	l.nc = min(l.nc, ints.RoundUp(p.N, t.NR))
	if l.method != dots {
		l.nc = evenly(p.N, l.nc, t.NR)
	}
	if p.K <= 64 && l.nc < p.N { // writing C is most of the work, so finish its pages while they are in cache
		l.mc = min(l.mc, max(p.K, 4)*rowUnit)
	}
	if l.stageC {
		l.mc = min(l.mc, evenly(p.M, max(stagedCBytes/t.Size/l.nc/rowUnit, 1)*rowUnit, rowUnit))
	}
	for {
		tasks := items * l.slices * ints.CeilDiv(p.M, l.mc) * ints.CeilDiv(p.N, l.nc)
		// Fewer rows mean that B is packed more often, and fewer columns that A is read or packed more often.
		// With a short K, writing C is most of the work, and workers should not share its lines.
		rows, cols := l.mc, l.nc*min(p.K+1, 64)/8
		if l.stageA {
			cols = min(cols, l.nc)
		}
		if l.method == stream { // which needs long rows
			cols = l.nc * t.Size / 16
		}
		if !l.stageB {
			rows *= 8
		}
		if l.mc < 2*rowUnit {
			rows = 0
		}
		// Whole panels cut a narrow C unevenly.
		narrower := ints.RoundUp(ints.CeilDiv(l.nc, 2), t.NR)
		if l.method == stream { // which packs none
			narrower = ints.RoundUp(ints.CeilDiv(min(l.nc, p.N), 2), t.Lanes)
		}
		uneven := ints.RoundUp(p.N, narrower) > p.N+p.N/8 && l.mc >= 4*rowUnit && !l.triangle
		if l.nc <= t.NR || l.method == dots || uneven {
			cols = 0
		}
		// Once every worker has the same share, only cheap cuts are worth making. A triangle's blocks differ.
		even := tasks%workers == 0 && (!l.triangle || items*l.slices%workers == 0)
		if tasks >= wanted || max(rows, cols) == 0 || even && max(rows, cols) <= 1024 {
			break
		}
		if cols >= rows {
			l.nc = narrower
		} else {
			l.mc = ints.RoundUp(ints.CeilDiv(l.mc, 2), gemm.MR)
		}
	}
	// A stream updates C again and again, so workers must not share its cache lines.
	l.stageC = l.stageC || l.method == stream && p.K > 2*l.kc && (workers > 1 || p.M > 1)
	// Small products go many to a task, of about 30 µs.
	l.itemsPerTask = max(1, min(items/wanted, int(100e3/(l.cycles/float64(items)+50))))
}

// rowsAtOnce is how many rows of A go to the kernels between two looks at the clock.
func (l *plan) rowsAtOnce(t *gemm.Table) int {
	rows := (4 << 20) / (l.kc * l.nc)
	if l.stageA || l.triangle {
		rows = min(rows, stagedABytes/t.Size/l.kc, 8*rowUnit)
	}
	return min(max(rows/rowUnit, 1)*rowUnit, ints.RoundUp(l.mc, rowUnit))
}
