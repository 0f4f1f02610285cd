package ir

// An Op says what a node does. The methods of package vec that record each one define it.
type Op string

// Floating nodes keep their value throughout a kernel. They stand in no block: a back end computes each where it likes.
const (
	Const     Op = "const"     // Number in every lane, or in a word
	Listed    Op = "listed"    // the lanes in Data
	Table     Op = "table"     // the address of Data
	Parameter Op = "parameter" // parameter Number of the function
	Field     Op = "field"     // a value of type From at At, in every lane or extended to a word
)

// Arithmetic. Add to Xor and the shifts also take words.
const (
	Add    Op = "add"
	Sub    Op = "sub"
	Mul    Op = "mul"
	And    Op = "and"
	Or     Op = "or"
	Xor    Op = "xor"
	Shl    Op = "shl" // by Number
	Shr    Op = "shr"
	ShlBy  Op = "shlby" // by the second argument
	ShrBy  Op = "shrby"
	AndNot Op = "andnot"
	Not    Op = "not"
	Min    Op = "min"
	Max    Op = "max"
	Mul32  Op = "mul32"

	Div        Op = "div"
	Sqrt       Op = "sqrt"
	Round      Op = "round"
	Floor      Op = "floor"
	Ceil       Op = "ceil"
	Trunc      Op = "trunc"
	MulAdd     Op = "muladd"
	MulSub     Op = "mulsub"
	NegMulAdd  Op = "negmuladd"
	AddProduct Op = "addproduct" // a MulAdd that may round twice

	Equal     Op = "eq"
	NotEqual  Op = "ne"
	Less      Op = "lt"
	LessEqual Op = "le"
	Select    Op = "select"

	As      Op = "as"
	Convert Op = "convert"
	Lookup  Op = "lookup" // in Data
)

// Primitives that few processors have. Package vec builds them from the others where Target.Has denies them.
const (
	Bitwise3  Op = "bitwise3" // any function of three bits, whose truth table is Number
	Scale     Op = "scale"
	ScaleDown Op = "scaledown" // Scale, but 0 where the exponent is below the third argument
	Mantissa  Op = "mantissa"  // in [0.75, 1.5)
	Exponent  Op = "exponent"
	Call      Op = "call"   // of the Go function named by Data
	Unless    Op = "unless" // the second argument, or where the first holds, a Call on the rest
)

// Moves between lanes, and between lanes and words.
const (
	Shuffle       Op = "shuffle" // by Pattern
	Permute       Op = "permute"
	ShuffleBytes  Op = "shufflebytes"
	Compress      Op = "compress"
	FirstLanes    Op = "firstlanes"
	Splat         Op = "splat"
	FirstWord     Op = "firstword"
	LaneBits      Op = "lanebits"
	OnesCount     Op = "onescount"
	TrailingZeros Op = "trailingzeros"
	Choose        Op = "choose" // between two words, by Test
)

// Memory, at the node's At. A word is read or written as type From.
const (
	Load       Op = "load"      // Count lanes, repeated over the vector
	LoadInto   Op = "loadinto"  // the argument, with Count lanes from lane Number on replaced
	LoadWhere  Op = "loadwhere" // the arguments are a mask and, if it is FirstLanes, the count
	Gather     Op = "gather"
	Store      Op = "store"      // Count lanes, from lane Number on
	StoreWhere Op = "storewhere" // the arguments are the value, and then as for LoadWhere
	Prefetch   Op = "prefetch"   // into cache level Number
)

// Variables and control.
const (
	Var    Op = "var"  // starts at its argument, if any. As an argument it means the variable's value at that time.
	Copy   Op = "copy" // what a variable holds now
	Set    Op = "set"  // the arguments are the variable and its new value
	If     Op = "if"   // Body if Test holds, else Else. A Number of 1 says that it rarely holds.
	Loop   Op = "loop" // Body, until a Break
	Block  Op = "block"
	Hot    Op = "hot"   // a Body whose vectors must all stay in registers
	Break  Op = "break" // leaves the Loop or Block in Exit
	Return Op = "return"
	// A Port is an input of a formula. It is replaced when the formula becomes part of a kernel.
	Port Op = "port"
	// An Iterate is a formula's own loop, which Number names. It becomes a Loop when the formula becomes part of a kernel.
	Iterate Op = "iterate"
	// A Pair names the two parts of a complex number. It stands in no block, and is no argument of another node.
	Pair Op = "pair"
)

// Tests of a mask. A Test of two words is Equal, NotEqual, Less or LessEqual.
const (
	Any  Op = "any"
	None Op = "none"
)

// Floats reports whether op is that of a floating node.
func (op Op) Floats() bool {
	return op == Const || op == Listed || op == Table || op == Parameter || op == Field
}

// Reads reports whether op reads memory that may change.
func (op Op) Reads() bool { return op == Load || op == LoadInto || op == LoadWhere || op == Gather }

// Acts reports whether op is there for what it does, and has no value.
func (op Op) Acts() bool {
	switch op {
	case Store, StoreWhere, Prefetch, Set, If, Loop, Block, Hot, Break, Return:
		return true
	}
	return false
}
