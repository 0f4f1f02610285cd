/* Distances between rows, nearest neighbours and the largest elements. Include ndops.h, not this file.
 *
 * Inputs may have any strides and any real dtype, and are read in place. Outputs may have any
 * strides. One that overlaps an input costs a copy of that input; two outputs must not overlap.
 *
 * A metric is the op number of dot, manhattan, euclidean, sqeuclidean, chebyshev, cosine_similarity,
 * cosine, jaccard or hamming. Distances are computed in float64, and stored as float32 or float64.
 */

/* a is (m, d), b is (n, d) and z is (m, n): z[i, j] is the distance between row i of a and row j of b. */
int32_t exec_cdist(int32_t metric, const void *a, const int64_t *a_info, const void *b, const int64_t *b_info,
                   void *z, const int64_t *z_info, const ndops_options *options);

/* For each row of queries (m, d), the k nearest rows of base (n, d), where 1 <= k <= n: those with the
 * least distance or, for dot and cosine_similarity, the greatest. distances and the int64 indices are
 * (m, k). Results come nearest first, with ties to the lower index and NaN last. They are exact, and
 * scratch space does not grow with the base. */
int32_t exec_nearest(int32_t metric, const void *queries, const int64_t *queries_info,
                     const void *base, const int64_t *base_info, int64_t k,
                     void *distances, const int64_t *distances_info, void *indices, const int64_t *indices_info,
                     const ndops_options *options);

/* The k largest elements along an axis, which may be negative; k is from 1 to the axis's length.
 * values, of x's dtype, and the int64 indices have x's shape with k in that axis. Results come
 * largest first, with ties to the lower index and NaN last. */
int32_t exec_top_k(const void *x, const int64_t *x_info, int64_t k, int64_t axis,
                   void *values, const int64_t *values_info, void *indices, const int64_t *indices_info,
                   const ndops_options *options);

/* Like exec_top_k for the k smallest elements, which come smallest first. NaN is still last. */
int32_t exec_bottom_k(const void *x, const int64_t *x_info, int64_t k, int64_t axis,
                      void *values, const int64_t *values_info, void *indices, const int64_t *indices_info,
                      const ndops_options *options);
