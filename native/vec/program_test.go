package vec_test

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"ndops/native/vec"
)

// A program is a seeded random kernel, func(in, out uintptr). Each step is recorded in the graph, and is also
// noted as a Go function on plain slices. Running those gives the output that the kernel must write.
type program struct {
	*vec.Graph
	random  *rand.Rand
	in, out vec.Word
	types   []vec.Type
	scope
	depth int

	input, want []byte
	// left says that a block's exit was taken, so that steps are skipped until its end.
	left bool
}

// A scope holds what the present block can use, and its steps.
type scope struct {
	values, masks []value
	words         []word
	variables     []variable
	steps         []func()
	exit          *vec.Exit
}

type value struct {
	vec.Value
	lanes []uint64
}

type word struct {
	vec.Word
	now *int
}

// A variable is a function that sets it.
type variable func()

const inputBytes = 1024

func one[T any](p *program, choices []T) T { return choices[p.random.IntN(len(choices))] }

// powerOfTwo is one of those up to most.
func (p *program) powerOfTwo(most int) int { return 1 << p.random.IntN(bits.Len(uint(most))) }

func newProgram(g *vec.Graph, seed uint64) *program {
	p := &program{Graph: g, random: rand.New(rand.NewPCG(seed, 1)), in: g.Param("in", "uintptr"), out: g.Param("out", "uintptr")}
	p.Graph = g.Full(one(p, []vec.Type{vec.U8, vec.U16, vec.U32, vec.U32, vec.U64, vec.U64}))
	if p.random.IntN(4) == 0 {
		p.Graph = g.WithLanes(p.powerOfTwo(p.Lanes))
	}
	for _, t := range []vec.Type{vec.I8, vec.U8, vec.I16, vec.U16, vec.I32, vec.U32, vec.F32, vec.F32, vec.I64, vec.U64, vec.F64, vec.F64} {
		if p.Lanes <= g.Target.Lanes(t) {
			p.types = append(p.types, t)
		}
	}
	for len(p.input) < inputBytes {
		x := one(p, []float64{p.random.NormFloat64(), p.random.NormFloat64() * 1e3, p.random.NormFloat64() * 1e18, 0, 2.5, math.Inf(-1), math.NaN()})
		p.input = append(p.input, one(p, []string{
			vec.U64.Pack(p.random.Uint64()), vec.F64.Pack(fromFloat(vec.F64, x)), vec.F32.Pack(fromFloat(vec.F32, x), fromFloat(vec.F32, x/3)),
		})...)
	}
	p.loadWord()
	for _, t := range p.types {
		p.load(t)
	}
	p.keep(p.apply(onAnyNumber[len(onAnyNumber)-1], p.values[0], p.values[0], p.values[0]))
	p.fill(10 + p.random.IntN(60))
	p.run(p.steps)
	return p
}

func (p *program) step(f func()) { p.steps = append(p.steps, f) }

func (p *program) run(steps []func()) {
	for _, step := range steps {
		if !p.left {
			step()
		}
	}
}

// fill adds steps to the present block. It stores all their values at its end, so that registers run out.
func (p *program) fill(count int) {
	values, masks, words := len(p.values), len(p.masks), len(p.words)
	if p.depth == 0 {
		values, masks, words = 0, 0, 0
	}
	for range count {
		one(p, []func(){
			p.arithmetic, p.arithmetic, p.arithmetic, p.arithmetic, p.convert, p.choose, p.shuffle, p.shuffle, p.acrossLanes,
			p.read, p.write, p.onWords, p.onWords, p.control, p.declare, p.assign,
		})()
	}
	for _, v := range p.values[values:] {
		p.store(v)
	}
	for _, m := range p.masks[masks:] {
		p.store(p.lanewise(m.Indicator(vec.U8), func(i int) uint64 { return m.lanes[i] }))
	}
	for _, w := range p.words[words:] {
		t, at := one(p, []vec.Type{vec.I64, vec.I64, vec.I32, vec.U16, vec.U8}), p.reserve(8)
		w.Store(t, p.out.At(at))
		p.step(func() { copy(p.want[at:], t.Pack(uint64(*w.now))) })
	}
}

// lanewise pairs a recorded value with the function that gives each of its lanes.
func (p *program) lanewise(v vec.Value, lane func(i int) uint64) value {
	result, ones := value{v, make([]uint64, v.Lanes())}, uint64(1)
	if !v.IsMask() {
		ones = v.Type.Ones()
	}
	p.step(func() {
		for i := range result.lanes {
			result.lanes[i] = lane(i) & ones
		}
	})
	return result
}

func (p *program) keep(v value) {
	switch {
	case v.IsMask():
		p.masks = append(p.masks, v)
	case v.Lanes() == p.Lanes:
		p.values = append(p.values, v)
	default:
		p.store(v)
	}
}

func (p *program) keepWord(w vec.Word, compute func() int) word {
	result := word{w, new(int)}
	p.step(func() { *result.now = compute() })
	p.words = append(p.words, result)
	return result
}

// of is a value of a type, now and then a constant.
func (p *program) of(t vec.Type) value {
	if constant := one(p, []uint64{0, 0, 1, t.Ones() >> 2, p.random.Uint64() >> 2 & (t.Ones() >> 2)}); p.random.IntN(6) == 0 {
		return p.lanewise(p.Bits(t, constant), func(int) uint64 { return constant })
	}
	return p.computed(t)
}

