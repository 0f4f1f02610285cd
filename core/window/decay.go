package window

import (
	"math"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/native/kernel/window/abi"
	"ndops/native/pool"
)

// decaying is the job that carries exponentially weighted states through each line.
//
// Such a state forgets. So a segment starts from nothing some way before its first result, and almost always has the
// true state by then. A second pass checks that at each seam, and takes a segment again where it is not so.
type decaying job

// A warm-up multiplies what came before it by e to the minus this, which is far less than a rounding.
const forgotten = 50

func (d *decaying) run(statistics *[2]abi.Statistic, decay Decay) (err error) {
	j := (*job)(d)
	if ok, err := j.plan(); !ok {
		return err
	}
	j.statistic = &statistics[j.precision]
	j.scalars = [abi.Scalars]float64{abi.LeastCount: float64(max(1, decay.MinCount)), abi.Decay: 1 - decay.Alpha, abi.GapDecay: 1 - decay.Alpha, abi.NewWeight: 1}
	if decay.Unadjusted {
		j.scalars[abi.NewWeight] = decay.Alpha
	}
	if decay.IgnoreNaN {
		j.scalars[abi.GapDecay] = 1
	}
	if decay.Biased {
		j.scalars[abi.Parameter] = 1
	}
	j.warmUp = int(min(forgotten/decay.Alpha+2*float64(decay.MinCount), float64(j.length)))
	wanted := demand{lead: j.warmUp, unit: 1, cost: j.statistic.Slots}
	j.segment(wanted)
	j.divide(wanted, 1)
	j.takeStages(0)
	if j.takeStates(1, 0); j.spacing == 0 {
		return j.lines.Run(d, j.taken)
	}
	if j.seams, err = pool.Make[float64](j.call, j.lines.Count*ints.CeilDiv(j.length, j.spacing)*2*j.statistic.Slots); err != nil {
		return err
	}
	if err := j.lines.Run(d, j.taken); err != nil {
		return err
	}
	j.divideForSeams()
	return j.lines.Run((*seamChecking)(j), j.taken)
}

// divideForSeams hands out whole lines, one at a time, for a pass that seldom has much to do.
func (j *job) divideForSeams() {
	j.lines.Divide(engine.Division{Form: engine.InLanes, Work: j.length / j.spacing * 100})
}

// The ends of a segment.
const head, tail = 0, 1

// seam is the state at one end of a segment.
func (s *strip) seam(segment, end int) []float64 {
	index := s.tile.Line*ints.CeilDiv(s.length, s.job.spacing) + segment
	return s.seams[(2*index+end)*s.statistic.Slots:][:s.statistic.Slots]
}

func (s *strip) slot(slot, lane int) *float64 {
	return at[float64](s.state(0) + uintptr(slot*s.pitch+8*lane))
}

// noteSeams keeps the state of each lane, as that at one end of the segments from the given one on.
func (s *strip) noteSeams(segment, end int) {
	for lane := range s.lanes {
		for slot := range s.statistic.Slots {
			s.seam(segment+lane, end)[slot] = *s.slot(slot, lane)
		}
	}
}

// carry takes the state through some rows.
func (s *strip) carry(first, end int) {
	for row := first; row < end && !s.stopped(); row += s.piece {
		s.args.Forth, s.args.PrefixEnd = min(s.piece, end-row), s.state(0)
		s.readNew(row, s.args.Forth)
		s.produce(&s.statistic.Pass, row, s.args.Forth)
		s.args.Prefix = s.state(0)
	}
}

func (d *decaying) Do(t *engine.Tile) {
	s := (*job)(d).open(t, 1)
	if s.spacing == 0 {
		s.carry(0, s.end)
		return
	}
	s.carry(-s.warmUp, 0)
	s.noteSeams(s.origin/s.spacing, head)
	s.carry(0, s.end)
	s.noteSeams(s.origin/s.spacing, tail)
}

// seamChecking is the second pass of decaying.
type seamChecking job

func (c *seamChecking) Do(t *engine.Tile) {
	s := (*job)(c).openLines(t)
	// A state keeps each rounding for about 1/α steps, so two true ones can differ by that many.
	tolerance := 0x1p-51 / max(1-s.scalars[abi.Decay], 0x1p-40)
	for segment := 1; segment*c.spacing < s.length; segment++ {
		agree := true
		for slot, truth := range s.seam(segment-1, tail) {
			guess := s.seam(segment, head)[slot]
			agree = agree && (guess == truth || math.Abs(guess-truth) <= tolerance*min(math.Abs(truth), math.Abs(guess)))
			*s.slot(slot, 0) = truth
		}
		if !agree {
			s.args.Prefix = s.state(0)
			s.carry(segment*c.spacing, min((segment+1)*c.spacing, s.length))
			s.noteSeams(segment, tail)
		}
	}
}
