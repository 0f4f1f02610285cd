#include "entry.h"

NDOPS_EXECUTOR(exec_aggregate_batch, goAggregateBatch,
    (const ndops_aggregate *items, int64_t count, int32_t mode, const ndops_options *options),
    (items, count, mode, options))

NDOPS_EXECUTOR(exec_aggregate, goAggregateBatch,
    (int32_t op, const ndops_argument *arguments, int32_t n_arguments, int32_t mode, const ndops_options *options),
    (&(ndops_aggregate){op, n_arguments, arguments}, 1, mode, options))

NDOPS_EXECUTOR(exec_word2vec, goWord2vec,
    (const int32_t *tokens, int64_t count, void *vectors, const int64_t *vectors_info,
     const ndops_word2vec_params *params, const ndops_options *options),
    (tokens, count, vectors, vectors_info, params, options))
