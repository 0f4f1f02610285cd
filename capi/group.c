#include "entry.h"

NDOPS_EXECUTOR(exec_group_reduce, goGroupReduce,
    (int32_t op, const void *x, const int64_t *x_info, const void *labels, const int64_t *labels_info, int64_t axis,
     void *z, const int64_t *z_info, const ndops_number *params, int32_t n_params, const ndops_options *options),
    (op, x, x_info, labels, labels_info, axis, z, z_info, params, n_params, options))
NDOPS_EXECUTOR(exec_group_choose, goGroupChoose,
    (int32_t choice, const void *x, const int64_t *x_info, const void *labels, const int64_t *labels_info, int64_t axis,
     void *z, const int64_t *z_info, const ndops_options *options),
    (choice, x, x_info, labels, labels_info, axis, z, z_info, options))
NDOPS_EXECUTOR(exec_bincount, goBincount,
    (const void *labels, const int64_t *labels_info, const void *weights, const int64_t *weights_info,
     void *z, const int64_t *z_info, const ndops_options *options),
    (labels, labels_info, weights, weights_info, z, z_info, options))
NDOPS_EXECUTOR(exec_weighted_histogram, goWeightedHistogram,
    (const void *x, const int64_t *x_info, const void *weights, const int64_t *weights_info, const double *edges,
     void *z, const int64_t *z_info, const ndops_options *options),
    (x, x_info, weights, weights_info, edges, z, z_info, options))
NDOPS_EXECUTOR(exec_covariance, goCovariance,
    (int32_t statistic, const void *x, const int64_t *x_info, const void *y, const int64_t *y_info,
     double ddof, int32_t pairwise, int64_t min_count, void *z, const int64_t *z_info, const ndops_options *options),
    (statistic, x, x_info, y, y_info, ddof, pairwise, min_count, z, z_info, options))
NDOPS_EXECUTOR(exec_take, goTake,
    (const void *x, const int64_t *x_info, const void *indices, const int64_t *indices_info, int64_t axis,
     void *z, const int64_t *z_info, const ndops_options *options),
    (x, x_info, indices, indices_info, axis, z, z_info, options))
NDOPS_EXECUTOR(exec_take_along_axis, goTakeAlongAxis,
    (const void *x, const int64_t *x_info, const void *indices, const int64_t *indices_info, int64_t axis,
     void *z, const int64_t *z_info, const ndops_options *options),
    (x, x_info, indices, indices_info, axis, z, z_info, options))
