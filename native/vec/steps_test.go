package vec_test

import (
	"math/bits"
	"slices"

	"ndops/native/vec"
)

// The steps of a random program that touch memory, move between lanes or work on words.

func (p *program) element(t vec.Type, at int) (value uint64) {
	for i, b := range p.input[at:][:t.Size()] {
		value |= uint64(b) << (8 * i)
	}
	return value
}

// masked is a word of the program with only some bits kept.
func (p *program) masked(keep int) word {
	w := one(p, p.words)
	return p.keepWord(w.And(keep), func() int { return *w.now & keep })
}

// source is an address in the input, and a function that gives its offset.
func (p *program) source(t vec.Type) (vec.Address, func() int) {
	offset := p.random.IntN(inputBytes/16) * 8
	if p.random.IntN(2) == 0 {
		return p.in.At(offset), func() int { return offset }
	}
	index := p.masked(15)
	return p.in.Index(index.Word, t.Size()).Offset(offset), func() int { return offset + *index.now*t.Size() }
}

func (p *program) load(t vec.Type) {
	address, at := p.source(t)
	p.keep(p.lanewise(p.Load(t, address), func(i int) uint64 { return p.element(t, at()+i*t.Size()) }))
}

func (p *program) loadWord() {
	t, at := one(p, []vec.Type{vec.I8, vec.U8, vec.I16, vec.U16, vec.I32, vec.U32}), p.random.IntN(inputBytes/8)*8
	p.keepWord(p.LoadWord(t, p.in.At(at)), func() int { return int(converted(t, vec.I64, p.element(t, at))) })
}

// part has from no lanes to all of them.
func (p *program) part() (vec.Part, word) {
	w := p.masked(2*p.Lanes - 1)
	count := p.keepWord(w.Min(p.Lanes), func() int { return min(*w.now, p.Lanes) })
	return p.First(count.Word), count
}

func (p *program) read() {
	t, count, mask := one(p, p.types), p.powerOfTwo(p.Lanes), one(p, p.masks)
	address, at := p.source(t)
	lane := func(i int) uint64 { return p.element(t, at()+i*t.Size()) }
	switch way := p.random.IntN(6); {
	case way == 0:
		p.keep(p.lanewise(p.LoadRepeated(t, count, address), func(i int) uint64 { return lane(i % count) }))
	case way == 1 && (count*t.Size() >= vec.BlockBytes || p.Lanes*t.Size() <= vec.BlockBytes):
		v, first := p.of(t), p.random.IntN(p.Lanes/count)*count
		p.keep(p.lanewise(v.LoadInto(first, count, address), func(i int) uint64 { return pick(i/count == first/count, lane(i%count), v.lanes[i]) }))
	case way == 2:
		part, count := p.part()
		p.keep(p.lanewise(part.Load(t, address), func(i int) uint64 { return pick(i < *count.now, lane(i), 0) }))
	case way == 3 && t.Bits >= 32:
		p.keep(p.lanewise(mask.LoadWhere(t, address), func(i int) uint64 { return pick(mask.lanes[i] != 0, lane(i), 0) }))
	case way == 4 && t.Bits >= 32:
		index := p.computed(t.Signed())
		p.keep(p.lanewise(index.And(63).Gather(t, p.in), func(i int) uint64 { return p.element(t, int(index.lanes[i]&63)*t.Size()) }))
	default:
		p.load(t)
	}
}

// reserve returns the offset of some bytes of the output. A gap after them shows a store that goes too far.
func (p *program) reserve(bytes int) int {
	at := len(p.want)
	p.want = append(p.want, slices.Repeat([]byte{untouched}, (bytes+15)&^7)...)
	return at
}

const untouched = 0xa5

// stored notes that some lanes of v go to the output, and returns the address for the first of them.
func (p *program) stored(v value, first int, wanted func(lane int) bool) vec.Address {
	at := p.reserve(v.Lanes() * v.Type.Size())
	p.step(func() {
		for i, lane := range v.lanes {
			if wanted(i) {
				copy(p.want[at+(i-first)*v.Type.Size():], v.Type.Pack(lane))
			}
		}
	})
	return p.out.At(at)
}

func (p *program) store(v value) {
	v = p.plain(v)
	v.Store(p.stored(v, 0, func(int) bool { return true }))
}

func (p *program) write() {
	v, mask := p.plain(one(p, p.values)), one(p, p.masks)
	switch way := p.random.IntN(3); {
	case way == 0 && v.Type.Bits >= 32:
		v.StoreWhere(mask.Value, p.stored(v, 0, func(i int) bool { return mask.lanes[i] != 0 }))
	case way == 1:
		part, count := p.part()
		part.Store(v.Value, p.stored(v, 0, func(i int) bool { return i < *count.now }))
	default:
		count := p.powerOfTwo(p.Lanes)
		first := p.random.IntN(p.Lanes/count) * count
		v.StoreLanes(first, count, p.stored(v, first, func(i int) bool { return i/count == first/count }))
	}
}

