#include "entry.h"

#define IN(x) const void *x, const int64_t *x##_info
#define OUT(x) void *x, const int64_t *x##_info
#define SPARSE(x) const ndops_sparse_images *x
#define CONV const ndops_conv_params *params, const ndops_options *options
#define POOL const ndops_pool_params *params, const ndops_options *options

NDOPS_EXECUTOR(exec_conv2d, goConv2D,
    (IN(x), IN(w), IN(bias), OUT(y), CONV), (x, x_info, w, w_info, bias, bias_info, y, y_info, params, options))
NDOPS_EXECUTOR(exec_conv2d_backward_data, goConv2DBackwardData,
    (IN(dy), IN(w), OUT(dx), CONV), (dy, dy_info, w, w_info, dx, dx_info, params, options))
NDOPS_EXECUTOR(exec_conv2d_backward_filter, goConv2DBackwardFilter,
    (IN(x), IN(dy), OUT(dw), CONV), (x, x_info, dy, dy_info, dw, dw_info, params, options))
NDOPS_EXECUTOR(exec_conv2d_sparse, goConv2DSparse,
    (SPARSE(x), IN(w), IN(bias), OUT(y), CONV), (x, w, w_info, bias, bias_info, y, y_info, params, options))
NDOPS_EXECUTOR(exec_conv2d_backward_data_sparse, goConv2DBackwardDataSparse,
    (SPARSE(dy), IN(w), OUT(dx), CONV), (dy, w, w_info, dx, dx_info, params, options))
NDOPS_EXECUTOR(exec_conv2d_backward_filter_sparse_x, goConv2DBackwardFilterSparseX,
    (SPARSE(x), IN(dy), OUT(dw), CONV), (x, dy, dy_info, dw, dw_info, params, options))
NDOPS_EXECUTOR(exec_conv2d_backward_filter_sparse_dy, goConv2DBackwardFilterSparseDY,
    (IN(x), SPARSE(dy), OUT(dw), CONV), (x, x_info, dy, dw, dw_info, params, options))
NDOPS_EXECUTOR(exec_im2col, goIm2Col,
    (IN(x), OUT(patches), CONV), (x, x_info, patches, patches_info, params, options))
NDOPS_EXECUTOR(exec_col2im, goCol2Im,
    (IN(patches), OUT(x), CONV), (patches, patches_info, x, x_info, params, options))
NDOPS_EXECUTOR(exec_max_pool2d, goMaxPool2D,
    (IN(x), OUT(y), OUT(indices), POOL), (x, x_info, y, y_info, indices, indices_info, params, options))
NDOPS_EXECUTOR(exec_max_pool2d_backward, goMaxPool2DBackward,
    (IN(x), IN(dy), OUT(dx), POOL), (x, x_info, dy, dy_info, dx, dx_info, params, options))
NDOPS_EXECUTOR(exec_avg_pool2d, goAvgPool2D,
    (IN(x), OUT(y), POOL), (x, x_info, y, y_info, params, options))
NDOPS_EXECUTOR(exec_avg_pool2d_backward, goAvgPool2DBackward,
    (IN(dy), OUT(dx), POOL), (dy, dy_info, dx, dx_info, params, options))
