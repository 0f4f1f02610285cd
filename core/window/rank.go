package window

import (
	"math"
	"slices"
	"unsafe"

	"ndops/core/internal/engine"
	kernels "ndops/native/kernel/generated/window"
	"ndops/native/kernel/window/abi"
)

// comparing is the job that compares each element with all of a short window, a vector of lines at a time.
type comparing job

// A lane of the kernel beats the tree up to a window of about this length.
const comparedPerLane = 400

func (j *job) ranks() error {
	if ok, err := j.planWindows(); !ok {
		return err
	}
	d := demand{lead: j.window / 4, unit: 1, kept: j.window, cost: 4 + j.window/4, inParts: true}
	if j.segment(d); j.window > comparedPerLane*j.busyLanes() {
		j.divideSingly(800)
		j.takeStages(j.piece)
		j.table = j.take(min(2*j.window, j.length)+1, tallyBytes)
		return j.lines.Run((*tallying)(j), j.taken)
	}
	j.divide(d, 1)
	j.takeStages(j.window + j.piece)
	return j.lines.Run((*comparing)(j), j.taken)
}

func (j *comparing) Do(t *engine.Tile) {
	s := (*job)(j).open(t, 1)
	behind := s.window - 1 - s.ahead
	for row := s.first; row < s.end && !s.stopped(); row += s.piece {
		s.args.Forth = min(s.piece, s.end-row)
		s.readOld(row-behind, s.window-1+s.args.Forth)
		s.newAfterOld(row, behind)
		s.produce(&kernels.Rank[s.precision], row, s.args.Forth)
	}
}

// tallying is the job for long windows. It sorts all that the windows of a block of results hold, and counts
// the present window's numbers by their order, in a Fenwick tree.
type tallying job

const tallyBytes = int(unsafe.Sizeof(node{})) + 2*8

// A tally counts numbers by their order, from 1 on.
type tally []int

func (t tally) add(order, change int) {
	for ; order < len(t); order += order & -order {
		t[order] += change
	}
}

func (t tally) upTo(order int) (count int) {
	for ; order > 0; order -= order & -order {
		count += t[order]
	}
	return count
}

func (j *tallying) Do(t *engine.Tile) {
	s := (*job)(j).open(t, 1)
	room, behind := min(2*s.window, s.length)+1, s.window-1-s.ahead
	nodes := unsafe.Slice(at[node](s.args.Table), room)
	words := unsafe.Slice(at[int](s.args.Table+uintptr(room)*unsafe.Sizeof(node{})), 2*room)
	for first := s.first; first < s.end && !s.stopped(); first += s.window {
		end := min(first+s.window, s.end)
		from, to := max(0, first-behind), min(s.length, end+s.ahead)
		orders, counts := words[:to-from], tally(words[room:][:to-from+1])
		s.order(from, nodes[:0], orders)
		clear(counts)
		count, entered := 0, from
		change := func(row, by int) {
			if order := orders[row-from]; order > 0 {
				counts.add(order, by)
				count += by
			}
		}
		for row := first; row < end && !s.stopped(); row += s.piece {
			n := min(s.piece, end-row)
			out := s.target(row, n)
			for i := row; i < row+n; i++ {
				for ; entered <= min(i+s.ahead, to-1); entered++ {
					change(entered, 1)
				}
				result := math.NaN()
				if order := orders[i-from]; order > 0 && float64(count) >= s.scalars[abi.LeastCount] {
					result = float64(counts.upTo(order-1)+counts.upTo(order)-count) / float64(max(count-1, 1))
				}
				if s.setValue(out, i-row, result); i-behind >= from {
					change(i-behind, -1)
				}
			}
			s.write(out, row, n)
		}
	}
}

// order numbers the elements from a row on by their values. Equal ones get the same number, and NaN gets 0.
func (s *strip) order(first int, nodes []node, orders []int) {
	clear(orders)
	for done := 0; done < len(orders) && !s.stopped(); done += s.piece {
		n := min(s.piece, len(orders)-done)
		v := s.read(0, newRows, first+done, n)
		for i := range n {
			if x := s.value(v, i); x == x {
				nodes = append(nodes, node{x, done + i})
			}
		}
	}
	comparisons, stopped := 0, false
	slices.SortFunc(nodes, func(a, b node) int {
		if comparisons++; comparisons%(1<<16) == 0 {
			stopped = s.stopped()
		}
		if a.key < b.key && !stopped { // once all are equal, the sort soon ends
			return -1
		} else if a.key > b.key && !stopped {
			return 1
		}
		return 0
	})
	order := 0
	for i, n := range nodes {
		if i == 0 || n.key != nodes[i-1].key {
			order++
		}
		orders[n.slot] = order
	}
}