func (p *program) shuffle() {
	a := one(p, p.values)
	b, n, group, k := p.of(a.Type), p.Lanes, p.powerOfTwo(p.Lanes), p.random.IntN(p.Lanes)
	order := p.random.Perm(2 * n)
	// Most patterns are regular, as those of real kernels and of single instructions are.
	from := one(p, []func(int) int{
		func(i int) int { return order[i] },
		func(i int) int { return order[i] % n },
		func(i int) int { return order[i/group]*group + i%group },
		func(i int) int { return i/group*group + order[i%group]%group },
		func(i int) int { return i ^ k },
		func(i int) int { return i + k },
		func(i int) int { return k },
		func(i int) int { return i%n + order[i]%2*n },
		func(i int) int { return i/group%2*n + i/group/2*group + i%group },
		func(i int) int { return int(pick(i&group == 0, uint64(n+i), uint64(i&^(2*group-1)+group-1))) },
	})
	lanes := one(p, []int{n, n, n, p.powerOfTwo(min(2*n, p.Target.Lanes(a.Type)))})
	p.keep(p.lanewise(a.Shuffle(b.Value, lanes, func(i int) int { return from(i) % (2 * n) }), func(i int) uint64 {
		return slices.Concat(a.lanes, b.lanes)[from(i)%(2*n)]
	}))
}

func (p *program) acrossLanes() {
	t, mask, w := one(p, p.types), one(p, p.masks), one(p, p.words)
	a, full := p.plain(p.computed(t)), t.Bits >= 32 && p.Lanes == p.Target.Lanes(t)
	chosen := func() (set uint64) {
		for i, lane := range mask.lanes {
			set |= lane << i
		}
		return set
	}
	switch way := p.random.IntN(7); {
	case way < 2 && full:
		part := p.First(mask.LaneBits().OnesCount())
		p.keep(p.lanewise(part.Select(a.Compress(mask.Value), 0), func(i int) uint64 {
			set := chosen()
			for range i {
				set &= set - 1
			}
			return append(slices.Clone(a.lanes), 0)[min(bits.TrailingZeros64(set), p.Lanes)]
		}))
	case way == 2 && full:
		index := p.computed(t.Unsigned())
		p.keep(p.lanewise(a.Permute(index.And(p.Lanes-1)), func(i int) uint64 { return a.lanes[int(index.lanes[i])&(p.Lanes-1)] }))
	case way < 3 && p.Lanes >= vec.BlockBytes:
		a, index := p.computed(vec.U8), p.computed(vec.U8)
		p.keep(p.lanewise(a.ShuffleBytes(index.And(0x8f)), func(i int) uint64 {
			return pick(index.lanes[i] < 128, a.lanes[i&^15+int(index.lanes[i]&15)], 0)
		}))
	case way == 3:
		p.store(p.lanewise(p.Splat(t.Unsigned(), w.Word), func(int) uint64 { return uint64(*w.now) }))
	case way == 4 && t.Bits < 64:
		p.keepWord(a.FirstWord(), func() int { return int(a.lanes[0]) })
	case way == 5 && t.Bits >= 32:
		table, index := make([]float64, p.powerOfTwo(64)), p.computed(t.Unsigned())
		for i := range table {
			table[i] = p.random.NormFloat64()
		}
		v := index.Lookup(table...)
		p.keep(p.lanewise(v, func(i int) uint64 { return fromFloat(v.Type, table[index.lanes[i]%uint64(len(table))]) }))
	default:
		p.keepWord(mask.LaneBits().OnesCount(), func() int { return bits.OnesCount64(chosen()) })
		p.keepWord(mask.LaneBits().TrailingZeros(), func() int { return bits.TrailingZeros64(chosen()) })
	}
}

// onWords keeps words far from overflow, as counts and addresses are.
func (p *program) onWords() {
	a, b, k := one(p, p.words), one(p, p.words), one(p, []int{1, 3, 8, -200, 70000})
	switch p.random.IntN(9) {
	case 0:
		p.loadWord()
	case 1:
		p.keepWord(a.Add(b.Word).Sub(k), func() int { return *a.now + *b.now - k })
	case 2:
		p.keepWord(a.Sub(b.Word).Xor(1<<35), func() int { return (*a.now - *b.now) ^ 1<<35 })
	case 3:
		p.keepWord(a.And(0xffff).Mul(b.And(0xff)).Mul(k), func() int { return *a.now & 0xffff * (*b.now & 0xff) * k })
	case 4:
		p.keepWord(a.And(0xffff).Shl(b.And(15)).Shr(2), func() int { return *a.now & 0xffff << (*b.now & 15) >> 2 })
	case 5:
		p.keepWord(a.Shr(b.And(15)).Or(b.Word), func() int { return *a.now>>(*b.now&15) | *b.now })
	case 6:
		p.keepWord(a.Neg().Max(k), func() int { return max(-*a.now, k) })
	default:
		condition, holds := p.condition()
		p.keepWord(condition.Select(a.Word, b.Word), func() int { return int(pick(holds(), uint64(*a.now), uint64(*b.now))) })
	}
}
