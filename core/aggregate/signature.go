package aggregate

import (
	"fmt"
	"math/bits"
)

// names is a set.
type names uint64

func setOf(members ...Name) (set names) {
	for _, name := range members {
		set |= 1 << name
	}
	return set
}

func (set names) has(name Name) bool { return set&(1<<name) != 0 }
func (set names) first() Name        { return Name(bits.TrailingZeros64(uint64(set))) }

// The kinds of argument. All others are integers: one, or one for each update.
var (
	stacks   = setOf(X, Y, A, B, C, H, W, E, Inference)
	matrices = setOf(A, B, C)
	tables   = stacks | setOf(Syn0, Syn1, Syn1Neg)
	lists    = setOf(Context, Points, Codes, Noise)
	reals    = setOf(Alpha, Beta)
	truths   = setOf(Code, Codes, Label)
)

var drawing = setOf(Target, Noise, Seed)

var rounds = setOf(Inference, Syn1, Points, Codes, CodeLength, Syn1Neg, Target, Negative, Noise, Seed)

// signatures has the arguments of each op, but for the index that each stack may have.
var signatures = [...]struct {
	name                        string
	required, optional, written names
}{
	Dot:               {"Dot", setOf(X, Y, Out), 0, setOf(Out)},
	Axpy:              {"Axpy", setOf(X, Y, Alpha), 0, setOf(Y)},
	Gemm:              {"Gemm", setOf(A, B, C, Alpha, Beta), 0, setOf(C)},
	HierarchicSoftmax: {"HierarchicSoftmax", setOf(H, W, E, Code, Alpha), setOf(Inferring), setOf(W, E)},
	NegativeSampling:  {"NegativeSampling", setOf(H, W, E, Label, Alpha), setOf(Inferring), setOf(W, E)},
	SkipGram:          {"SkipGram", setOf(Alpha), rounds | setOf(Syn0, Row), setOf(Syn0, Syn1, Syn1Neg, Inference)},
	CBOW: {
		"CBOW", setOf(Alpha, Syn0, Context), rounds | setOf(ContextLength, NumLabels, FreezeWords),
		setOf(Syn0, Syn1, Syn1Neg, Inference),
	},
}

// needs has, for an optional argument, the others that it makes no sense without.
var needs = [nameCount]names{
	InferenceIndex: setOf(Inference),
	Row:            setOf(Syn0),
	Points:         setOf(Syn1, Codes),
	Codes:          setOf(Points),
	CodeLength:     setOf(Points),
	Target:         setOf(Syn1Neg),
}

var spellings = [nameCount]string{
	X: "x", XIndex: "x_index", Y: "y", YIndex: "y_index",
	A: "a", AIndex: "a_index", B: "b", BIndex: "b_index", C: "c", CIndex: "c_index",
	H: "h", HIndex: "h_index", W: "w", WIndex: "w_index", E: "e", EIndex: "e_index",
	Inference: "inference", InferenceIndex: "inference_index",
	Out: "out", Alpha: "alpha", Beta: "beta", Code: "code", Label: "label",
	Syn0: "syn0", Syn1: "syn1", Syn1Neg: "syn1neg", Row: "row", Context: "context", ContextLength: "context_length",
	Points: "points", Codes: "codes", CodeLength: "code_length", Target: "target", Noise: "noise", Seed: "seed",
	NumLabels: "num_labels", Negative: "negative", Inferring: "inferring", FreezeWords: "freeze_words",
}

func (op Op) valid() bool  { return op > 0 && int(op) < len(signatures) }
func (n Name) valid() bool { return n > 0 && n < nameCount }

func (op Op) String() string {
	if !op.valid() {
		return fmt.Sprintf("op %d", int32(op))
	}
	return signatures[op].name
}

func (n Name) String() string {
	if !n.valid() {
		return fmt.Sprintf("argument number %d", int32(n))
	}
	return spellings[n]
}