func (p *program) computed(t vec.Type) value {
	return one(p, slices.DeleteFunc(slices.Clone(p.values), func(v value) bool { return v.Type != t }))
}

// plain replaces each NaN, whose bits are not specified.
func (p *program) plain(v value) value {
	if v.Type.Kind != vec.Float {
		return v
	}
	return p.lanewise(v.IsNaN().Select(7, v.Value), func(i int) uint64 {
		return pick(equal(v.Type, v.lanes[i], v.lanes[i]), v.lanes[i], fromFloat(v.Type, 7))
	})
}

func (p *program) apply(f primitive, a, b, c value) value {
	return p.lanewise(f.record(a.Value, b.Value, c.Value), func(i int) uint64 { return f.compute(a.Type, a.lanes[i], b.lanes[i], c.lanes[i]) })
}

func (p *program) arithmetic() {
	a, primitives := one(p, p.values), onIntegers
	if a.Type.Kind == vec.Float {
		primitives = onRealFloats
	}
	p.keep(p.apply(one(p, slices.Concat(primitives, onAnyNumber)), a, p.of(a.Type), p.of(a.Type)))
}

func (p *program) convert() {
	a, t := one(p, p.values), one(p, p.types)
	if t.Bits == a.Type.Bits && p.random.IntN(2) == 0 {
		a = p.plain(a)
		p.keep(p.lanewise(a.As(t), func(i int) uint64 { return a.lanes[i] }))
		return
	}
	p.keep(p.lanewise(a.Convert(t), func(i int) uint64 { return converted(a.Type, t, a.lanes[i]) }))
}

func (p *program) choose() {
	mask, t := one(p, p.masks), one(p, p.types)
	if p.random.IntN(2) == 0 {
		mask = p.apply(one(p, onMasks), mask, one(p, p.masks), mask)
		p.keep(mask)
	}
	a, b := p.of(t), p.of(t)
	p.keep(p.lanewise(mask.Select(a.Value, b.Value), func(i int) uint64 { return pick(mask.lanes[i] != 0, a.lanes[i], b.lanes[i]) }))
}

func (p *program) declare() {
	if p.random.IntN(2) == 0 {
		start := one(p, p.words)
		variable := start.Var()
		w := p.keepWord(variable.Word, func() int { return *start.now })
		p.variables = append(p.variables, func() {
			to := one(p, p.words)
			variable.Set(to.Word)
			p.step(func() { *w.now = *to.now })
		})
		return
	}
	first, t := len(p.values), one(p, p.types)
	var variables vec.Vars
	for range 1 + p.random.IntN(3) {
		start := p.of(t)
		variables = append(variables, start.Var())
		p.keep(p.lanewise(variables[len(variables)-1].Value, func(i int) uint64 { return start.lanes[i] }))
	}
	values := slices.Clone(p.values[first:])
	p.variables = append(p.variables, func() {
		var to []vec.Value
		var copies []value
		for range values {
			v := p.of(t)
			to, copies = append(to, v.Value), append(copies, p.lanewise(v.Value, func(i int) uint64 { return v.lanes[i] }))
		}
		variables.Set(to...)
		p.step(func() {
			for i, v := range values {
				copy(v.lanes, copies[i].lanes)
			}
		})
	})
}

func (p *program) assign() {
	if p.variables != nil {
		one(p, p.variables)()
	}
}

// block returns the function that records a nested block, and the one that runs it.
func (p *program) block() (record, run func()) {
	var steps []func()
	return func() {
		outer := p.scope
		p.steps, p.depth = nil, p.depth+1
		p.fill(1 + p.random.IntN(8))
		p.assign()
		steps, p.scope, p.depth = p.steps, outer, p.depth-1
	}, func() { p.run(steps) }
}

func (p *program) condition() (vec.Condition, func() bool) {
	a, b, mask := one(p, p.words), one(p, p.words), one(p, p.masks)
	switch p.random.IntN(5) {
	case 0:
		return a.Less(b.Word), func() bool { return *a.now < *b.now }
	case 1:
		return a.Greater(3), func() bool { return *a.now > 3 }
	case 2:
		return a.NotEqual(b.Word), func() bool { return *a.now != *b.now }
	case 3:
		return mask.Any().Not(), func() bool { return slices.Max(mask.lanes) == 0 }
	}
	return mask.Any(), func() bool { return slices.Max(mask.lanes) != 0 }
}

func (p *program) control() {
	if p.depth == 3 {
		return
	}
	record, run := p.block()
	switch condition, holds := p.condition(); p.random.IntN(5) {
	case 0:
		p.Times(3, record)
		p.step(func() { run(); run(); run() })
	case 1:
		outer := p.exit
		p.Block(func(exit vec.Exit) {
			p.exit = &exit
			record()
		})
		p.exit = outer
		p.step(func() { run(); p.left = false })
	case 2:
		if p.exit != nil {
			p.exit.If(condition)
			p.step(func() { p.left = holds() })
		}
	default:
		recordOther, runOther := p.block()
		one(p, []func(vec.Condition, func(), func()){p.IfElse, p.Rarely})(condition, record, recordOther)
		p.step(func() { map[bool]func(){true: run, false: runOther}[holds()]() })
	}
}
