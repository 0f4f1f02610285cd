package main

// #include "ndops.h"
import "C"

import (
	"sync/atomic"
	"unsafe"

	"ndops/core/aggregate"
	"ndops/core/word2vec"
	"ndops/native/pool"
)

// longestRun bounds the items of a batch and the tokens of a corpus, far beyond any memory.
const longestRun = 1 << 44

// A callerBatch decodes an item when it is asked for, so that a batch of any length needs no memory.
type callerBatch struct{ items []C.ndops_aggregate }

var callerBatches pool.Recycler[callerBatch]

func (b *callerBatch) Len() int { return len(b.items) }

func (b *callerBatch) Item(i int, room []aggregate.Argument) (aggregate.Item, error) {
	var d decoder
	item := &b.items[i]
	arguments := list[C.ndops_argument](&d, "arguments", unsafe.Pointer(item.arguments), int(item.n_arguments), cap(room))
	for k := 0; k < len(arguments) && d.err == nil; k++ {
		from := &arguments[k]
		room = append(room, aggregate.Argument{})
		to := &room[k]
		if to.Name = aggregate.Name(from.name); from.info != nil || from.data != nil {
			to.Array = d.operand(to.Name.String(), from.data, from.info)
		} else {
			to.Integer, to.Real = int64(from.integer), float64(from.real)
		}
	}
	return aggregate.Item{Op: aggregate.Op(item.op), Arguments: room}, d.err
}

//export goAggregateBatch
func goAggregateBatch(items *C.ndops_aggregate, count C.int64_t, mode C.int32_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	batch := callerBatches.Get()
	if batch.items = list[C.ndops_aggregate](&d, "items", unsafe.Pointer(items), int(count), longestRun); d.err == nil {
		d.err = aggregate.Run(batch, aggregate.Mode(mode), optionsOf(options))
	}
	batch.items = nil
	callerBatches.Put(batch)
	return statusOf(d.err)
}

//export goWord2vec
func goWord2vec(tokens *C.int32_t, count C.int64_t, vectorsData unsafe.Pointer, vectorsInfo *C.int64_t,
	params *C.ndops_word2vec_params, options *C.ndops_options) C.int32_t {
	return guarded(func() error {
		var d decoder
		corpus := list[int32](&d, "tokens", unsafe.Pointer(tokens), int(count), longestRun)
		vectors := d.operand("vectors", vectorsData, vectorsInfo)
		if d.err != nil {
			return d.err
		}
		if _, err := declaredSize("params", params); err != nil {
			return err
		}
		return word2vec.Train(corpus, vectors, word2vec.Params{
			SkipGram: params.skip_gram != 0, HierarchicSoftmax: params.hierarchic_softmax != 0,
			Deterministic: params.deterministic != 0, Negative: int(params.negative),
			Window: int(params.window), Epochs: int(params.epochs), Seed: uint64(params.seed),
			Sample: float64(params.sample), Alpha: float64(params.alpha), MinAlpha: float64(params.min_alpha),
			Progress: (*atomic.Int64)(unsafe.Pointer(params.progress)),
		}, optionsOf(options))
	})
}
