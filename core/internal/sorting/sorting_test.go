package sorting

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/native/kernel"
	"ndops/native/kernel/kerneltest"
	"ndops/native/op"
	"ndops/native/pool"
)

// A bench has memory between guard pages, and a Sorter.
type bench struct {
	*testing.T
	Sorter
	rng    *rand.Rand
	memory [3]kerneltest.Guarded
}

func onEachTable(t *testing.T, test func(b *bench)) {
	for _, isa := range kernel.Supported() {
		t.Run(isa.String(), func(t *testing.T) {
			b, room := &bench{T: t, rng: rand.New(rand.NewPCG(1, uint64(isa)))}, RoomIn(kerneltest.NewGuarded(t, SorterBytes))
			b.Sorter = NewSorter(isa, nil, &room)
			for i := range b.memory {
				b.memory[i] = kerneltest.NewGuarded(t, 1<<20)
			}
			test(b)
		})
	}
}

// keys is n keys of which so many are distinct, against a guard page.
func (b *bench) keys(memory, n, size, distinct int) Keys {
	keys, step := Keys{RoomIn(b.memory[memory].Edge(n*size, b.rng.IntN(2) == 0)).Address, n, size}, b.rng.Int64()
	for i := range n {
		keys.Set(i, greatestKey(size)+step*b.rng.Int64N(int64(distinct)))
	}
	return keys
}

func listed(keys Keys) []int64 {
	list := make([]int64, keys.Len)
	for i := range list {
		list[i] = keys.At(i)
	}
	return list
}

func sorted(keys Keys) []int64 { return slices.Sorted(slices.Values(listed(keys))) }

func TestSortAtEveryLength(t *testing.T) {
	onEachTable(t, func(b *bench) {
		for n := 1; n < 600; n += 1 + n/150 {
			keys := b.keys(0, n, 4<<b.rng.IntN(2), 1<<b.rng.IntN(12))
			want := sorted(keys)
			b.Sort(keys)
			require.True(b, slices.Equal(want, listed(keys)), "%d keys", n)
		}
	})
}

func TestSortWithoutLuck(t *testing.T) {
	onEachTable(t, func(b *bench) {
		for size := 4; size <= 8; size *= 2 {
			keys := b.keys(0, 3000, size, 2000)
			want, all := sorted(keys), whole(keys, 0, 0)
			all.luck = 0
			b.arrange(keys, 0, all, nil)
			require.Equal(b, want, listed(keys))
		}
	})
}

func TestStripsOfEveryLength(t *testing.T) {
	onEachTable(t, func(b *bench) {
		for n := 1; n < 1300; n += 1 + n/6 {
			size, lines := 4<<b.rng.IntN(2), 1+b.rng.IntN(min(20, 3000/n))
			keys, room := b.keys(0, lines*n, size, 1000), RoomIn(b.memory[1])
			want, strips := listed(keys), NewStripsForLines(b.isa, &room, size, lines, n)
			for line := range slices.Chunk(want, n) {
				slices.Sort(line)
			}
			b.SortLines(keys, &strips)
			require.True(b, slices.Equal(want, listed(keys)), "%d lines of %d", lines, n)
		}
	})
}

// A line of over 2³² elements leaves so little room for a key that ties are broken more than once.
func TestWordsOfAHugeLine(t *testing.T) {
	onEachTable(t, func(b *bench) {
		const n = 700
		keys, words := b.keys(0, n, 8, 1), b.keys(1, n, 8, 1)
		want := make([]int64, n)
		for i := range want {
			want[i] = int64(i)
			keys.Set(i, b.rng.Int64N(3)<<62|b.rng.Int64N(3)<<30|b.rng.Int64N(3)<<15|b.rng.Int64N(3))
		}
		slices.SortStableFunc(want, func(i, j int64) int { return cmp.Compare(keys.At(int(i)), keys.At(int(j))) })
		p := NewPacking(math.MinInt64, math.MaxInt64, 1<<45)
		b.Pack(p, words, keys, n, 0)
		b.SelectWords(p, words, keys, nil)
		b.Unpack(p, words)
		require.Equal(b, want, listed(words))
	})
}

// The sample is as wrong as it can be, and there is room for little.
func TestASieveOutlastsAMisleadingSample(t *testing.T) {
	onEachTable(t, func(b *bench) {
		const n = 9001
		for _, distinct := range []int{3, 1 << 30} {
			q := &Quantiles{Code: NewCode(op.Int64, false), Method: Lower, Wanted: []Wanted{{0, 0}, {0.3, 1}, {0.5, 2}, {1, 3}}}
			keys, plan := b.keys(0, n, 8, distinct), PlanSieve(q, n, 4000)
			want, v, passes := sorted(keys), plan.New(RoomIn(b.memory[1])), 0
			for i := range v.Sample.Len {
				v.Sample.Set(i, int64(i))
			}
			for b.Start(q, &plan, v); !v.Done; passes++ {
				b.Feed(q, v, keys)
				v.Tally(q)
				b.Harvest(q, v, 0, 1)
				v.Replan(q)
			}
			require.Equal(b, []int64{want[0], want[2700], want[4500], want[9000]}, v.found[:len(v.ranks)])
			require.True(b, 1 < passes && passes <= 13, "%d passes", passes)
		}
	})
}

func TestACrewSortsAndSelects(t *testing.T) {
	onEachTable(t, func(b *bench) {
		var err error
		call := pool.Begin("test", nil)
		defer call.End(&err)
		call.ISA = b.isa
		crew, err := NewCrew(call, 5, 140_000)
		require.NoError(b, err)
		keys := b.keys(0, 140_000, 4, 1)
		for i := range keys.Len { // a permutation of the numbers below the length
			keys.Set(i, int64(i*7919%keys.Len))
		}
		require.NoError(b, crew.Select(keys, []int{17, 100_000}))
		require.Equal(b, [2]int64{17, 100_000}, [2]int64{keys.At(17), keys.At(100_000)})
		require.NoError(b, crew.Select(keys, nil))
		for i := range keys.Len {
			if keys.At(i) != int64(i) {
				b.Fatalf("key %d is %d", i, keys.At(i))
			}
		}
	})
}
