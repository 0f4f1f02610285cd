package aggregate

import (
	"fmt"
	"math/bits"

	"ndops/native/kernel/aggregate"
	"ndops/tad"
)

// An update is the checked values of one update of an item.
type update struct {
	number      int
	entries     [3]int // in the item's stacks, in order: X Y, A B C, H W E, or Inference
	alpha, beta float64
	label       uint
	row         int // of Syn0
	numLabels   int
	// Lists without capacity are checked and not kept.
	context, points, codes, samples []int
}

func keep(list []int, value int) []int {
	if len(list) < cap(list) {
		return append(list, value)
	}
	return list
}

// A decoder reads the values of updates, and keeps the first fault that it finds. It runs once to
// check a batch and again to carry it out, so that not even an index array that changes in
// between leads outside a table.
type decoder struct {
	*binding
	err          error
	noiseChecked bool
}

func (d *decoder) decode(i int, u *update) error {
	args := &d.arguments
	u.number = i
	for k, rest := 0, d.given&stacks; rest != 0; k, rest = k+1, rest&(rest-1) {
		switch name := rest.first(); {
		case d.given.has(name + 1):
			u.entries[k] = d.index(name+1, i, -1, name)
		case args[name].stacked:
			u.entries[k] = i
		default:
			u.entries[k] = 0
		}
	}
	if d.op != Dot {
		u.alpha = args[Alpha].realAt(i)
	}
	switch d.op {
	case Gemm:
		u.beta = args[Beta].realAt(i)
	case HierarchicSoftmax, NegativeSampling:
		if d.op == HierarchicSoftmax {
			u.label = uint(1 - d.bounded(Code, i, -1, 1))
		} else {
			u.label = uint(d.bounded(Label, i, -1, 1))
		}
		u.samples = keep(u.samples[:0], u.entries[1])
		if d.outputsOverlap && d.err == nil && tad.MayOverlap(args[W].region(u.entries[1]), args[E].region(u.entries[2])) {
			d.err = refuse("w and e overlap, and both are written")
		}
	case SkipGram:
		if !d.inferring {
			u.row = d.index(Row, i, -1, Syn0)
		}
		d.decodeRounds(i, u)
	case CBOW:
		length := d.length(ContextLength, i, Context)
		u.context, u.numLabels = u.context[:0], 0
		for k := 0; k < length && d.err == nil; k++ {
			u.context = keep(u.context, d.index(Context, i, k, Syn0))
		}
		if d.given.has(NumLabels) {
			u.numLabels = d.bounded(NumLabels, i, -1, length)
		}
		d.decodeRounds(i, u)
	}
	return d.err
}

func (d *decoder) decodeRounds(i int, u *update) {
	u.points, u.codes, u.samples = u.points[:0], u.codes[:0], u.samples[:0]
	if d.given.has(Points) {
		for k, length := 0, d.length(CodeLength, i, Points); k < length && d.err == nil; k++ {
			u.points, u.codes = keep(u.points, d.index(Points, i, k, Syn1)), keep(u.codes, d.bounded(Codes, i, k, 1))
		}
	}
	if !d.given.has(Target) {
		return
	}
	target := d.index(Target, i, -1, Syn1Neg)
	if u.samples = keep(u.samples, target); d.negative > 0 && !d.noiseChecked {
		d.drawNoise(i, target, u)
	}
}

// checkNoise spares the checking pass its draws, if reading the whole list is quicker.
func (d *decoder) checkNoise() {
	const drawCost = 16 // a random access, in sequential ones
	noise := &d.arguments[Noise]
	if d.negative == 0 || noise.width > min(product(d.updates, drawCost*d.negative), 1<<24) {
		return
	}
	for slot := range noise.width {
		if uint(noise.intAt(0, slot)) >= uint(d.arguments[Syn1Neg].entries) {
			return // only a draw of it is an error
		}
	}
	d.noiseChecked = true
}

func (d *decoder) drawNoise(i, target int, u *update) {
	noise, rows := &d.arguments[Noise], d.arguments[Syn1Neg].entries
	draws := aggregate.Draws(d.arguments[Seed].intAt(i, 0))
	if !d.arguments[Seed].stacked {
		draws += aggregate.Draws(i)
	}
	var slots, drawn [16]int
	for left := d.negative; left > 0; left -= len(slots) {
		count := min(left, len(slots))
		for k := range count {
			slot, _ := bits.Mul64(draws.Next(), uint64(noise.width))
			slots[k] = int(slot)
		}
		// Each read is likely to miss the cache. In a loop of their own, they wait together.
		for k, slot := range slots[:count] {
			drawn[k] = noise.intAt(0, slot)
		}
		for k, row := range drawn[:count] {
			if uint(row) >= uint(rows) {
				d.outOfRange(Noise, slots[k], row, Syn1Neg)
			} else if row != target {
				u.samples = keep(u.samples, row)
			}
		}
	}
}

// index reads a value that must be an entry of table. column is the place in a list, or else −1.
func (d *decoder) index(name Name, i, column int, table Name) int {
	value := d.arguments[name].intAt(i, max(column, 0))
	if uint(value) >= uint(d.arguments[table].entries) {
		d.outOfRange(name, column, value, table)
	}
	return value
}

func (d *decoder) outOfRange(name Name, column, value int, table Name) {
	if d.err == nil {
		d.err = refuse("%s is %d, but %v has length %d", element(name, column), value, table, d.arguments[table].entries)
	}
}

func (d *decoder) bounded(name Name, i, column, most int) int {
	value := d.arguments[name].intAt(i, max(column, 0))
	if uint(value) > uint(most) && d.err == nil {
		d.err = refuse("%s is %d, but must be from 0 to %d", element(name, column), value, most)
	}
	return value
}

// length is how much of a list counts.
func (d *decoder) length(name Name, i int, list Name) int {
	if !d.given.has(name) {
		return d.arguments[list].width
	}
	return d.bounded(name, i, -1, d.arguments[list].width)
}

func element(name Name, column int) string {
	if column < 0 {
		return name.String()
	}
	return fmt.Sprintf("%v[%d]", name, column)
}
