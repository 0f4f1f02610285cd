/* Two-dimensional convolution and pooling, with their gradients. Include ndops.h, not this file.
 *
 * Images have the axes (N, C, H, W) and weights (O, C / groups, KH, KW), with any strides:
 * channels-last data is a view with permuted strides. One image, or its patches, may leave out the axis N.
 * The operands of a call are all float32 or all float64. The output has exactly the result's shape, and is
 * overwritten. It may overlap an input, which is then copied first. Lengths count pixels, and each
 * pair is for rows, then columns. Along each axis the result has
 *
 *     (H + 2 * padding + extra_padding - dilation * (KH - 1) - 1) / stride + 1
 *
 * pixels. Strides, padding and the size of the dilated kernel are at most 2^31 - 1.
 */

typedef struct ndops_conv_params {
    uint32_t size; /* sizeof(ndops_conv_params) */
    int64_t stride[2];
    int64_t dilation[2];
    int64_t padding[2];       /* zeros at both ends */
    int64_t extra_padding[2]; /* further zeros at the far end */
    int64_t groups;           /* divides C and O */
} ndops_conv_params;

/* What NULL params stand for. */
#define NDOPS_DEFAULT_CONV_PARAMS {sizeof(ndops_conv_params), {1, 1}, {1, 1}, {0, 0}, {0, 0}, 1}

/* y = the convolution of x with w, whose kernel is not flipped, plus bias.
 * bias has shape (O). A NULL bias_info means that there is none. */
int32_t exec_conv2d(const void *x, const int64_t *x_info, const void *w, const int64_t *w_info,
                    const void *bias, const int64_t *bias_info, void *y, const int64_t *y_info,
                    const ndops_conv_params *params, const ndops_options *options);

/* dx = the gradient with respect to x, from dy, the gradient with respect to y. */
int32_t exec_conv2d_backward_data(const void *dy, const int64_t *dy_info, const void *w, const int64_t *w_info,
                                  void *dx, const int64_t *dx_info,
                                  const ndops_conv_params *params, const ndops_options *options);

/* dw = the gradient with respect to w. That of the bias is the sum of dy along axes 0, 2 and 3. */
int32_t exec_conv2d_backward_filter(const void *x, const int64_t *x_info, const void *dy, const int64_t *dy_info,
                                    void *dw, const int64_t *dw_info,
                                    const ndops_conv_params *params, const ndops_options *options);

/* Sparse images
 *
 * A CSR matrix with a row for each image, in which pixel (c, h, w) is column (c * H + h) * W + w.
 * Image i has the entries from offsets[i] up to offsets[i + 1]. The three parts are operands of
 * rank 1. A row's columns may come in any order, and repeated ones add up. Every offset and column
 * is checked before anything is written. A pixel that is not stored takes no part in any sum.
 */
typedef struct ndops_sparse_images {
    uint32_t size;       /* sizeof(ndops_sparse_images) */
    int64_t shape[4];    /* N, C, H, W */
    const void *offsets; /* N + 1 of int32 or int64 */
    const int64_t *offsets_info;
    const void *columns; /* int32 or int64, one for each value */
    const int64_t *columns_info;
    const void *values; /* of the output's dtype */
    const int64_t *values_info;
} ndops_sparse_images;

int32_t exec_conv2d_sparse(const ndops_sparse_images *x, const void *w, const int64_t *w_info,
                           const void *bias, const int64_t *bias_info, void *y, const int64_t *y_info,
                           const ndops_conv_params *params, const ndops_options *options);

int32_t exec_conv2d_backward_data_sparse(const ndops_sparse_images *dy, const void *w, const int64_t *w_info,
                                         void *dx, const int64_t *dx_info,
                                         const ndops_conv_params *params, const ndops_options *options);

int32_t exec_conv2d_backward_filter_sparse_x(const ndops_sparse_images *x, const void *dy, const int64_t *dy_info,
                                             void *dw, const int64_t *dw_info,
                                             const ndops_conv_params *params, const ndops_options *options);

int32_t exec_conv2d_backward_filter_sparse_dy(const void *x, const int64_t *x_info, const ndops_sparse_images *dy,
                                              void *dw, const int64_t *dw_info,
                                              const ndops_conv_params *params, const ndops_options *options);

/* Patches, of shape (N, C, KH, KW, OH, OW). Both calls ignore groups. */

/* Copies the pixels that a kernel would read of x, with zeros for the padding. The dtype may be any. */
int32_t exec_im2col(const void *x, const int64_t *x_info, void *patches, const int64_t *patches_info,
                    const ndops_conv_params *params, const ndops_options *options);

/* The adjoint: each pixel of x becomes the sum of the elements of patches that stand for it. */
int32_t exec_col2im(const void *patches, const int64_t *patches_info, void *x, const int64_t *x_info,
                    const ndops_conv_params *params, const ndops_options *options);

/* Pooling. Its params may not be NULL. */

typedef struct ndops_pool_params {
    uint32_t size; /* sizeof(ndops_pool_params) */
    int64_t kernel[2];
    int64_t stride[2];
    int64_t padding[2];      /* at most half of the kernel */
    int64_t dilation[2];     /* 1 for an average */
    int64_t divisor;         /* unless 0, what the sum of every window is divided by */
    int32_t ceil_mode;       /* unless 0, a last window hangs over the end if it starts within the image */
    int32_t exclude_padding; /* unless 0, an average counts only a window's real pixels */
} ndops_pool_params;

/* Windows of h x w pixels that neither overlap nor leave gaps. */
#define NDOPS_POOL_PARAMS(h, w) {sizeof(ndops_pool_params), {h, w}, {h, w}, {0, 0}, {1, 1}, 0, 0, 0}

/* y = the largest element of each window: the first of equals, or the last NaN. Unless indices_info is
 * NULL, indices is int64 of y's shape, does not overlap y, and receives row * W + column of that element. */
int32_t exec_max_pool2d(const void *x, const int64_t *x_info, void *y, const int64_t *y_info,
                        void *indices, const int64_t *indices_info,
                        const ndops_pool_params *params, const ndops_options *options);

/* dx = the gradient with respect to x: each element of dy goes to the pixel that exec_max_pool2d chose. */
int32_t exec_max_pool2d_backward(const void *x, const int64_t *x_info, const void *dy, const int64_t *dy_info,
                                 void *dx, const int64_t *dx_info,
                                 const ndops_pool_params *params, const ndops_options *options);

/* y = the average of each window. */
int32_t exec_avg_pool2d(const void *x, const int64_t *x_info, void *y, const int64_t *y_info,
                        const ndops_pool_params *params, const ndops_options *options);

/* dx = the gradient with respect to the input of exec_avg_pool2d. */
int32_t exec_avg_pool2d_backward(const void *dy, const int64_t *dy_info, void *dx, const int64_t *dx_info,
                                 const ndops_pool_params *params, const ndops_options *options);
