//go:build ignore

// Command sweep measures the named ops, or all of them, and records the worst errors in
// measured/measured.tsv, from which docs/ops.md is generated:
//
//	go run -C native/_gen accuracy/sweep.go [-every] [-samples N] [op ...]
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"slices"

	"ndops/native/_gen/accuracy"
	"ndops/native/_gen/measured"
	"ndops/native/catalogue"
	"ndops/native/kernel"
	"ndops/native/kernel/scalar"
)

var (
	every   = flag.Bool("every", false, "try every float32, for ops of one operand")
	samples = flag.Int("samples", 20_000_000, "the number of random inputs otherwise")
)

func sweep[T scalar.Float](o catalogue.Op) {
	// The portable table is slow, and the tests compare it with the others.
	tables := kernel.Supported()
	m := &accuracy.Meter[T]{Op: o, Tables: tables[min(1, len(tables)-1):]}
	if !m.Applies() {
		return
	}
	inputs := "all"
	if single, ok := any(m).(*accuracy.Meter[float32]); ok && *every && m.Operands() == 1 {
		accuracy.Every(single)
	} else {
		m.Specials()
		m.Sample(*samples)
		inputs = fmt.Sprint(*samples)
	}
	at := fmt.Sprint(m.X)
	if m.Operands() > 1 {
		at += fmt.Sprint(", ", m.Y)
	}
	subject := measured.Subject{Op: o.Name, DType: fmt.Sprintf("%T", m.X)}
	fmt.Printf("%-26s %s %8.3f ULP (bound %v) at %s\n", o.Name, subject.DType, m.Worst, o.ULP, at)
	measured.Record(subject, measured.Measurement{ULP: math.Ceil(100*m.Worst) / 100, Inputs: inputs, At: at})
}

func main() {
	flag.Parse()
	ops := accuracy.Ops()
	if flag.NArg() > 0 {
		var named []catalogue.Op
		for _, name := range flag.Args() {
			i := slices.IndexFunc(ops, func(o catalogue.Op) bool { return o.Name == name })
			if i < 0 {
				log.Fatalf("%s is not an elementwise op with a ULP bound", name)
			}
			named = append(named, ops[i])
		}
		ops = named
	}
	for _, o := range ops {
		sweep[float32](o)
		sweep[float64](o)
	}
}
