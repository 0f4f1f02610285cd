#include "entry.h"

NDOPS_EXECUTOR(exec_random, goRandom,
    (int32_t op, ndops_random_state *state, const void *x, const int64_t *x_info, const void *y, const int64_t *y_info,
     void *z, const int64_t *z_info, const ndops_number *params, int32_t n_params, const ndops_options *options),
    (op, state, x, x_info, y, y_info, z, z_info, params, n_params, options))
NDOPS_EXECUTOR(exec_random_at, goRandomAt,
    (int32_t op, const ndops_random_state *state, const int64_t *strides, const void *x, const int64_t *x_info,
     const void *y, const int64_t *y_info, void *z, const int64_t *z_info, const ndops_number *params,
     int32_t n_params, const ndops_options *options),
    (op, state, strides, x, x_info, y, y_info, z, z_info, params, n_params, options))
NDOPS_EXECUTOR(exec_shuffle, goShuffle,
    (ndops_random_state *state, void *x, const int64_t *x_info, int64_t axis, const ndops_options *options),
    (state, x, x_info, axis, options))
NDOPS_EXECUTOR(exec_sample, goSample,
    (ndops_random_state *state, int64_t n, void *z, const int64_t *z_info, const ndops_options *options),
    (state, n, z, z_info, options))
NDOPS_EXECUTOR(exec_weighted_sample, goWeightedSample,
    (ndops_random_state *state, const void *weights, const int64_t *weights_info, void *z, const int64_t *z_info,
     const ndops_options *options),
    (state, weights, weights_info, z, z_info, options))
NDOPS_EXECUTOR(exec_linspace, goLinspace,
    (const void *start, const int64_t *start_info, const void *stop, const int64_t *stop_info, int32_t endpoint,
     void *z, const int64_t *z_info, const ndops_options *options),
    (start, start_info, stop, stop_info, endpoint, z, z_info, options))

NDOPS_ENTRY(ndops_random_advance, goRandomAdvance,
    (ndops_random_state *state, uint64_t count, ndops_random_state *skipped), (state, count, skipped))
NDOPS_ENTRY(ndops_random_child, goRandomChild,
    (const ndops_random_state *state, uint64_t index, ndops_random_state *child), (state, index, child))
