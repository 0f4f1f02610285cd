package aggregate

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/native/kernel/kerneltest"
	"ndops/native/memory"
	"ndops/tad"
)

func shaped[T core.Element](t testing.TB, data []T, shape ...int) core.Array {
	a, err := core.Shaped(data, shape...)
	require.NoError(t, err)
	return a
}

func TestHeaderHasTheSameNumbers(t *testing.T) {
	header, err := os.ReadFile("../../include/ndops_aggregate.h")
	require.NoError(t, err)
	for name := X; name < nameCount; name++ {
		require.Regexp(t, fmt.Sprintf(`NDOPS_ARG_%s = %d\b`, strings.ToUpper(name.String()), name), string(header))
	}
	for op := Dot; op.valid(); op++ {
		words := regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(op.String(), "${1}_$2")
		require.Regexp(t, fmt.Sprintf(`NDOPS_AGGREGATE_%s = %d\b`, strings.ToUpper(words), op), string(header))
	}
}

// repeated is one item many times over.
type repeated struct {
	item  Item
	times int
}

func (r *repeated) Len() int                           { return r.times }
func (r *repeated) Item(int, []Argument) (Item, error) { return r.item, nil }

func TestPartsCoverEveryUpdateOnce(t *testing.T) {
	// Wide rows make more parts than there is room for, so that they are merged.
	const rows, width, items = 701, 1 << 16, 5
	values, _ := memory.Slice[float32](kerneltest.NewGuarded(t, 4*width), width)
	ones := slices.Repeat([]float32{1}, width)
	batch := &repeated{Item{Axpy, []Argument{
		X.Array(core.Vector(ones)), Y.Array(core.Vector(values)), Alpha.Array(core.Vector(slices.Repeat([]int8{1}, rows))),
	}}, items}
	require.NoError(t, Run(batch, InOrder, nil))
	require.Equal(t, slices.Repeat([]float32{rows * items}, width), values)
}

func TestLockFreeUpdatesOfDistinctRows(t *testing.T) {
	const rows, width = 20_000, 8
	values := make([]float64, rows*width)
	ones := core.Vector(slices.Repeat([]float64{1}, width))
	var batch Items
	for start := 0; start < rows; start += 5000 {
		part := shaped(t, values[start*width:][:5000*width], 5000, width)
		batch = append(batch, Item{Axpy, []Argument{X.Array(ones), Y.Array(part), Alpha.Real(3)}})
	}
	require.NoError(t, Run(batch, LockFree, &core.Options{Threads: 4}))
	require.True(t, slices.Min(values) == 3 && slices.Max(values) == 3)
}

func skipGram(t testing.TB, updates int) Item {
	table := func() core.Array { return shaped(t, slices.Repeat([]float32{0.01}, 40), 4, 10) }
	rows, err := core.Strided([]int64{1}, 0, tad.Layout{Shape: []int{updates}, Strides: []int{0}})
	require.NoError(t, err)
	return Item{SkipGram, []Argument{
		Syn0.Array(table()), Row.Array(rows), Syn1Neg.Array(table()), Target.Int(2), Alpha.Real(0.01),
		Negative.Int(3), Noise.Array(core.Vector([]int32{0, 1, 2, 3})), Seed.Int(1),
	}}
}

func TestNothingIsAllocated(t *testing.T) {
	batch := &repeated{skipGram(t, 10), 10}
	require.Zero(t, testing.AllocsPerRun(40, func() { _ = Run(batch, InOrder, nil) }))
}

func TestPollCancels(t *testing.T) {
	cancel := &core.Options{Poll: func() bool { return true }}
	require.ErrorIs(t, Run(&repeated{skipGram(t, 1<<50), 1}, InOrder, cancel), core.ErrInterrupted)
	require.ErrorIs(t, Run(&repeated{skipGram(t, 0), 1 << 50}, InOrder, cancel), core.ErrInterrupted)

	huge, err := core.Strided([]float32{1}, 0, tad.Layout{Shape: []int{1 << 50}, Strides: []int{0}})
	require.NoError(t, err)
	dot := Item{Dot, []Argument{X.Array(huge), Y.Array(huge), Out.Array(core.Vector([]float32{0}))}}
	require.ErrorIs(t, Run(Items{dot}, InOrder, cancel), core.ErrInterrupted)
}

