/* Moving windows, exponentially weighted statistics, interpolation and differences. Include ndops.h, not this file.
 *
 * Each works along one axis, which may be negative. Inputs may have any strides and any real dtype, and a NaN
 * stands for a missing value. z has the shape of x and a float dtype. If it overlaps an input, that is copied first.
 *
 * Running totals and fills, such as cumprod and ffill, are ops of exec_transform_along.
 */

/* Statistics */
enum {
    NDOPS_WINDOW_SUM = 1,
    NDOPS_WINDOW_MEAN = 2,
    NDOPS_WINDOW_VAR = 3,
    NDOPS_WINDOW_STD = 4,
    NDOPS_WINDOW_MIN = 5,
    NDOPS_WINDOW_MAX = 6,
    NDOPS_WINDOW_ARGMIN = 7, /* counts back from the window's last place to the latest minimum */
    NDOPS_WINDOW_ARGMAX = 8,
    NDOPS_WINDOW_MEDIAN = 9,
    NDOPS_WINDOW_QUANTILE = 10, /* interpolated linearly */
    NDOPS_WINDOW_RANK = 11,     /* of the element itself, from -1 for the least to 1 for the greatest */
    NDOPS_WINDOW_COUNT = 12,
    NDOPS_WINDOW_COV = 13, /* this and the next take the places where both x and y have a number */
    NDOPS_WINDOW_CORR = 14
};

/* A window ends at its result's own place. It may reach past the ends of the axis, where it finds nothing. */
typedef struct ndops_window {
    uint32_t size;     /* sizeof(ndops_window) */
    int32_t center;    /* unless 0, the window lies (length - 1) / 2 places further on */
    int64_t length;    /* at least 1 */
    int64_t min_count; /* the fewest numbers that give a result other than NaN, from 0 to length */
    double ddof;       /* taken from the count to give the divisor of VAR, STD and COV */
    double q;          /* of QUANTILE, from 0 to 1 */
} ndops_window;

/* A statistic of each element's window. y and y_info are NULL, except for COV and CORR, where x and y
 * broadcast to the shape of z. */
int32_t exec_move(int32_t statistic, const void *x, const int64_t *x_info, const void *y, const int64_t *y_info,
                  const ndops_window *window, int64_t axis, void *z, const int64_t *z_info, const ndops_options *options);

/* Exponential weights, as pandas' ewm documents them. Its defaults are those where all but size and alpha are 0. */
typedef struct ndops_decay {
    uint32_t size;      /* sizeof(ndops_decay) */
    int32_t unadjusted; /* unless 0, a new number has the weight alpha, and all before it had 1 together */
    int32_t ignore_nan; /* unless 0, only numbers count as places */
    int32_t biased;     /* unless 0, VAR and STD are not corrected for the number of elements */
    double alpha;       /* above 0 and at most 1: each place further back has 1 - alpha times the weight */
    int64_t min_count;  /* the fewest numbers that give a result other than NaN */
} ndops_decay;

/* The exponentially weighted MEAN, VAR or STD of the elements up to each place. */
int32_t exec_ewm(int32_t statistic, const void *x, const int64_t *x_info, const ndops_decay *decay, int64_t axis,
                 void *z, const int64_t *z_info, const ndops_options *options);

/* Copies x, and fills each run of NaNs that has a number on both sides by the line between those two.
 * coords is a vector with a rising coordinate for each place along the axis; a NULL coords_info means 0, 1, 2...
 * A run stays NaN if the coordinates of its two numbers are more than *max_gap apart. A NULL max_gap sets no limit. */
int32_t exec_interpolate(const void *x, const int64_t *x_info, const void *coords, const int64_t *coords_info,
                         const double *max_gap, int64_t axis, void *z, const int64_t *z_info, const ndops_options *options);

/* The differences of neighbours, n times over, as NumPy's diff. x may have any dtype. z is n shorter along the axis,
 * or empty, and has a dtype of x's kind or a higher one. If that dtype holds all of x's values, the arithmetic is in it. */
int32_t exec_diff(const void *x, const int64_t *x_info, int64_t n, int64_t axis, void *z, const int64_t *z_info,
                  const ndops_options *options);
