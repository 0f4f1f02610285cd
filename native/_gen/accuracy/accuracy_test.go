package accuracy

import (
	"testing"

	"ndops/native/_gen/catalogue"
	"ndops/native/kernel"
	"ndops/native/kernel/scalar"
)

func check[T scalar.Float](t *testing.T, o catalogue.Op) {
	m := &Meter[T]{Op: o, Tables: kernel.Supported()}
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

func TestSweepsAreWithinTheBounds(t *testing.T) {
	t.Chdir("..")
	measured := catalogue.ReadMeasurements()
	for _, o := range Ops() {
		for _, dtype := range []string{"float32", "float64"} {
			if m, found := measured[catalogue.Subject{Op: o.Name, DType: dtype}]; !found {
				t.Errorf("%s has no sweep in %s: see sweep.go", o.Name, dtype)
			} else if m.ULP > o.ULP {
				t.Errorf("%s in %s was measured at %v ULP; its bound is %v", o.Name, dtype, m.ULP, o.ULP)
			}
		}
	}
}

func TestTheMeterSeesAWrongFunction(t *testing.T) {
	ops := map[string]catalogue.Op{}
	for _, o := range Ops() {
		ops[o.Name] = o
	}
	wrong := ops["gelu"]
	wrong.Number = ops["gelu_tanh"].Number
	m := &Meter[float32]{Op: wrong, Tables: kernel.Supported()}
	if m.Sample(1000); m.Worst < 1000 {
		t.Errorf("gelu_tanh passes for gelu, within %v ULP", m.Worst)
	}
}
