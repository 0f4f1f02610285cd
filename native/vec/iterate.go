package vec

import "ndops/native/vec/ir"

// A Step gives the next state of a loop, and the mask of the lanes that need another step.
// It may use only the state and constants, and no type wider than the state's.
type Step func(state []Value) (next []Value, unfinished Value)

// iterationLength is what a formula's loop is taken to cost, in primitives.
const iterationLength = 100

// Iterate is a loop within a formula. It takes a step, and more until every lane has finished, and gives the first
// value of the last state. A finished lane goes on beside the others, so further steps must leave that value as it is.
func Iterate(step Step, state ...Value) Value {
	first := state[0]
	first.in.steps = append(first.in.steps, step)
	return first.lanewise(ir.Node{Op: ir.Iterate, Type: first.Type, Number: uint64(len(first.in.steps) - 1)}, state[1:]...)
}

// iterate takes the states of several vectors through one loop.
func (g *Graph) iterate(step Step, states []Vars) {
	g.DoWhile(func() Condition {
		var going Value
		for i, state := range states {
			next, unfinished := step(state.Values())
			if i > 0 {
				unfinished = unfinished.Or(going)
			}
			going = unfinished
			state.Set(next...)
		}
		return going.Any()
	})
}
