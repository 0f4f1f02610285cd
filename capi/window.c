#include "entry.h"

NDOPS_EXECUTOR(exec_move, goMove,
    (int32_t statistic, const void *x, const int64_t *x_info, const void *y, const int64_t *y_info,
     const ndops_window *window, int64_t axis, void *z, const int64_t *z_info, const ndops_options *options),
    (statistic, x, x_info, y, y_info, window, axis, z, z_info, options))
NDOPS_EXECUTOR(exec_ewm, goEWM,
    (int32_t statistic, const void *x, const int64_t *x_info, const ndops_decay *decay, int64_t axis,
     void *z, const int64_t *z_info, const ndops_options *options),
    (statistic, x, x_info, decay, axis, z, z_info, options))
NDOPS_EXECUTOR(exec_interpolate, goInterpolate,
    (const void *x, const int64_t *x_info, const void *coords, const int64_t *coords_info,
     const double *max_gap, int64_t axis, void *z, const int64_t *z_info, const ndops_options *options),
    (x, x_info, coords, coords_info, max_gap, axis, z, z_info, options))
NDOPS_EXECUTOR(exec_diff, goDiff,
    (const void *x, const int64_t *x_info, int64_t n, int64_t axis, void *z, const int64_t *z_info, const ndops_options *options),
    (x, x_info, n, axis, z, z_info, options))
