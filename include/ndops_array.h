/* The array executors. Include ndops.h, which states the rules for operands, dims and options.
 *
 * An executor takes an op number from ndops_ops.h, its inputs, and its output z.
 *
 * Types
 *   Inputs may have any dtypes, and are promoted as in NumPy. z may have any dtype of the result's
 *   kind or a higher one (bool < unsigned < signed < float < complex); ndops_result_type gives NumPy's.
 *
 * Overlap
 *   z may overlap an input: the result is as if the inputs had been copied first. That costs a copy
 *   unless z is exactly an input, and the op is no reduction. z must not overlap itself.
 *
 * dims, params
 *   dims[0 .. n_dims) are the dimensions of a TAD. params[0 .. n_params) are the op's parameters, in
 *   the order of ndops_ops.h; those with a default may be left out. Either may be NULL if its count is 0.
 */

/* An exact number. Like a Python number in NumPy, it takes the dtype of the array that it meets,
 * if that is of its kind or a higher one. An integer that does not fit gives NDOPS_OVERFLOW. */
typedef struct ndops_number {
    int64_t dtype; /* NDOPS_FLOAT64, NDOPS_INT64 or NDOPS_UINT64: which member holds the value */
    union {
        double f;
        int64_t i;
        uint64_t u;
    } value;
} ndops_number;

static inline ndops_number ndops_float(double f) {
    ndops_number n;
    n.dtype = NDOPS_FLOAT64, n.value.f = f;
    return n;
}

static inline ndops_number ndops_int(int64_t i) {
    ndops_number n;
    n.dtype = NDOPS_INT64, n.value.i = i;
    return n;
}

static inline ndops_number ndops_uint(uint64_t u) {
    ndops_number n;
    n.dtype = NDOPS_UINT64, n.value.u = u;
    return n;
}

/* Conditions
 *
 * An op with the parameters "condition, value, eps" tests elements with another op. condition is the
 * number of a comparison, WITHIN, BEYOND, ABS_LESS and its three kin, ISNAN, ISINF, ISFINITE,
 * NOT_FINITE, IS_POSITIVE or IS_NEGATIVE.
 * value is that op's y and eps its parameter, where it has them.
 */

/* Sets *result to the dtype that the op gives for inputs of dtypes[0 .. n_inputs). */
int32_t ndops_result_type(int32_t op, const int64_t *dtypes, int32_t n_inputs,
                          const ndops_number *params, int32_t n_params, int64_t *result);

/* Writes the shape-info of an array, hints included, to info[0 .. NDOPS_SHAPE_INFO_LENGTH(rank)).
 * strides count elements; NULL means C order. shape may be NULL if rank is 0. */
int32_t ndops_shape_info(int32_t rank, const int64_t *shape, const int64_t *strides, int64_t dtype, int64_t *info);

/* Describes the TADs of an array. Sets *count to their number, and writes the shape-info that they
 * share to tad_info, which needs as many words as x_info has. Unless offsets is NULL, it gets each
 * TAD's first offset, in elements, and needs room for *count of them: ask with NULL first. */
int32_t ndops_tads(const int64_t *x_info, const int64_t *dims, int32_t n_dims,
                   int64_t *count, int64_t *tad_info, int64_t *offsets);

/* z = op(x), for a transform op. x broadcasts to the shape of z. */
int32_t exec_transform(int32_t op, const void *x, const int64_t *x_info, void *z, const int64_t *z_info,
                       const ndops_number *params, int32_t n_params, const ndops_options *options);

/* Transforms each TAD of x as a whole, as SOFTMAX does. z has the shape of x. */
int32_t exec_transform_along(int32_t op, const void *x, const int64_t *x_info, const int64_t *dims, int32_t n_dims,
                             void *z, const int64_t *z_info,
                             const ndops_number *params, int32_t n_params, const ndops_options *options);

/* z = op(x, y), for a binary op. x and y broadcast to the shape of z, as in NumPy. */
int32_t exec_pairwise(int32_t op, const void *x, const int64_t *x_info, const void *y, const int64_t *y_info,
                      void *z, const int64_t *z_info,
                      const ndops_number *params, int32_t n_params, const ndops_options *options);

