package window

import (
	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/native/kernel/window/abi"
)

// merging is the job that cuts each line into blocks as long as the window. A window is then a suffix of one block
// and a prefix of the next, and its result comes from the states of the two.
//
// A long block is cut into chunks. The whole chunks within a window are merged once for all windows that end in
// the same chunk, and the suffixes start from that. So memory stays small, and no sum has a long chain of roundings.
type merging job

const chunk = 512

// The states in scratch space: of the chunks so far in this block, of a window's whole chunks, and then of each chunk.
const blockSoFar, middle, firstChunk = 0, 1, 2

func (m *merging) run(statistics *[2]abi.Statistic) error {
	j := (*job)(m)
	if ok, err := j.planWindows(); !ok {
		return err
	}
	j.statistic = &statistics[j.precision]
	rows := min(j.window, chunk)
	d := demand{lead: j.window, unit: j.window, kept: rows, cost: j.statistic.Slots, inParts: true}
	j.segment(d)
	j.divide(d, rows)
	j.takeStages(rows + j.piece)
	j.takeStates(firstChunk+ints.CeilDiv(j.window, chunk), rows)
	return j.lines.Run(m, j.taken)
}

// Do goes through the rows where windows end.
func (m *merging) Do(t *engine.Tile) {
	s := (*job)(m).open(t, m.window)
	start, w := s.first, s.window // a window ends in the block of its result, or in the next
	if w > chunk && start > s.low {
		start -= w // for the states of its chunks
		s.low = start
	}
	for row, end := start, s.end+s.ahead; row < end && !s.stopped(); {
		stop := upTo(row, end-row, s.first+s.ahead, s.high)
		if blocks := min(stop-row, s.piece) / w; w <= chunk && row%w == 0 && blocks > 0 && row-w >= s.low && row < s.high {
			row = s.wholeBlocks(row, blocks)
		} else {
			row = s.withinChunk(row, stop)
		}
	}
}

// wholeBlocks takes some short blocks at once, and returns the next row.
func (s *strip) wholeBlocks(row, blocks int) int {
	a, w := s.args, s.window
	s.readOld(row-w, w+blocks*w)
	s.newAfterOld(row, w)
	a.Blocks, a.Back, a.Forth, a.Suffix, a.Prefix, a.PrefixEnd = blocks, w, w, 0, 0, 0
	s.produce(&s.statistic.Pass, row-s.ahead, blocks*w)
	return row + blocks*w
}

// withinChunk goes up to stop or to the end of the row's chunk, and returns the next row.
func (s *strip) withinChunk(row, stop int) int {
	a, w := s.args, s.window
	place := (row%w + w) % w
	block, index, chunks := row-place, place/chunk, ints.CeilDiv(w, chunk)
	chunkEnd, own, hasOld := block+min(w, (index+1)*chunk), s.state(firstChunk+index), block-w >= s.low
	if chunks > 1 && place%chunk == 0 {
		s.enterChunk(index, chunks, hasOld)
	}
	a.Blocks, a.Back, a.Forth, a.Suffix, a.Prefix, a.PrefixEnd = 1, 0, min(stop, chunkEnd)-row, 0, 0, own
	if chunks > 1 {
		a.Suffix = s.state(middle)
	}
	if place%chunk > 0 {
		a.Prefix = own
	}
	if hasOld {
		a.Back = min(chunkEnd-w, s.high) - (row - w)
		s.readOld(row-w, a.Back)
	}
	s.readNew(row, a.Forth)
	s.produce(&s.statistic.Pass, row-s.ahead, a.Forth)
	return row + a.Forth
}

// enterChunk finds the state of the whole chunks within the windows that end in a chunk.
// The chunks before it hold their own states. Each one after it holds that of the old block from there on.
func (s *strip) enterChunk(index, chunks int, hasOld bool) {
	join := func(to, earlier, later uintptr) {
		s.args.PrefixEnd, s.args.Suffix, s.args.Prefix = to, earlier, later
		s.statistic.Join[s.tile.ISA](s.args)
	}
	var before, after uintptr
	if index == 0 && hasOld {
		for i := firstChunk + chunks - 2; i > firstChunk; i-- {
			join(s.state(i), s.state(i), s.state(i+1))
		}
	}
	if index > 1 {
		before = s.state(blockSoFar)
	}
	if index > 0 {
		join(s.state(blockSoFar), before, s.state(firstChunk+index-1))
		before = s.state(blockSoFar)
	}
	if hasOld && index+1 < chunks {
		after = s.state(firstChunk + index + 1)
	}
	join(s.state(middle), after, before)
}
