/* Grouped reductions, weighted counts, covariances and gathers. Include ndops.h, not this file.
 *
 * Operands may have any strides, and an output may overlap an input. An axis may be negative.
 * Weighted means are the ops NDOPS_OP_AVERAGE and NDOPS_OP_NANAVERAGE of exec_reduce3.
 */

/* Groups
 *
 * labels is a vector of integers, with one for each position along an axis of x. z has the shape of x,
 * except that along that axis it has one place for each group. An element whose label is negative is left
 * out, and a label past the last group is NDOPS_BAD_VALUE. Where a group has no element to pick, as for
 * a maximum, its result is NaN, or 0 in a type that has no NaN. A position is then -1.
 */

/* Runs an op of exec_reduce, exec_index_reduce or exec_summary_stats that takes no condition on each group.
 * A position counts along the whole axis. Several results lie along one more dimension of z, the last.
 * z's dtype is of the result's kind or a higher one. */
int32_t exec_group_reduce(int32_t op, const void *x, const int64_t *x_info, const void *labels, const int64_t *labels_info,
                          int64_t axis, void *z, const int64_t *z_info, const ndops_number *params, int32_t n_params,
                          const ndops_options *options);

/* The choices. Those with NAN leave NaN out. */
enum {
    NDOPS_CHOICE_FIRST = 0,
    NDOPS_CHOICE_LAST = 1,
    NDOPS_CHOICE_NANFIRST = 2,
    NDOPS_CHOICE_NANLAST = 3,
    NDOPS_CHOICE_MEDIAN = 4,
    NDOPS_CHOICE_NANMEDIAN = 5
};

/* Finds a value of each group by its place. z's dtype is of x's kind or a higher one, and for a median floating-point. */
int32_t exec_group_choose(int32_t choice, const void *x, const int64_t *x_info, const void *labels, const int64_t *labels_info,
                          int64_t axis, void *z, const int64_t *z_info, const ndops_options *options);

/* Adds up, for each label, the weights that have it. If weights_info is NULL, it counts them. All three are vectors. */
int32_t exec_bincount(const void *labels, const int64_t *labels_info, const void *weights, const int64_t *weights_info,
                      void *z, const int64_t *z_info, const ndops_options *options);

/* As exec_histogram, but adds up real weights, which broadcast against x. z is a vector with a place for each bin,
 * whose dtype is of their kind or a higher one. There is one edge more than there are bins. */
int32_t exec_weighted_histogram(const void *x, const int64_t *x_info, const void *weights, const int64_t *weights_info,
                                const double *edges, void *z, const int64_t *z_info, const ndops_options *options);

/* Covariances */

enum {
    NDOPS_COVARIANCE = 0,  /* the sum of the products of deviations, over count - ddof */
    NDOPS_CORRELATION = 1, /* Pearson's, within [-1, 1]; NaN where either variable is constant */
    /* Four matrices, from which the statistics of several sets of observations can be merged. For the variables
     * a of the row and b of the column: the count, the mean of a, the sum of the squares of a's deviations,
     * and the sum of the products of a's and b's. With a count of 0 all four are 0. */
    NDOPS_COMOMENTS = 2
};

/* A statistic for each two variables, computed in float64. x is a real matrix, with a variable in each row and an
 * observation in each column. y holds more variables in the same way, unless y_info is NULL. For p variables in all,
 * z is a floating-point (p, p), or for NDOPS_COMOMENTS (4, p, p).
 *
 * If pairwise is not 0, NaN and infinities are missing, and each two variables use the observations that both have.
 * A covariance or correlation is then NaN if there are fewer than min_count of those, and a covariance also if there
 * are no more than ddof. */
int32_t exec_covariance(int32_t statistic, const void *x, const int64_t *x_info, const void *y, const int64_t *y_info,
                        double ddof, int32_t pairwise, int64_t min_count, void *z, const int64_t *z_info,
                        const ndops_options *options);

/* Gathers
 *
 * z has x's dtype. A negative index counts from the end of the axis, and one out of range is NDOPS_BAD_INDEX.
 */

/* z[i.., j.., k..] = x[i.., indices[j..], k..]: z has the shape of x, with that of indices in place of the axis. */
int32_t exec_take(const void *x, const int64_t *x_info, const void *indices, const int64_t *indices_info, int64_t axis,
                  void *z, const int64_t *z_info, const ndops_options *options);

/* z[i.., j, k..] = x[i.., indices[i.., j, k..], k..]. The three have one rank. x and indices broadcast to the
 * shape of z, except that x has its own length along the axis. */
int32_t exec_take_along_axis(const void *x, const int64_t *x_info, const void *indices, const int64_t *indices_info, int64_t axis,
                             void *z, const int64_t *z_info, const ndops_options *options);
