package accuracy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ndops/native/catalogue"
	"ndops/native/kernel"
	"ndops/native/kernel/scalar"
	"ndops/native/op"
)

// magnitudes gives 0 and normal numbers of both signs: some in every binade, and many where exponentials underflow.
func magnitudes[T scalar.Float](least float64) []T {
	random, values := rand.New(rand.NewPCG(1, 2)), []T{0}
	add := func(x float64) { values = append(values, T(x), T(-x)) }
	for power := least; power <= 2/least; power *= 2 {
		for _, mantissa := range []float64{1, 1 + 0x1p-23, 1 + 0x1p-52, 1 + 0.99*random.Float64(), 2 - 0x1p-23} {
			add(power * mantissa)
		}
	}
	for x := 0.5; x < 1000; x *= 1.001 {
		add(x)
	}
	for power := 0x1p-53; power < 1; power *= 2 {
		add(1 + power)
		add(1 - power)
	}
	return values
}

// cliffs lists the inputs at which an op's kernel meets a subnormal on the way to a result that is not one.
// The lowest normal binade counts as subnormal. A result of 0 may come from an underflow, but not from a subnormal.
func cliffs[T scalar.Float](o catalogue.Op, isa kernel.ISA) (found [][2]T) {
	m := &Meter[T]{Op: o}
	if !m.Applies() {
		return nil
	}
	least := scalar.Select(m.dtype() == op.Float32, 0x1p-126, 0x1p-1022)
	var search func(pairs [][2]T)
	search = func(pairs [][2]T) {
		m.filled = (len(pairs) + 15) &^ 15 // whole vectors, since idle lanes compute on zeros
		for i := range m.filled {
			m.x[i], m.y[i] = pairs[i%len(pairs)][0], pairs[i%len(pairs)][1]
		}
		flags := flagsOf(func() { m.run(isa, &m.result) }) & (subnormalOperand | underflow)
		switch size := math.Abs(float64(m.result[0])); {
		case flags == 0:
		case len(pairs) > 1:
			search(pairs[:len(pairs)/2])
			search(pairs[len(pairs)/2:])
		case size == 0 && flags == underflow, size > 0 && size < 2*least:
		case strings.Contains(o.Name, "power") && math.IsNaN(size): // a root of a negative number, whose size underflows
		default:
			found = append(found, pairs[0])
		}
	}
	var pairs [][2]T
	for _, x := range magnitudes[T](least) {
		if m.Op.Family != op.Binary {
			pairs = append(pairs, [2]T{x, 1})
			continue
		}
		for _, other := range []T{0.75, -1.5, 3} {
			pairs = append(pairs, [2]T{x, other}, [2]T{other, x})
		}
	}
	for chunk := range slices.Chunk(pairs, block) {
		search(chunk)
	}
	// Two cliffs stay. Every arctan2 would pay for a test of its quotient, and a huge angle takes a slower path anyway.
	return slices.DeleteFunc(found, func(pair [2]T) bool {
		x, y := math.Abs(float64(pair[0])), math.Abs(float64(pair[1]))
		return o.Name == "arctan2" && min(x, y)/max(x, y) < least || slices.Contains([]string{"tan", "tan_derivative"}, o.Name) && x > 0x1p40
	})
}

func describe[T scalar.Float](found [][2]T) string {
	return fmt.Sprintf("%d inputs of %T, such as %v, %v and %v", len(found), found[0][0], found[0], found[len(found)/2], found[len(found)-1])
}

func TestNoFunctionGoesThroughSubnormals(t *testing.T) {
	for _, o := range catalogue.All() {
		if !slices.Contains([]string{"elementary", "activations", "statistical"}, o.Group) {
			continue
		}
		for _, isa := range kernel.Supported()[1:] {
			if found := cliffs[float32](o, isa); len(found) > 0 {
				t.Errorf("%s on %v: %s", o.Name, isa, describe(found))
			}
			if found := cliffs[float64](o, isa); len(found) > 0 {
				t.Errorf("%s on %v: %s", o.Name, isa, describe(found))
			}
		}
	}
}

func TestTheSweepSeesACliff(t *testing.T) {
	// The cube of 1e-20 is 0, and its square is subnormal.
	for _, isa := range kernel.Supported()[1:] {
		if len(cliffs[float32](named("cube"), isa)) == 0 {
			t.Errorf("cube has no cliff on %v", isa)
		}
	}
}