/* z = op(x, *scalar), for a binary op. To put the scalar first, give exec_pairwise an x of rank 0. */
int32_t exec_scalar(int32_t op, const void *x, const int64_t *x_info, const ndops_number *scalar,
                    void *z, const int64_t *z_info,
                    const ndops_number *params, int32_t n_params, const ndops_options *options);

/* Combines each TAD of x with its own scalar, for a binary op. scalars has the shape of the other
 * dimensions, or is a vector with an element for each TAD. */
int32_t exec_scalar_along(int32_t op, const void *x, const int64_t *x_info,
                          const void *scalars, const int64_t *scalars_info, const int64_t *dims, int32_t n_dims,
                          void *z, const int64_t *z_info,
                          const ndops_number *params, int32_t n_params, const ndops_options *options);

/* Combines each TAD of x with y, for a binary op. y has the shape of one TAD: the lengths of dims,
 * in rising order of dimension. */
int32_t exec_broadcast(int32_t op, const void *x, const int64_t *x_info, const void *y, const int64_t *y_info,
                       const int64_t *dims, int32_t n_dims, void *z, const int64_t *z_info,
                       const ndops_number *params, int32_t n_params, const ndops_options *options);

/* z = op(x, y, w), for a ternary op. The inputs broadcast to the shape of z. */
int32_t exec_ternary(int32_t op, const void *x, const int64_t *x_info, const void *y, const int64_t *y_info,
                     const void *w, const int64_t *w_info, void *z, const int64_t *z_info,
                     const ndops_number *params, int32_t n_params, const ndops_options *options);

/* Reduces each TAD of x. z has the shape of the other dimensions, with or without ones in place of
 * dims; for MINMAX it has one more dimension, of length 2, at the end.
 * Results are rounded once, to z's dtype. For sums, means and products z may be of any kind: as with
 * NumPy's dtype=, x is converted to z's dtype if that is not of the result's kind. */
int32_t exec_reduce(int32_t op, const void *x, const int64_t *x_info, const int64_t *dims, int32_t n_dims,
                    void *z, const int64_t *z_info,
                    const ndops_number *params, int32_t n_params, const ndops_options *options);

/* Reduces each pair of TADs, after x and y have been broadcast together. z is as for exec_reduce. */
int32_t exec_reduce3(int32_t op, const void *x, const int64_t *x_info, const void *y, const int64_t *y_info,
                     const int64_t *dims, int32_t n_dims, void *z, const int64_t *z_info,
                     const ndops_number *params, int32_t n_params, const ndops_options *options);

/* Finds a position, in C order, within each TAD of x. z is as for exec_reduce. If NANARGMAX or NANARGMIN
 * meets a TAD of NaNs, NDOPS_BAD_VALUE comes after z is written, with -1 there. */
int32_t exec_index_reduce(int32_t op, const void *x, const int64_t *x_info, const int64_t *dims, int32_t n_dims,
                          void *z, const int64_t *z_info,
                          const ndops_number *params, int32_t n_params, const ndops_options *options);

/* The state of a TAD's statistics. mk is the sum of (x - mean)^k. With a count of 0, mean, min and max are NaN. */
typedef struct ndops_summary {
    int64_t count;
    double mean, m2, m3, m4, min, max;
} ndops_summary;

/* A variance or a standard deviation of each TAD of x; z is as for exec_reduce. SUMMARY and NANSUMMARY
 * write raw state: z is then an array of ndops_summary, described as float64 with one more dimension,
 * of length 7, at the end. */
int32_t exec_summary_stats(int32_t op, const void *x, const int64_t *x_info, const int64_t *dims, int32_t n_dims,
                           void *z, const int64_t *z_info,
                           const ndops_number *params, int32_t n_params, const ndops_options *options);

/* Makes each of into[0 .. count) the summary of its own elements and those of the same entry of from.
 * The two lists are the same or do not overlap. */
int32_t ndops_merge_summaries(ndops_summary *into, const ndops_summary *from, int64_t count);

/* Sets counts[i] to the number of elements of x in [edges[i], edges[i + 1]), for i below bins. The last
 * bin includes its upper edge. The bins + 1 edges must not fall; the ends may be infinite. */
int32_t exec_histogram(const void *x, const int64_t *x_info, const double *edges, int64_t *counts, int64_t bins,
                       const ndops_options *options);
