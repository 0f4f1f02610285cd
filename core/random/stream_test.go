package random_test

import (
	"fmt"
	"hash/fnv"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/random"
	"ndops/native/kernel"
	"ndops/tad"
)

type sample struct {
	name         string
	distribution random.Distribution
	types        []core.DType
}

// cycle is a vector of n elements that repeats the values.
func cycle[T core.Element](n int, values ...T) core.Array {
	data := make([]T, n)
	for i := range data {
		data[i] = values[i%len(values)]
	}
	return core.Vector(data)
}

// samples covers every kernel, for outputs whose last dimension has n elements.
func samples(n int) []sample {
	floats := []core.DType{core.Float16, core.BFloat16, core.Float32, core.Float64}
	wide, double, counts := floats[2:], floats[3:], []core.DType{core.Int64}
	x, y := cycle(n, 0.1, -2.7, 3e3, 1e-6, 7), cycle[int8](n, 1, 2, 3)
	chances, weights := cycle(n, 0, 0.001, 0.3, 0.5, 0.77, 0.999999, 1), core.Vector([]float64{0, 0.1, 3, 0, 1e-3, 0.7, 0})
	return []sample{
		{"random", random.Random(), floats},
		{"uniform", random.Uniform(-0.7, 3.3), floats},
		{"uniform of arrays", random.Uniform(-3, x), floats},
		{"normal", random.Normal(0.1, 1.7), floats},
		{"normal of arrays", random.Normal(x, chances), wide},
		{"lognormal", random.LogNormal(0.3, 30), wide},
		{"truncated normal", random.TruncatedNormal(0.1, 1.7), wide},
		{"exponential", random.Exponential(0.3), wide},
		{"gamma", random.Gamma(2.5, 0.3), wide},
		{"gamma of arrays", random.Gamma(cycle(n, 0, 1e-3, 0.5, 1, 40, 1e12, 1e300), 1), double},
		{"narrow integers", random.Integers(-5, 3<<30), counts},
		{"wide integers", random.IntegersClosed(1, uint64(3<<62)), []core.DType{core.Uint64}},
		{"integers of arrays", random.Integers(0, cycle[int64](n, 1, 6, 1<<31+1, 1<<32, 1<<32+1, 3<<61)), counts},
		{"small poisson", random.Poisson(3.3), counts},
		{"large poisson", random.Poisson(33.3), counts},
		{"poisson of arrays", random.Poisson(cycle(n, 0, 1e-9, 9.99, 10, 1e6, 9e18)), counts},
		{"small binomial", random.Binomial(12, 0.7), counts},
		{"large binomial", random.Binomial(1000, 0.3), counts},
		{"binomial of arrays", random.Binomial(cycle[int64](n, 0, 1, 20, 5000, 1<<63-1), chances), counts},
		{"bernoulli", random.Bernoulli(chances), []core.DType{core.Bool, core.Float32}},
		{"dropout", random.Dropout(x, 0.7), floats},
		{"plain dropout", random.PlainDropout(x, chances), wide},
		{"alpha dropout", random.AlphaDropout(x, chances), wide},
		{"merge", random.Merge(y, cycle[int8](n, -1), 0.3), []core.DType{core.Int8, core.Int16, core.Float32, core.Int64, core.Complex128}},
		{"choice", random.Choice(weights), double},
		{"weighted choice", random.WeightedChoice(cycle[int8](7, 1, 2, 3, 4, 5, 6, 7), weights), counts},
		{"categorical", random.Categorical(weights), []core.DType{core.Uint8}},
	}
}

func view(t testing.TB, memory []byte, dtype core.DType, layout tad.Layout) core.Array {
	a, err := core.FromPointer(unsafe.Pointer(unsafe.SliceData(memory)), dtype, layout)
	require.NoError(t, err)
	return a
}

func allocate(bytes int) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&make([]uint64, bytes/8+1)[0])), bytes)
}

// drawn is the bytes of a C-order draw.
func drawn(t testing.TB, g random.Generator, d random.Distribution, dtype core.DType, shape ...int) []byte {
	layout := tad.Contiguous(shape...)
	memory := allocate(layout.Len() * dtype.Size())
	require.NoError(t, g.Fill(d, view(t, memory, dtype, layout), &core.Options{Threads: 1}))
	return memory
}

func onEveryTable(t *testing.T, test func(*testing.T)) {
	before := kernel.Active()
	defer func() { require.NoError(t, kernel.Use(before)) }()
	for _, isa := range kernel.Supported() {
		require.NoError(t, kernel.Use(isa))
		t.Run(fmt.Sprint(isa), test)
	}
}

// pinned holds a hash of each sample's draws. Users' seeds depend on these numbers: if this test
// fails, the code is wrong, on whatever processor. The Python tests show that the numbers are right.
var pinned = map[string]uint64{
	"random":             0xdfb86ae717b43b6b,
	"uniform":            0xa736898bc0739b61,
	"uniform of arrays":  0xce62a60b5c365560,
	"normal":             0x47aaa0bfef40f96c,
	"normal of arrays":   0xc5abad5d2249e68d,
	"lognormal":          0xb0c17b8b0fad067f,
	"truncated normal":   0xad00e243444cdc87,
	"exponential":        0xde8793f1752b8ff0,
	"gamma":              0x5b889a8b53d81791,
	"gamma of arrays":    0x327aa643bbf3375d,
	"narrow integers":    0x4f169cd4f65bf6f6,
	"wide integers":      0xbd0d58b32c3537e6,
	"integers of arrays": 0xe247379a8fb9119b,
	"small poisson":      0x020b3330375ebfee,
	"large poisson":      0xeb5ae0f00cb3b35a,
	"poisson of arrays":  0xc8436b2339ed3da8,
	"small binomial":     0x62db4560560ef7a5,
	"large binomial":     0xd701ddd1bfbe712f,
	"binomial of arrays": 0x1ceeb865453c895d,
	"bernoulli":          0x18811c809d9688c1,
	"dropout":            0x708016f812588036,
	"plain dropout":      0xff95a68e8adbef53,
	"alpha dropout":      0x2663d26a6891131d,
	"merge":              0x4b53afd59f1ffa60,
	"choice":             0x05c4710ca1791c8a,
	"weighted choice":    0x06b183b1217afe25,
	"categorical":        0x70b7d7dd31de3b56,
}

func TestStreamIsPinned(t *testing.T) {
	const n = 10007
	onEveryTable(t, func(t *testing.T) {
		for _, s := range samples(n) {
			hash := fnv.New64a()
			for _, dtype := range s.types {
				hash.Write(drawn(t, random.Generator{Key: 0x0123456789abcdef, Position: 1<<34 - 5001}, s.distribution, dtype, n))
			}
			assert.Equal(t, pinned[s.name], hash.Sum64(), "%q: %#016x,", s.name, hash.Sum64())
		}
	})
	require.Equal(t, random.Generator{Key: 9964122898204275689}, random.New(42).Child(1<<32+7))
}
