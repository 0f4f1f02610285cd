#include "entry.h"

/* The array executors differ only in what stands between x and z. */
#define ARRAY_EXECUTOR(name, go_function, parameters, arguments)                                        \
    NDOPS_EXECUTOR(name, go_function,                                                                   \
        (int32_t op, const void *x, const int64_t *x_info LIST parameters, void *z, const int64_t *z_info, \
         const ndops_number *params, int32_t n_params, const ndops_options *options),                   \
        (op, x, x_info LIST arguments, z, z_info, params, n_params, options))
#define LIST(...) __VA_ARGS__
#define Y , const void *y, const int64_t *y_info
#define DIMS , const int64_t *dims, int32_t n_dims

ARRAY_EXECUTOR(exec_transform, goTransform, (), ())
ARRAY_EXECUTOR(exec_transform_along, goTransformAlong, (DIMS), (, dims, n_dims))
ARRAY_EXECUTOR(exec_pairwise, goPairwise, (Y), (, y, y_info))
ARRAY_EXECUTOR(exec_scalar, goScalar, (, const ndops_number *scalar), (, scalar))
ARRAY_EXECUTOR(exec_scalar_along, goScalarAlong, (Y DIMS), (, y, y_info, dims, n_dims))
ARRAY_EXECUTOR(exec_broadcast, goBroadcast, (Y DIMS), (, y, y_info, dims, n_dims))
ARRAY_EXECUTOR(exec_ternary, goTernary, (Y, const void *w, const int64_t *w_info), (, y, y_info, w, w_info))
ARRAY_EXECUTOR(exec_reduce, goReduce, (DIMS), (, dims, n_dims))
ARRAY_EXECUTOR(exec_reduce3, goReduce3, (Y DIMS), (, y, y_info, dims, n_dims))
ARRAY_EXECUTOR(exec_index_reduce, goIndexReduce, (DIMS), (, dims, n_dims))
ARRAY_EXECUTOR(exec_summary_stats, goSummaryStats, (DIMS), (, dims, n_dims))

NDOPS_EXECUTOR(exec_histogram, goHistogram,
    (const void *x, const int64_t *x_info, const double *edges, int64_t *counts, int64_t bins, const ndops_options *options),
    (x, x_info, edges, counts, bins, options))
NDOPS_ENTRY(ndops_merge_summaries, goMergeSummaries,
    (ndops_summary *into, const ndops_summary *from, int64_t count), (into, from, count))
NDOPS_ENTRY(ndops_result_type, goResultType,
    (int32_t op, const int64_t *dtypes, int32_t n_inputs, const ndops_number *params, int32_t n_params, int64_t *result),
    (op, dtypes, n_inputs, params, n_params, result))
NDOPS_ENTRY(ndops_shape_info, goShapeInfo,
    (int32_t rank, const int64_t *shape, const int64_t *strides, int64_t dtype, int64_t *info), (rank, shape, strides, dtype, info))
NDOPS_ENTRY(ndops_tads, goTADs,
    (const int64_t *x_info, const int64_t *dims, int32_t n_dims, int64_t *count, int64_t *tad_info, int64_t *offsets),
    (x_info, dims, n_dims, count, tad_info, offsets))
