package accuracy

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"ndops/native/_gen/measured"
	"ndops/native/catalogue"
	"ndops/native/kernel"
	"ndops/native/kernel/scalar"
)

func check[T scalar.Float](t *testing.T, o catalogue.Op) {
	m := &Meter[T]{Op: o, Tables: kernel.Supported()}
	if !m.Applies() {
		return
	}
	m.Specials()
	m.Sample(50_000)
	if m.Worst > o.ULP {
		t.Errorf("%s(%v, %v) in %v is %.3g ULP off; its bound is %v", o.Name, m.X, m.Y, m.dtype(), m.Worst, o.ULP)
	}
}

func TestEveryTableKeepsTheCataloguesBounds(t *testing.T) {
	for _, o := range Ops() {
		t.Run(o.Name, func(t *testing.T) {
			check[float32](t, o)
			check[float64](t, o)
		})
	}
}

// replay runs the kernels on the worst input that the op's sweep found, which a small sample would miss.
func replay[T scalar.Float](o catalogue.Op, found map[measured.Subject]measured.Measurement) error {
	m := &Meter[T]{Op: o, Tables: kernel.Supported()}
	if !m.Applies() {
		return nil
	}
	record, ok := found[measured.Subject{Op: o.Name, DType: m.dtype().String()}]
	if !ok {
		return fmt.Errorf("%s has no sweep in %v: see sweep.go", o.Name, m.dtype())
	}
	var x, y T
	if _, err := fmt.Sscan(strings.ReplaceAll(record.At, ",", "")+" 0", &x, &y); err != nil {
		return err
	}
	m.add(x, y)
	m.flush()
	// Records are rounded up to hundredths, and C libraries differ by a little.
	if m.Worst > o.ULP || math.Abs(m.Worst-record.ULP) > 0.02 {
		return fmt.Errorf("%s(%s) in %v is %.3f ULP off; its bound is %v, and its sweep found %v", o.Name, record.At, m.dtype(), m.Worst, o.ULP, record.ULP)
	}
	return nil
}

func TestKernelsHaveThePublishedErrorsAtTheirWorstInputs(t *testing.T) {
	t.Chdir("..")
	found := measured.Read()
	for _, o := range Ops() {
		if err := errors.Join(replay[float32](o, found), replay[float64](o, found)); err != nil {
			t.Error(err)
		}
	}
	exp, subject := named("exp"), measured.Subject{Op: "exp", DType: "float32"}
	found[subject] = measured.Measurement{ULP: found[subject].ULP - 0.1, At: found[subject].At}
	if replay[float32](exp, found) == nil {
		t.Error("a record that flatters exp passes")
	}
}

func named(name string) catalogue.Op {
	all := catalogue.All()
	return all[slices.IndexFunc(all, func(o catalogue.Op) bool { return o.Name == name })]
}

func TestTheMeterSeesAWrongFunction(t *testing.T) {
	wrong := named("gelu")
	wrong.Number = named("gelu_tanh").Number
	m := &Meter[float32]{Op: wrong, Tables: kernel.Supported()}
	if m.Sample(1000); m.Worst < 1000 {
		t.Errorf("gelu_tanh passes for gelu, within %v ULP", m.Worst)
	}
}
