package catalogue

import (
	"ndops/native/op"
	"ndops/native/vec"
)

// A condition is an op that gives bool. The ops that take one have these parameters: the condition's
// op number, its y if it is binary, and its eps if it has one.
var conditionParams = []op.Param{{Name: "condition", Required: true}, {Name: "value"}, {Name: "eps"}}

const comparison = op.Compares | op.Condition

var _ = define("conditions", op.Binary,
	Op{Number: 250, Name: "equal", ND4J: "EqualTo", Doc: "x = y", Types: orComplex(predicate), Traits: comparison,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Equal(y) })},
	Op{Number: 251, Name: "not_equal", ND4J: "NotEqualTo", Doc: "x ≠ y", Types: orComplex(predicate), Traits: comparison,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.NotEqual(y) })},
	Op{Number: 252, Name: "less", ND4J: "LessThan", Doc: "x < y", Types: orComplex(predicate), Traits: comparison,
		Formula: binary(before)},
	Op{Number: 253, Name: "less_equal", ND4J: "LessThanOrEqual", Doc: "x ≤ y", Types: orComplex(predicate), Traits: comparison,
		Formula: binary(inOrder)},
	Op{Number: 254, Name: "greater", ND4J: "GreaterThan", Doc: "x > y", Types: orComplex(predicate), Traits: comparison,
		Formula: binary(func(x, y vec.Value) vec.Value { return before(y, x) })},
	Op{Number: 255, Name: "greater_equal", ND4J: "GreaterThanOrEqual", Doc: "x ≥ y", Types: orComplex(predicate), Traits: comparison,
		Formula: binary(func(x, y vec.Value) vec.Value { return inOrder(y, x) })},

	Op{Number: 256, Name: "within", ND4J: "Epsilon", Doc: "|x − y| ≤ eps", Types: predicate, Traits: op.Condition, Params: required("eps"),
		Formula: ternary(func(x, y, eps vec.Value) vec.Value { return atMost(gap(x, y), eps) })},
	Op{Number: 257, Name: "beyond", ND4J: "EpsilonNotEquals", Doc: "|x − y| > eps", Types: predicate, Traits: op.Condition, Params: required("eps"),
		Formula: ternary(func(x, y, eps vec.Value) vec.Value { return above(gap(x, y), eps) })},
	Op{Number: 258, Name: "abs_less", ND4J: "AbsLessThan", Doc: "|x| < y", Types: predicate, Traits: op.Condition,
		Formula: binary(func(x, y vec.Value) vec.Value { return magnitude(x).Less(floorAtZero(y)) })},
	Op{Number: 259, Name: "abs_less_equal", ND4J: "AbsLessOrEqual", Doc: "|x| ≤ y", Types: predicate, Traits: op.Condition,
		Formula: binary(func(x, y vec.Value) vec.Value { return atMost(magnitude(x), y) })},
	Op{Number: 260, Name: "abs_greater", ND4J: "AbsGreaterThan", Doc: "|x| > y", Types: predicate, Traits: op.Condition,
		Formula: binary(func(x, y vec.Value) vec.Value { return above(magnitude(x), y) })},
	Op{Number: 261, Name: "abs_greater_equal", ND4J: "AbsGreaterOrEqual", Doc: "|x| ≥ y", Types: predicate, Traits: op.Condition,
		Formula: binary(func(x, y vec.Value) vec.Value { return magnitude(x).GreaterEqual(floorAtZero(y)) })},

	Op{Number: 270, Name: "compare_and_set", Doc: "y where y meets the condition, else x", Types: everything,
		Traits: op.Selects | op.TestsLast, Params: conditionParams, OwnPython: true,
		Formula: ternary(func(met, x, y vec.Value) vec.Value { return choose(met, y, x) })},
	Op{Number: 271, Name: "compare_and_replace", Doc: "y where x meets the condition, else x", Types: everything,
		Traits: op.Selects | op.TestsFirst, Params: conditionParams, OwnPython: true,
		Formula: ternary(func(met, x, y vec.Value) vec.Value { return choose(met, y, x) })},
)

// gap is |x − y|, unsigned for integers so that it cannot wrap around.
func gap(x, y vec.Value) vec.Value {
	if !x.Type.IsInteger() {
		return absolute(x.Sub(y))
	}
	return x.Max(y).Sub(x.Min(y)).Bits()
}

// floorAtZero, atMost and above compare a magnitude with a bound that may be signed.
func floorAtZero(bound vec.Value) vec.Value {
	if bound.Type.Kind == vec.Int {
		return bound.Max(0).Bits()
	}
	return bound
}

func atMost(size, bound vec.Value) vec.Value {
	if bound.Type.Kind == vec.Int {
		return size.LessEqual(bound.Bits()).AndNot(bound.Less(0))
	}
	return size.LessEqual(bound)
}

func above(size, bound vec.Value) vec.Value {
	if bound.Type.Kind == vec.Int {
		return atMost(size, bound).Not()
	}
	return size.Greater(bound)
}
