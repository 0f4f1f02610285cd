package aggregate

import (
	"ndops/core"
	"ndops/native/status"
	"ndops/tad"
)

// A binding is an item whose types and shapes have been checked.
type binding struct {
	op        Op
	given     names
	arguments [nameCount]argument // only the given ones are set
	updates   int
	counter   Name // the first argument that has a value for each update, or 0
	model     Name // the first table, whose type and width the others must have
	dtype     core.DType
	width     int

	negative               int
	inferring, freezeWords bool
	// inputOverlaps: what an update reads may be among what it writes. outputsOverlap: so may W and E.
	inputOverlaps, outputsOverlap bool

	room [nameCount]Argument
}

func refuse(format string, args ...any) error { return status.Errorf(status.Value, format, args...) }

func (b *binding) bind(batch Batch, i int) error {
	item, err := batch.Item(i, b.room[:0])
	b.op, b.given, b.updates, b.counter, b.model = item.Op, 0, 1, 0, 0
	if err != nil {
		return err
	}
	if !b.op.valid() {
		return refuse("there is no such aggregate")
	}
	if err := b.collect(item.Arguments); err != nil {
		return err
	}
	if err := b.readSettings(); err != nil {
		return err
	}
	for rest := b.given; rest != 0; rest &= rest - 1 {
		if err := b.checkArgument(rest.first()); err != nil {
			return err
		}
	}
	return b.relate()
}

// collect checks which arguments there are.
func (b *binding) collect(arguments []Argument) error {
	signature := &signatures[b.op]
	allowed := signature.required | signature.optional
	allowed |= (allowed & stacks) << 1
	for i := range arguments {
		from := &arguments[i]
		switch name := from.Name; {
		case !name.valid() || !allowed.has(name):
			return refuse("it does not take %v", name)
		case b.given.has(name):
			return refuse("%v is given twice", name)
		case from.Real != 0 && from.Integer == 0 && !reals.has(name):
			return status.Errorf(status.Type, "%v cannot be the real number %v", name, from.Real)
		case from.Real == 0 && from.Integer != 0 && reals.has(name):
			return status.Errorf(status.Type, "%v must be given as a real number, not as the integer %d", name, from.Integer)
		}
		b.given |= 1 << from.Name
		to := &b.arguments[from.Name]
		if to.DType, to.integer, to.real = from.Array.DType(), from.Integer, from.Real; to.DType != 0 {
			to.Data, to.Shape, to.Strides = from.Array.Pointer(), from.Array.Shape(), from.Array.Strides()
		}
	}
	if missing := signature.required &^ b.given; missing != 0 {
		return refuse("%v is missing", missing.first())
	}
	for rest := b.given &^ signature.required; rest != 0; rest &= rest - 1 {
		if missing := needs[rest.first()] &^ b.given; missing != 0 {
			return refuse("%v needs %v", rest.first(), missing.first())
		}
	}
	if b.op == SkipGram && b.given.has(Row) == b.given.has(Inference) {
		return refuse("give either a row of syn0 or an inference vector")
	}
	if (b.op == SkipGram || b.op == CBOW) && !b.given.has(Points) && !b.given.has(Target) {
		return refuse("there is nothing to train: give syn1, points and codes, or syn1neg and target")
	}
	return nil
}

func (b *binding) readSettings() (err error) {
	read := func(name Name, most int64) int {
		a := &b.arguments[name]
		switch {
		case !b.given.has(name):
			return 0
		case a.DType != 0:
			err = status.Errorf(status.Type, "%v must be one integer, not an array", name)
		case a.integer < 0 || a.integer > most:
			err = refuse("%v must be from 0 to %d, not %d", name, most, a.integer)
		}
		return int(a.integer)
	}
	b.negative, b.freezeWords = read(Negative, MaxNegative), read(FreezeWords, 1) != 0
	b.inferring = read(Inferring, 1) != 0 || b.given.has(Inference)
	if missing := drawing &^ b.given; err == nil && b.negative > 0 && missing != 0 {
		return refuse("negative needs %v", missing.first())
	}
	return err
}

