#include "entry.h"

NDOPS_EXECUTOR(exec_sort, goSort,
    (const void *x, const int64_t *x_info, int64_t axis, int32_t descending,
     void *z, const int64_t *z_info, const ndops_options *options),
    (x, x_info, axis, descending, z, z_info, options))
NDOPS_EXECUTOR(exec_argsort, goArgsort,
    (const void *x, const int64_t *x_info, int64_t axis, int32_t descending,
     void *z, const int64_t *z_info, const ndops_options *options),
    (x, x_info, axis, descending, z, z_info, options))
NDOPS_EXECUTOR(exec_partition, goPartition,
    (const void *x, const int64_t *x_info, const int64_t *kth, int64_t n_kth, int64_t axis,
     void *z, const int64_t *z_info, const ndops_options *options),
    (x, x_info, kth, n_kth, axis, z, z_info, options))
NDOPS_EXECUTOR(exec_argpartition, goArgpartition,
    (const void *x, const int64_t *x_info, const int64_t *kth, int64_t n_kth, int64_t axis,
     void *z, const int64_t *z_info, const ndops_options *options),
    (x, x_info, kth, n_kth, axis, z, z_info, options))
NDOPS_EXECUTOR(exec_rank, goRank,
    (const void *x, const int64_t *x_info, int64_t axis, int32_t ties, int32_t skip_nan,
     void *z, const int64_t *z_info, const ndops_options *options),
    (x, x_info, axis, ties, skip_nan, z, z_info, options))
NDOPS_EXECUTOR(exec_quantile, goQuantile,
    (const void *x, const int64_t *x_info, const int64_t *dims, int32_t n_dims, const double *q, int64_t n_q, int32_t method, int32_t skip_nan,
     void *z, const int64_t *z_info, const ndops_options *options),
    (x, x_info, dims, n_dims, q, n_q, method, skip_nan, z, z_info, options))
NDOPS_EXECUTOR(exec_searchsorted, goSearchsorted,
    (const void *a, const int64_t *a_info, const void *v, const int64_t *v_info, int32_t right, const void *sorter, const int64_t *sorter_info,
     void *z, const int64_t *z_info, const ndops_options *options),
    (a, a_info, v, v_info, right, sorter, sorter_info, z, z_info, options))
