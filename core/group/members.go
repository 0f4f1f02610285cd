package group

import (
	"sync/atomic"
	"unsafe"

	"ndops/core/internal/gather"
	"ndops/native/op"
	"ndops/native/pool"
)

// A span is the positions along the axis of some members of one group, in rising order.
type span struct {
	first, n int
	// listed holds them, or is nil if they are the n positions from first on.
	listed []int
}

func (s span) at(i int) int {
	if s.listed == nil {
		return s.first + i
	}
	return s.listed[i]
}

// part is up to n members, from the given one on.
func (s span) part(from, n int) span {
	if s.first, s.n = s.first+from, min(n, s.n-from); s.listed != nil {
		s.listed = s.listed[from:][:s.n]
	}
	return s
}

// members finds the positions of each group by a counting sort, for which the labels are cut into parts.
type members struct {
	*job
	// starts has, for each group and then for the end, the number of members of the groups before it.
	starts []int
	// index lists the members, group by group. Sorted labels need none: the members then start at position leftOut.
	index   []int
	sorted  bool
	leftOut int
	largest int // the most members of any group

	// counts has a row for each part, with a column for the negative labels and one for each group.
	counts            []int
	parts, rowLength  int
	runs              bool // are likely, and worth looking for
	unsorted, refused atomic.Bool
}

func (m *members) of(group int) span {
	first, end := m.starts[group], m.starts[group+1]
	if m.sorted {
		return span{first: m.leftOut + first, n: end - first}
	}
	return span{n: end - first, listed: m.index[first:end]}
}

func (m *members) row(part int) []int { return m.counts[part*m.rowLength:][:m.groups+1] }

// hasLongRuns reports whether the groups are large, and a few of the labels are sorted. Those in no order are so spared a pass.
func (j *job) hasLongRuns() bool {
	const samples, longRun = 64, 64
	n, previous := j.labels.Len(), -1
	if n/longRun < j.groups {
		return false
	}
	for i := range samples {
		label := labelAt(j, i*(n/samples)+i*(n%samples)/samples)
		if max(label, -1) < previous {
			return false
		}
		previous = label
	}
	return true
}

func labelAt(j *job, position int) int {
	at := unsafe.Add(j.labels.Data, position*j.labels.Strides[0]*j.labels.DType.Size())
	bits, unused := uint64(0), 64-8*j.labels.DType.Size()
	for i, b := range unsafe.Slice((*byte)(at), j.labels.DType.Size()) {
		bits |= uint64(b) << (8 * i)
	}
	if op.KindOf(j.labels.DType) == op.KindInt {
		return int(bits<<unused) >> unused
	}
	return int(bits)
}

// count checks the labels, and sets starts and sorted.
func (m *members) count(j *job) (err error) {
	n := j.labels.Len()
	m.job, m.parts, m.rowLength = j, max(1, min(j.call.Workers(4*n, 0), n/(4*j.groups))), j.groups+16
	m.runs = j.hasLongRuns()
	if m.starts, err = pool.Make[int](j.call, j.groups+1); err != nil {
		return err
	}
	if m.counts, err = pool.Make[int](j.call, m.parts*m.rowLength); err != nil {
		return err
	}
	if err := j.call.Reserve(m.parts, int(unsafe.Sizeof(gather.Reader{}))); err != nil {
		return err
	}
	if err := j.call.Run((*counting)(m), m.parts, m.parts); err != nil {
		return err
	}
	if m.refused.Load() {
		return j.refuseLabels()
	}
	// Each count becomes the place in the index where its part goes on with its group.
	total := 0
	for group := range j.groups {
		m.starts[group] = total
		for part := range m.parts {
			count := &m.row(part)[group+1]
			*count, total = total, total+*count
		}
		m.largest = max(m.largest, total-m.starts[group])
	}
	m.starts[j.groups], m.leftOut, m.sorted = total, n-total, !m.unsorted.Load()
	return nil
}

// list makes the index, if there is need of one.
func (m *members) list() (err error) {
	if m.sorted {
		return nil
	}
	if m.index, err = pool.Make[int](m.call, m.starts[m.groups]); err != nil {
		return err
	}
	return m.call.Run((*listing)(m), m.parts, m.parts)
}

// bounds are the positions of a part.
func (m *members) bounds(part int) (first, end int) {
	n := m.labels.Len()
	return part * (n / m.parts), (part+1)*(n/m.parts) + (part+1)/m.parts*(n%m.parts)
}

type counting members

func (m *counting) Do(w *pool.Worker, part int) {
	reader, counts := (*gather.Reader)(unsafe.Pointer(&w.Scratch[0])), (*members)(m).row(part)
	clear(counts)
	first, end := (*members)(m).bounds(part)
	previous, falls := 0, 0
	if first > 0 {
		previous = column(reader.Read(m.call.ISA, &m.labels, first-1, 1)[0])
	}
	for ; first < end && !w.Stopped(); first += gather.Piece {
		for labels := reader.Read(m.call.ISA, &m.labels, first, min(gather.Piece, end-first)); len(labels) > 0; {
			c, run := column(labels[0]), 1
			if m.runs {
				run = runLength(labels)
			}
			if uint(c) >= uint(len(counts)) {
				m.refused.Store(true)
				return
			}
			counts[c] += run
			falls, previous, labels = falls|(c-previous), c, labels[run:]
		}
	}
	if falls < 0 {
		m.unsorted.Store(true)
	}
}

// runLength counts some of the labels that equal the first, eight at a time.
func runLength(labels []int) int {
	label, rest := labels[0], labels[1:]
	for len(rest) >= 8 && (rest[0]^label)|(rest[1]^label)|(rest[2]^label)|(rest[3]^label)|(rest[4]^label)|(rest[5]^label)|(rest[6]^label)|(rest[7]^label) == 0 {
		rest = rest[8:]
	}
	return len(labels) - len(rest)
}

// column is the place of a label in a row of counts.
func column(label int) int { return (label | label>>63) + 1 }

type listing members

func (m *listing) Do(w *pool.Worker, part int) {
	reader, places, index := (*gather.Reader)(unsafe.Pointer(&w.Scratch[0])), (*members)(m).row(part)[1:], m.index
	for first, end := (*members)(m).bounds(part); first < end && !w.Stopped(); first += gather.Piece {
		for i, label := range reader.Read(m.call.ISA, &m.labels, first, min(gather.Piece, end-first)) {
			if label >= 0 {
				index[places[label]] = first + i
				places[label]++
			}
		}
	}
}