// checkArgument checks an argument's own type and rank, and counts the updates.
func (b *binding) checkArgument(name Name) error {
	a := &b.arguments[name]
	if a.DType == 0 {
		if (tables | lists).has(name) || name == Out {
			return status.Errorf(status.Type, "%v must be an array", name)
		}
		a.stacked = false
		return nil
	}
	rank, least, most := 0, 0, 1 // the rank of an entry, and those that the array may have
	switch {
	case matrices.has(name):
		rank, least, most = 2, 2, 3
	case name == Noise:
		rank, least, most = 1, 1, 1
	case (stacks | lists).has(name):
		rank, least, most = 1, 1, 2
	case tables.has(name):
		rank, least, most = 1, 2, 2
	}
	indexed := stacks.has(name) && b.given.has(name+1)
	if indexed {
		least = most
	}
	if n := len(a.Shape); n < least || n > most {
		if least == most {
			return refuse("%v must be %d-dimensional here, but is %v", name, least, a.Array)
		}
		return refuse("%v must have %d or %d dimensions, but is %v", name, least, most, a.Array)
	}
	if err := b.checkType(name); err != nil {
		return err
	}
	a.split(rank)
	if b.writes(name) {
		if err := a.CheckOutput(spellings[name]); err != nil {
			return err
		}
	}
	if !a.stacked || indexed || (tables &^ stacks).has(name) {
		return nil
	}
	if b.counter != 0 && a.entries != b.updates {
		return refuse("%v is for %d updates, but %v for %d", name, a.entries, b.counter, b.updates)
	}
	b.counter, b.updates = name, a.entries
	return nil
}

func (b *binding) checkType(name Name) error {
	switch a := &b.arguments[name]; {
	case (tables.has(name) || name == Out) && !isFloat(a.DType):
		return status.Errorf(status.Type, "%v is %v, and aggregates need float32 or float64: convert it first", name, a.DType)
	case tables.has(name) && b.model == 0:
		b.model, b.dtype = name, a.DType
	case tables.has(name) && a.DType != b.dtype:
		return status.Errorf(status.Type, "%v is %v, but %v is %v: convert one of them", name, a.DType, b.model, b.dtype)
	case reals.has(name) && !isFloat(a.DType) && !isInteger(a.DType):
		return status.Errorf(status.Type, "%v is %v: convert it to float32 or float64", name, a.DType)
	case !(tables | reals).has(name) && name != Out && !isInteger(a.DType) && a.Len() != 0:
		return status.Errorf(status.Type, "%v must hold integers, not %v", name, a.DType)
	case a.DType == core.Bool && !(reals | truths).has(name):
		// A mask would pass for the row numbers 0 and 1.
		return status.Errorf(status.Type, "%v must hold integers, not bool: turn a mask into indices first", name)
	}
	return nil
}

func (b *binding) writes(name Name) bool {
	if b.inferring {
		return name == E || name == Inference
	}
	return signatures[b.op].written.has(name)
}

// relate checks the shapes of arguments against each other, and looks for overlap.
func (b *binding) relate() error {
	args := &b.arguments
	b.width = args[b.model].width
	for rest := b.given & tables &^ matrices; rest != 0; rest &= rest - 1 {
		if name := rest.first(); args[name].width != b.width {
			return refuse("%v has rows of length %d, but %v of length %d", name, args[name].width, b.model, b.width)
		}
	}
	switch {
	case b.op == Gemm && (args[A].width != args[B].height || args[A].height != args[C].height || args[B].width != args[C].width):
		return refuse("a %v times b %v does not give c %v", args[A].Array, args[B].Array, args[C].Array)
	case b.op == Dot && !args[Out].stacked && b.updates != 1:
		return refuse("out is one number, but %v is for %d updates", b.counter, b.updates)
	case b.given.has(Points) && args[Points].width != args[Codes].width:
		return refuse("there are %d points, but %d codes", args[Points].width, args[Codes].width)
	case b.negative > 0 && args[Noise].width == 0:
		return refuse("noise is empty")
	}

	overlap := func(x, y Name) bool {
		return b.given.has(x) && b.given.has(y) && tad.MayOverlap(args[x].Region(), args[y].Region())
	}
	b.inputOverlaps, b.outputsOverlap = false, false
	switch b.op {
	case Axpy:
		// Rows of one table are equal or apart, and the kernel takes both.
		b.inputOverlaps = overlap(X, Y) && !tad.SameElements(args[X].Region(), args[Y].Region())
	case Gemm:
		b.inputOverlaps = overlap(A, C) || overlap(B, C)
	case HierarchicSoftmax, NegativeSampling:
		b.inputOverlaps, b.outputsOverlap = overlap(H, W) || overlap(H, E), !b.inferring && overlap(W, E)
	case SkipGram:
		b.inputOverlaps = overlap(Syn0, Syn1) || overlap(Syn0, Syn1Neg)
	}
	return nil
}
