/* Matrix multiplication, and the counters of matrix and convolution calls. Include ndops.h, not this file.
 *
 * Shapes follow NumPy's matmul. The last two dimensions of an operand hold its matrices, and those
 * before them broadcast. A first operand of rank 1 is a row and a second one a column; the result
 * then lacks that dimension. The output must have the result's shape. All may have any strides, so a
 * transpose is a matter of shape-info. The output may overlap an operand, at the cost of a copy.
 *
 * The result has NumPy's common type of the operands, and the output may be of its kind or a higher
 * one. Floating-point arithmetic is in double precision if it takes that to hold all three, and
 * otherwise in single. Integers are exact, and wrap around in the result's type. For bools, the sum
 * is an "or" and the product an "and".
 *
 * NDOPS_SETTING_BLAS may hand real floats to a helper library. Its threads and its rounding are its
 * own, and it catches no bad pointer. If it cannot be loaded, calls return NDOPS_UNAVAILABLE.
 */

/* c = alpha * a * b + beta * c. If beta is 0, c is not read, so its old NaNs vanish. Every other
 * product with 0 is computed, and 0 * NaN is NaN. The result and c must be real floats. */
int32_t exec_gemm(const void *a, const int64_t *a_info, const void *b, const int64_t *b_info,
                  void *c, const int64_t *c_info, double alpha, double beta, const ndops_options *options);

/* z = a * b. */
int32_t exec_matmul(const void *a, const int64_t *a_info, const void *b, const int64_t *b_info,
                    void *z, const int64_t *z_info, const ndops_options *options);

/* z = transpose(x) * x, exactly symmetric, in about half the time of a general product. x is real. */
int32_t exec_gram(const void *x, const int64_t *x_info, void *z, const int64_t *z_info,
                  const ndops_options *options);

/* Calls that succeeded, and the time that they took, since the library was loaded or last reset. */
typedef struct ndops_counter {
    int64_t calls;
    int64_t nanoseconds;
} ndops_counter;

typedef struct ndops_stats {
    uint32_t size;    /* sizeof(ndops_stats), set by the caller */
    int64_t failures; /* calls that ran out of memory */
    ndops_counter matmul; /* the three executors above */
    ndops_counter conv2d, conv2d_backward_filter, conv2d_backward_data;
    ndops_counter sparse_conv2d, sparse_conv2d_backward_filter, sparse_conv2d_backward_data;
} ndops_stats;

/* The counters are always on, and cover all threads. Each is read atomically, though not all at
 * the same instant. */
int32_t ndops_get_stats(ndops_stats *stats);
int32_t ndops_reset_stats(void);
