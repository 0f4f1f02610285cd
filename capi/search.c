#include "entry.h"

NDOPS_EXECUTOR(exec_cdist, goCdist,
    (int32_t metric, const void *a, const int64_t *a_info, const void *b, const int64_t *b_info,
     void *z, const int64_t *z_info, const ndops_options *options),
    (metric, a, a_info, b, b_info, z, z_info, options))
NDOPS_EXECUTOR(exec_nearest, goNearest,
    (int32_t metric, const void *queries, const int64_t *queries_info, const void *base, const int64_t *base_info, int64_t k,
     void *distances, const int64_t *distances_info, void *indices, const int64_t *indices_info, const ndops_options *options),
    (metric, queries, queries_info, base, base_info, k, distances, distances_info, indices, indices_info, options))
NDOPS_EXECUTOR(exec_top_k, goTopK,
    (const void *x, const int64_t *x_info, int64_t k, int64_t axis,
     void *values, const int64_t *values_info, void *indices, const int64_t *indices_info, const ndops_options *options),
    (x, x_info, k, axis, values, values_info, indices, indices_info, options))
NDOPS_EXECUTOR(exec_bottom_k, goBottomK,
    (const void *x, const int64_t *x_info, int64_t k, int64_t axis,
     void *values, const int64_t *values_info, void *indices, const int64_t *indices_info, const ndops_options *options),
    (x, x_info, k, axis, values, values_info, indices, indices_info, options))
