/* Random numbers, and linspace. Include ndops.h, not this file.
 *
 * Each element of an output, in C order, takes the next position of a stream. Its value depends only
 * on the key, that position, the op, its arguments and the output's dtype: not on the threads, the
 * layout, the split into calls or the processor. A key keeps its numbers in every later version,
 * and they are the same in Go and Python. They are not fit for cryptography.
 */

/* A place in a stream. The caller owns it, and may copy, store and change it.
 * Threads may share one, since the calls below change `position` atomically.
 *
 *     ndops_random_state state = NDOPS_RANDOM_SEED(42);
 */
typedef struct ndops_random_state {
    uint32_t size;     /* sizeof(ndops_random_state) */
    uint32_t reserved; /* ignored */
    uint64_t key;
    uint64_t position; /* of the next element; it wraps around */
} ndops_random_state;

#define NDOPS_RANDOM_SEED(seed) {sizeof(ndops_random_state), 0, (uint64_t)(seed), 0}

/* The ops, with their arguments. z is a float unless the line says otherwise. */
enum {
    NDOPS_RANDOM_RANDOM = 0,           /* (): uniform on [0, 1) */
    NDOPS_RANDOM_UNIFORM = 1,          /* (low, high): on [low, high), both rounded to z's dtype */
    NDOPS_RANDOM_INTEGERS = 2,         /* (low, high): integers below high; z is an integer or bool */
    NDOPS_RANDOM_INTEGERS_CLOSED = 3,  /* (low, high): the same, with high included */
    NDOPS_RANDOM_STANDARD_NORMAL = 4,  /* () */
    NDOPS_RANDOM_NORMAL = 5,           /* (loc, scale) */
    NDOPS_RANDOM_LOGNORMAL = 6,        /* (mean, sigma), those of the logarithm */
    NDOPS_RANDOM_TRUNCATED_NORMAL = 7, /* (loc, scale): within 2 * scale of loc */
    NDOPS_RANDOM_EXPONENTIAL = 8,      /* (scale) */
    NDOPS_RANDOM_GAMMA = 9,            /* (shape, scale) */
    NDOPS_RANDOM_POISSON = 10,         /* (lam): z is an integer or a float */
    NDOPS_RANDOM_BERNOULLI = 11,       /* (p): 1 with probability p; z has any real dtype */
    NDOPS_RANDOM_BINOMIAL = 12,        /* (n, p): n is an integer; z is an integer or a float */
    NDOPS_RANDOM_DROPOUT = 13,         /* (x, keep): x / keep with probability keep, else 0 */
    NDOPS_RANDOM_PLAIN_DROPOUT = 14,   /* (x, keep): x with probability keep, else 0 */
    NDOPS_RANDOM_ALPHA_DROPOUT = 15,   /* (x, keep): keeps a mean of 0 and a variance of 1 */
    NDOPS_RANDOM_MERGE = 16,           /* (x, y, p): y with probability p, else x; any dtype */
    NDOPS_RANDOM_CHOICE = 17,          /* (values): one of a vector's elements; any dtype */
    NDOPS_RANDOM_WEIGHTED_CHOICE = 18, /* (values, weights): two vectors; the weights need not sum to 1 */
    NDOPS_RANDOM_CATEGORICAL = 19      /* (weights): the index of that choice; z is an integer */
};

/* Draws every element of z, and advances the state by their number. A NULL state is the library's
 * own, which the operating system seeds. A refused call leaves the state as it was.
 *
 * x is the op's first argument and y its second. Each broadcasts to z, unless it is one of the
 * vectors above, and may overlap z. Where its shape-info is NULL, and for a third argument, the
 * next of `params` takes its place. `params` may be NULL if `n_params` is 0.
 *
 * A NaN, a negative scale, a probability outside [0, 1], an empty range of integers or one that z
 * cannot hold, and weights that are all 0 are NDOPS_BAD_VALUE. */
int32_t exec_random(int32_t op, ndops_random_state *state, const void *x, const int64_t *x_info,
                    const void *y, const int64_t *y_info, void *z, const int64_t *z_info,
                    const ndops_number *params, int32_t n_params, const ndops_options *options);

/* exec_random for a part of a larger array. It does not advance the state. The element of z at
 * index i takes the position state->position + sum(i[k] * strides[k]). `strides` has one word for
 * each dimension of z, and may be NULL if there is none. */
int32_t exec_random_at(int32_t op, const ndops_random_state *state, const int64_t *strides,
                       const void *x, const int64_t *x_info, const void *y, const int64_t *y_info,
                       void *z, const int64_t *z_info, const ndops_number *params, int32_t n_params,
                       const ndops_options *options);

/* Puts the slices of x along an axis, which may be negative, in a random order, in place. Every
 * order is as likely as another. It advances the state by the length of the axis. A cancelled call
 * leaves all the slices whole, in some order. */
int32_t exec_shuffle(ndops_random_state *state, void *x, const int64_t *x_info, int64_t axis,
                     const ndops_options *options);

/* Fills the integer array z, in C order, with distinct numbers below n, and advances the state by
 * their number. They are the first of the order that exec_shuffle would give to 0, 1, ..., n - 1, so
 * n of them are a permutation. Time and memory grow with z, and not with n. */
int32_t exec_sample(ndops_random_state *state, int64_t n, void *z, const int64_t *z_info,
                    const ndops_options *options);

/* exec_sample for the indices of the vector `weights`. Each draw picks among the indices that are
 * left, with probabilities in proportion to their weights. Unless z is empty, it advances the state
 * by the number of weights. Fewer weights above 0 than z has elements are NDOPS_BAD_VALUE. */
int32_t exec_weighted_sample(ndops_random_state *state, const void *weights, const int64_t *weights_info,
                             void *z, const int64_t *z_info, const ndops_options *options);

/* Skips `count` positions. Unless `skipped` is NULL, it receives the key and the first of them:
 * set its size first. */
int32_t ndops_random_advance(ndops_random_state *state, uint64_t count, ndops_random_state *skipped);

/* Starts an independent stream, which depends on the state's key and on `index` alone. Set child's size first. */
int32_t ndops_random_child(const ndops_random_state *state, uint64_t index, ndops_random_state *child);

/* Fills z with evenly spaced numbers along its first dimension, from start to stop, which are real
 * and broadcast to z. stop is left out if `endpoint` is 0. It computes in float64, and rounds down
 * for an integer z. */
int32_t exec_linspace(const void *start, const int64_t *start_info, const void *stop, const int64_t *stop_info,
                      int32_t endpoint, void *z, const int64_t *z_info, const ndops_options *options);
