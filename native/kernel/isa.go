package kernel

import "ndops/native/env"

// ISA names a kernel table. Each one needs all that the one before it needs.
type ISA int32

const (
	Portable ISA = iota
	AVX2
	AVX512
	ISACount
)

func (isa ISA) String() string { return env.ISA.Format(int64(isa)) }

// Active returns the table that new calls use.
func Active() ISA { return ISA(env.ISA.Get()) }

// Supported lists the tables that this processor can run, slowest first.
func Supported() []ISA {
	var tables []ISA
	for isa := Portable; isa <= ISA(env.BestISA()); isa++ {
		tables = append(tables, isa)
	}
	return tables
}

// Use makes isa the active table. Calls in progress keep theirs.
func Use(isa ISA) error { return env.ISA.Set(int64(isa)) }
