// Package machine holds what the back ends for processors share: instructions over virtual registers,
// the flattening of a function into them, and the register allocator. It names no instruction and no register.
package machine

import "iter"

// A Class is a kind of register.
type Class uint8

// The classes.
const (
	Words Class = iota
	Vectors
	Masks
	classCount
)

// A Reg is a virtual register, or after allocation the number of a real one.
type Reg int32

// A Kind says where an operand is.
type Kind uint8

// The kinds of operand. Those from Memory on are in memory.
const (
	Register  Kind = iota
	Immediate      // Number
	Memory         // at Reg + Index·Scale + Number. A Scale of 0 means that there is no index.
	Constant       // the bytes in Data, padded with zeros to a whole vector
	Slot           // at Number in the space for spills
	Parameter      // parameter Number, or after the last of them the result
)

// An Operand is what an instruction reads or writes.
type Operand struct {
	Kind Kind
	// Class is that of a register, or of an address's index.
	Class      Class
	Reg, Index Reg
	Scale      int
	Number     int
	// Bytes is how much of the register or the memory the instruction uses.
	Bytes int
	Data  string
}

// Number is an immediate operand.
func Number[T int | uint64](n T) Operand { return Operand{Kind: Immediate, Number: int(n)} }

// Sized is o, of which an instruction uses so many bytes.
func (o Operand) Sized(bytes int) Operand {
	o.Bytes = bytes
	return o
}

// InMemory reports whether o is read from or written to memory.
func (o Operand) InMemory() bool { return o.Kind >= Memory }

// Is reports whether o is the same register as p.
func (o Operand) Is(p Operand) bool {
	return o.Kind == Register && p.Kind == Register && o.Class == p.Class && o.Reg == p.Reg
}

// A Flow says where control goes after an instruction.
type Flow uint8

// The flows.
const (
	Next   Flow = iota
	Place       // not an instruction, but the place of a label
	Branch      // to the label, or on
	Jump
	Return
)

// Move is the Op that copies, loads or stores its first operand into its second. A back end picks the instruction last.
const Move = "move"

// An Instruction has its sources first and its destination last.
type Instruction struct {
	Op       string
	Operands []Operand
	// Writes says that the last operand is a destination.
	Writes bool
	// Ties has a bit for each source that the destination may overwrite. If any is set, it must overwrite one of them.
	Ties uint8
	// Folds has a bit for each source that may be in memory. Only one operand is at a time.
	Folds uint8

	Flow  Flow
	Label int

	weight float64 // how often it runs, roughly
	fixed  bool    // its result is the same wherever it stands
	hot    bool
}

// result is the operand of the register that the instruction writes, or nil.
func (in *Instruction) result() *Operand {
	if !in.Writes || in.Operands[len(in.Operands)-1].Kind != Register {
		return nil
	}
	return &in.Operands[len(in.Operands)-1]
}

// reads yields each register that the instruction reads, so that it can also be renamed.
func (in *Instruction) reads() iter.Seq[*Reg] {
	return func(yield func(*Reg) bool) {
		result := in.result()
		for i := range in.Operands {
			o := &in.Operands[i]
			if (o.Kind == Register && o != result || o.Kind == Memory) && !yield(&o.Reg) {
				return
			}
			if o.Kind == Memory && o.Scale != 0 && !yield(&o.Index) {
				return
			}
		}
	}
}

// rename changes every register of the instruction.
func (in *Instruction) rename(to func(Reg) Reg) {
	for r := range in.reads() {
		*r = to(*r)
	}
	if result := in.result(); result != nil {
		result.Reg = to(result.Reg)
	}
}

func (in *Instruction) isCopy() bool {
	return in.Op == Move && in.Operands[0].Kind == Register && in.Operands[1].Kind == Register
}

func (in *Instruction) isLoad() bool { return in.Op == Move && in.Operands[0].InMemory() }

// fold makes the instruction read register r from memory, and reports whether it could.
func (in *Instruction) fold(r Reg, from Operand) bool {
	place, uses := -1, 0
	for read := range in.reads() {
		if *read == r {
			uses++
		}
	}
	for i, o := range in.Operands {
		if o.InMemory() {
			return false
		}
		if o.Kind == Register && o.Reg == r && in.Folds>>i&1 != 0 && o.Bytes <= from.Bytes {
			place = i
		}
	}
	if place < 0 || uses > 1 || in.Ties == 1<<place {
		return false
	}
	in.Ties &^= 1 << place
	in.Operands[place] = from.Sized(in.Operands[place].Bytes)
	return true
}

// A Program is a function as a list of instructions.
type Program struct {
	Code []*Instruction
	// SlotBytes is the space that spills need.
	SlotBytes int
	registers []register
	labels    int
	// Compiling at run time would spend much of its time allocating these.
	livenessRoom, graphRoom set
}

type register struct {
	class Class
	// brief marks one that only carries a spilled value to or from an instruction.
	brief bool
}

// New returns a virtual register that nothing uses yet.
func (p *Program) New(class Class, bytes int) Operand {
	p.registers = append(p.registers, register{class: class})
	return Operand{Class: class, Reg: Reg(len(p.registers) - 1), Bytes: bytes}
}

// NewLabel returns a label that nothing uses yet.
func (p *Program) NewLabel() int {
	p.labels++
	return p.labels
}

// move is a Move that runs as often as another instruction.
func move(from, to Operand, beside *Instruction) *Instruction {
	return &Instruction{Op: Move, Operands: []Operand{from, to}, Writes: true, Folds: 1, weight: beside.weight, hot: beside.hot}
}
