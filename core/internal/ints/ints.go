// Package ints has the integer arithmetic that planners share.
package ints

// CeilDiv is ⌈n/unit⌉, for n ≥ 0 and unit > 0.
func CeilDiv(n, unit int) int { return (n + unit - 1) / unit }

// RoundUp is the least multiple of unit that is at least n.
func RoundUp(n, unit int) int { return CeilDiv(n, unit) * unit }

// Abs is |n|.
func Abs(n int) int { return max(n, -n) }
