package fuse_test

import (
	"slices"
	"testing"
	"unsafe"

	"ndops/core"
	"ndops/core/fuse"
	"ndops/core/ops"
	"ndops/native/jit"
	"ndops/native/kernel"
)

func TestATicketRepeatsACallOnOtherArrays(t *testing.T) {
	p := fuse.Program{Inputs: 1}
	p.Outputs = []fuse.Value{p.Apply(ops.Add, 0, p.Apply(ops.Multiply, 0, 0))}
	x, z := slices.Repeat([]float32{2}, 100), make([]float32, 100)
	var ticket fuse.Ticket
	for range 4 {
		var err error
		if ticket, err = p.RunForTicket([]core.Array{core.Vector(x)}, []core.Array{core.Vector(z)}, nil); err != nil {
			t.Fatal(err)
		}
	}
	x, z = slices.Repeat([]float32{3}, 100), make([]float32, 100)
	arrays := []unsafe.Pointer{unsafe.Pointer(&x[0]), unsafe.Pointer(&z[0])}
	for _, wrong := range []fuse.Ticket{0, ticket ^ 1<<40} {
		if done, _ := wrong.Repeat(arrays, nil); done || z[0] != 0 {
			t.Fatalf("the ticket %d, which no call gave, has run", wrong)
		}
	}
	done, err := ticket.Repeat(arrays, nil)
	if err != nil || done != jit.Available(kernel.Active()) || done && (z[0] != 12 || z[99] != 12) {
		t.Fatalf("done %v, error %v, z %v", done, err, z)
	}
}