func TestMalformedItems(t *testing.T) {
	v := core.Vector([]float32{1})
	for message, item := range map[string]Item{
		"item 0 (op 99): there is no such aggregate": {99, nil},
		"it does not take argument number -1":        {Axpy, []Argument{{Name: -1}}},
		"it does not take beta":                      {Axpy, []Argument{Beta.Real(1)}},
		"x is given twice":                           {Axpy, []Argument{X.Array(v), X.Array(v)}},
		"alpha is missing":                           {Axpy, []Argument{X.Array(v), Y.Array(v)}},
		"x must be an array":                         {Axpy, []Argument{X.Int(1), Y.Array(v), Alpha.Int(1)}},
		"alpha must be given as a real number":       {Axpy, []Argument{{Name: Alpha, Integer: 2}}},
		"x_index cannot be the real number 1.5":      {Axpy, []Argument{XIndex.Real(1.5)}},
	} {
		require.ErrorContains(t, Run(Items{item}, InOrder, nil), message)
	}
}

// FuzzBatch edits valid items. A batch must run within its tables, or be refused with nothing written.
func FuzzBatch(f *testing.F) {
	for op := range byte(8) {
		f.Add([]byte{op})
		f.Add([]byte{op, byte(Row), 0, 9, byte(Context), 2, 1})
		f.Add([]byte{op, byte(Y), 4, 3, byte(C), 5, 2, byte(Syn0), 4, 1, byte(W), 4, 5})
	}
	guard := kerneltest.NewGuarded(f, 4096)
	f.Fuzz(func(t *testing.T, program []byte) {
		if len(program) == 0 {
			return
		}
		values, _ := memory.Slice[float32](guard.Edge(4*64, program[0]&8 == 0), 64)
		for i := range values {
			values[i] = float32(i) / 64
		}
		before := slices.Clone(values)
		vector, table := core.Vector(values[60:]), shaped(t, values[:16], 4, 4)
		list := core.Vector([]int16{1, 0, 1})
		defaults := map[Name]Argument{Out: Out.Array(shaped(t, values[20:21])), E: E.Array(core.Vector(values[30:34]))}
		op := Op(program[0]&7) % Op(len(signatures))
		wanted := signatures[op].required | signatures[op].optional&^setOf(Inference, Inferring)
		given := map[Name]Argument{}
		for name := X; name < nameCount; name++ {
			argument, special := defaults[name]
			switch {
			case special:
			case (stacks &^ matrices).has(name):
				argument = name.Array(vector)
			case tables.has(name):
				argument = name.Array(table)
			case lists.has(name):
				argument = name.Array(list)
			default:
				argument = name.Int(1)
			}
			if wanted.has(name) {
				given[name] = argument
			}
		}
		for edit := range slices.Chunk(program[1:], 3) {
			if len(edit) < 3 {
				break
			}
			name, n := Name(edit[0])%(nameCount+1), int(edit[2])
			layout := tad.Layout{Shape: []int{n >> 6, n >> 3 & 7, 4}, Strides: []int{16, n&7 - 3, n>>1&3 - 1}}
			switch kind := int(edit[1] % 8); kind {
			case 0:
				given[name] = name.Int(int(int8(n)))
			case 1:
				delete(given, name)
			case 2:
				given[name] = name.Array(core.Vector([]int8{0, int8(n) >> 4, 1}[:n%4]))
			case 3:
				given[name] = name.Array(shaped(t, []uint8{1, 0, 1, uint8(n), 0, 0}, 2, 3))
			default:
				rank := min(kind-3, 3)
				layout = tad.Layout{Shape: layout.Shape[3-rank:], Strides: layout.Strides[3-rank:]}
				if a, err := core.Strided(values, int(edit[1]>>2), layout); err == nil {
					given[name] = name.Array(a)
				}
			}
		}
		item := Item{Op: op}
		for _, argument := range given {
			item.Arguments = append(item.Arguments, argument)
		}
		first := Item{Axpy, []Argument{X.Array(vector), Y.Array(vector), Alpha.Real(1)}}
		if err := Run(Items{first, item}, InOrder, nil); err != nil {
			require.NotErrorIs(t, err, core.ErrFault)
			require.Regexp(t, `^item 1 `, err.Error())
			require.Equal(t, before, values)
		}
	})
}
