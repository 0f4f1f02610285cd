package scalar

// Power is xʸ with wrap-around, for y ≥ 0.
func Power[T Integer](x, y T) T {
	result := T(1)
	for ; y > 0; x, y = x*x, y>>1 {
		if y&1 != 0 {
			result *= x
		}
	}
	return result
}
