/* Sorting, selection, ranks and quantiles. Include ndops.h, not this file.
 *
 * Inputs may have any strides and any real dtype, and are never changed. An axis may be negative. A line
 * is the elements along the axis at one position of the other dimensions. NaN comes after every number,
 * in either direction. A flag is set if it is not 0. An output that overlaps an input costs a copy of
 * that input, except that exec_sort and exec_partition can work in place.
 */

/* Sorts each line. z has x's shape and dtype. Every element keeps its bits, and -0 counts as less than 0. */
int32_t exec_sort(const void *x, const int64_t *x_info, int64_t axis, int32_t descending,
                  void *z, const int64_t *z_info, const ndops_options *options);

/* The indices that sort each line. z is int64 and has x's shape. Equal elements keep their order;
 * the two zeros are equal, and so are all NaNs. */
int32_t exec_argsort(const void *x, const int64_t *x_info, int64_t axis, int32_t descending,
                     void *z, const int64_t *z_info, const ndops_options *options);

/* Like exec_sort, but only the elements at the places kth are sure to be the sorted ones. No element before
 * such a place is greater than the one there, and none after it is less. A negative place counts from the end. */
int32_t exec_partition(const void *x, const int64_t *x_info, const int64_t *kth, int64_t n_kth, int64_t axis,
                       void *z, const int64_t *z_info, const ndops_options *options);

/* Indices that partition each line. z is int64 and has x's shape. */
int32_t exec_argpartition(const void *x, const int64_t *x_info, const int64_t *kth, int64_t n_kth, int64_t axis,
                          void *z, const int64_t *z_info, const ndops_options *options);

/* The ways to rank equal elements, with the ranks of 5, 7, 7 and 9. */
enum {
    NDOPS_TIES_AVERAGE = 0, /* 1, 2.5, 2.5, 4 */
    NDOPS_TIES_MIN = 1,     /* 1, 2, 2, 4 */
    NDOPS_TIES_MAX = 2,     /* 1, 3, 3, 4 */
    NDOPS_TIES_DENSE = 3,   /* 1, 2, 2, 3 */
    NDOPS_TIES_ORDINAL = 4  /* 1, 2, 3, 4 */
};

/* The rank of each element within its line, from 1. z has x's shape, and is float64 or, unless ties is
 * NDOPS_TIES_AVERAGE, int64. A NaN has no rank, and without skip_nan nor has the rest of its line.
 * What has no rank gets NaN, or 0 in int64. */
int32_t exec_rank(const void *x, const int64_t *x_info, int64_t axis, int32_t ties, int32_t skip_nan,
                  void *z, const int64_t *z_info, const ndops_options *options);

/* The methods of NumPy's quantile. The first is its default. */
enum {
    NDOPS_QUANTILE_LINEAR = 0,
    NDOPS_QUANTILE_LOWER = 1,
    NDOPS_QUANTILE_HIGHER = 2,
    NDOPS_QUANTILE_MIDPOINT = 3,
    NDOPS_QUANTILE_NEAREST = 4,
    NDOPS_QUANTILE_INVERTED_CDF = 5,
    NDOPS_QUANTILE_AVERAGED_INVERTED_CDF = 6,
    NDOPS_QUANTILE_CLOSEST_OBSERVATION = 7,
    NDOPS_QUANTILE_INTERPOLATED_INVERTED_CDF = 8,
    NDOPS_QUANTILE_HAZEN = 9,
    NDOPS_QUANTILE_WEIBULL = 10,
    NDOPS_QUANTILE_MEDIAN_UNBIASED = 11,
    NDOPS_QUANTILE_NORMAL_UNBIASED = 12
};

/* The quantiles q, each from 0 to 1, of each TAD of x along dims; 0.5 is the median. z has a first dimension
 * for q, and then the other dimensions of x; those of length 1 may be added or left out. Results are rounded
 * from float64 to z's dtype, which must be a float. But with LOWER, HIGHER, NEAREST, INVERTED_CDF and
 * CLOSEST_OBSERVATION each result is an element, and z may be of x's kind or a higher one.
 * The quantiles of a TAD with a NaN are NaN, unless skip_nan leaves those out. A TAD of no numbers gives NaN. */
int32_t exec_quantile(const void *x, const int64_t *x_info, const int64_t *dims, int32_t n_dims,
                      const double *q, int64_t n_q, int32_t method, int32_t skip_nan,
                      void *z, const int64_t *z_info, const ndops_options *options);

/* For each element of v, how many elements of the sorted vector a are less than it or, with right, not greater.
 * z is int64 and has v's shape. The two are compared in their promoted dtype. Unless sorter_info is NULL,
 * sorter is an int64 vector of the indices that sort a. */
int32_t exec_searchsorted(const void *a, const int64_t *a_info, const void *v, const int64_t *v_info, int32_t right,
                          const void *sorter, const int64_t *sorter_info,
                          void *z, const int64_t *z_info, const ndops_options *options);
