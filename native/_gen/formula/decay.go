package formula

import "ndops/native/_gen/vec"

// Decay is eˣ for x ≤ 0.
func Decay(x vec.Value) vec.Value { return reduce(atLeast(x, -expLimit(x))).value() }
