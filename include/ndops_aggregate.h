/* Aggregates: many small updates to rows of tables in one call, and word2vec. Include ndops.h, not this file.
 *
 * An item is an op and its named arguments, in any order:
 *
 *     ndops_argument arguments[] = {
 *         {NDOPS_ARG_X, x, x_info, 0, 0}, {NDOPS_ARG_Y, y, y_info, 0, 0}, {NDOPS_ARG_ALPHA, NULL, NULL, 0, 0.5}};
 *     exec_aggregate(NDOPS_AGGREGATE_AXPY, arguments, 3, NDOPS_IN_ORDER, NULL);
 *
 * With single values an item is one update. Give a rank-1 array in place of a row number, a rate
 * or any other value, and it is one update for each element. Integer arrays have any integer dtype;
 * codes and labels may also be bool.
 *
 * Tables are float32 or float64, of one type within an item, with any strides: a leading dimension
 * is a stride. Within an update, inputs that overlap an output are read first. Every index, code
 * and length is checked before any table changes, and the message names the item and the update.
 */

/* Ops, with their arguments. Those in brackets are optional. s is the logistic function. */
enum {
    /* X Y OUT: out = x.y, summed in float64. */
    NDOPS_AGGREGATE_DOT = 1,
    /* X Y ALPHA: y += alpha x. */
    NDOPS_AGGREGATE_AXPY = 2,
    /* A B C ALPHA BETA: c = alpha a b + beta c. If beta is 0, the values of c are ignored. */
    NDOPS_AGGREGATE_GEMM = 3,
    /* H W E CODE ALPHA [INFERRING]: nothing if |h.w| >= 6. Otherwise g = (1 - code - s(h.w)) alpha,
     * e += g w, and then w += g h unless inferring. */
    NDOPS_AGGREGATE_HIERARCHIC_SOFTMAX = 4,
    /* H W E LABEL ALPHA [INFERRING]: the same two updates, with g = (label - s(h.w)) alpha. */
    NDOPS_AGGREGATE_NEGATIVE_SAMPLING = 5,
    /* ALPHA, then SYN0 ROW or INFERENCE, which is h, then one or both of the rounds
     *     SYN1 POINTS CODES [CODE_LENGTH]        hierarchic softmax on each point
     *     SYN1NEG TARGET [NEGATIVE NOISE SEED]   negative sampling on the target, with label 1, and
     *                                            on each draw that is not the target, with label 0
     * They start from e = 0, and then h += e. With INFERENCE, nothing else is written. */
    NDOPS_AGGREGATE_SKIP_GRAM = 6,
    /* ALPHA SYN0 CONTEXT [CONTEXT_LENGTH INFERENCE FREEZE_WORDS NUM_LABELS] and the same rounds.
     * h is the mean of the context rows and the inference vector; without any, nothing happens.
     * e is added to the inference vector alone, or else to each context row: to the last
     * num_labels of them if words are frozen. */
    NDOPS_AGGREGATE_CBOW = 7
};

/* Argument names */
enum {
    /* Vectors, and the matrices A, B and C. Each may instead be a stack, with one more axis. Its
     * _INDEX then picks the entry; without that, update i takes entry i. */
    NDOPS_ARG_X = 1, NDOPS_ARG_X_INDEX = 2,
    NDOPS_ARG_Y = 3, NDOPS_ARG_Y_INDEX = 4,
    NDOPS_ARG_A = 5, NDOPS_ARG_A_INDEX = 6,
    NDOPS_ARG_B = 7, NDOPS_ARG_B_INDEX = 8,
    NDOPS_ARG_C = 9, NDOPS_ARG_C_INDEX = 10,
    NDOPS_ARG_H = 11, NDOPS_ARG_H_INDEX = 12,
    NDOPS_ARG_W = 13, NDOPS_ARG_W_INDEX = 14,
    NDOPS_ARG_E = 15, NDOPS_ARG_E_INDEX = 16,
    NDOPS_ARG_INFERENCE = 17, NDOPS_ARG_INFERENCE_INDEX = 18,

    NDOPS_ARG_OUT = 19,            /* float32 or float64, with an element for each update */
    NDOPS_ARG_ALPHA = 20,          /* real */
    NDOPS_ARG_BETA = 21,           /* real */
    NDOPS_ARG_CODE = 22,           /* 0 or 1 */
    NDOPS_ARG_LABEL = 23,          /* 0 or 1 */
    NDOPS_ARG_SYN0 = 24,           /* the table of input rows */
    NDOPS_ARG_SYN1 = 25,           /* the table of output rows for hierarchic softmax */
    NDOPS_ARG_SYN1NEG = 26,        /* the table of output rows for negative sampling */
    NDOPS_ARG_ROW = 27,            /* a row of syn0 */
    NDOPS_ARG_CONTEXT = 28,        /* a list of rows of syn0, or a matrix with a list for each update */
    NDOPS_ARG_CONTEXT_LENGTH = 29, /* how much of context counts; all of it by default */
    NDOPS_ARG_POINTS = 30,         /* a list of rows of syn1, or a matrix with a list for each update */
    NDOPS_ARG_CODES = 31,          /* 0 or 1 for each point */
    NDOPS_ARG_CODE_LENGTH = 32,    /* how much of points and codes counts; all by default */
    NDOPS_ARG_TARGET = 33,         /* a row of syn1neg */
    NDOPS_ARG_NOISE = 34,          /* a list of n rows of syn1neg, each as often as it should be drawn */
    NDOPS_ARG_SEED = 35,           /* starts a SplitMix64 stream, whose each r draws noise[r n >> 64].
                                      If one value serves many updates, update i uses seed + i */
    NDOPS_ARG_NUM_LABELS = 36,     /* 0 by default */

    /* One integer for the whole item, 0 by default */
    NDOPS_ARG_NEGATIVE = 37,    /* the number of draws, at most 65536 */
    NDOPS_ARG_INFERRING = 38,   /* 0 or 1 */
    NDOPS_ARG_FREEZE_WORDS = 39 /* 0 or 1 */
};

/* Modes */
enum {
    NDOPS_IN_ORDER = 0, /* one update after another, on the calling thread */
    NDOPS_LOCK_FREE = 1 /* on all workers, in no order. Two updates that write one row at once may
                           lose part of either, so results vary from run to run */
};

/* These two structs come in arrays, and so they never grow and carry no size. New arguments get new names. */
typedef struct ndops_argument {
    int32_t name;
    const void *data;    /* an operand, which is written through this pointer if the op says so */
    const int64_t *info; /* its shape-info, or NULL for a number: */
    int64_t integer;     /*   for every name but the two below, else 0 */
    double real;         /*   for ALPHA and BETA, else 0 */
} ndops_argument;

typedef struct ndops_aggregate {
    int32_t op;
    int32_t n_arguments;
    const ndops_argument *arguments;
} ndops_aggregate;

/* Runs one item. */
int32_t exec_aggregate(int32_t op, const ndops_argument *arguments, int32_t n_arguments, int32_t mode,
                       const ndops_options *options);

/* Runs items of any mix. items may be NULL if count is 0. */
int32_t exec_aggregate_batch(const ndops_aggregate *items, int64_t count, int32_t mode, const ndops_options *options);

/* word2vec */

typedef struct ndops_word2vec_params {
    uint32_t size;              /* sizeof(ndops_word2vec_params) */
    int32_t skip_gram;          /* 0 for CBOW */
    int32_t hierarchic_softmax; /* at least one of this and negative is not 0 */
    int32_t deterministic;      /* not 0: one worker, and the same vectors each time. 0: lock-free */
    int64_t negative;           /* noise words for each update, at most 65536 */
    int64_t window;             /* the farthest that a neighbour may be */
    int64_t epochs;
    uint64_t seed;
    double sample;              /* words with a larger share of the corpus are thinned out; 0 keeps all */
    double alpha, min_alpha;    /* the learning rate falls linearly from one to the other */
    int64_t *progress;          /* NULL, or a counter that grows atomically, by epochs * count in all.
                                   Any thread may read it during the call */
} ndops_word2vec_params;

#define NDOPS_DEFAULT_WORD2VEC_PARAMS \
    {sizeof(ndops_word2vec_params), 1, 0, 0, 5, 5, 5, 0, 1e-3, 0.025, 1e-4, NULL}
#define NDOPS_END_OF_SENTENCE (-1)

/* Fills vectors, a float32 or float64 matrix with a contiguous row for each word. Each of the count
 * tokens is a row number or NDOPS_END_OF_SENTENCE. Scratch space is another such matrix for each of
 * hierarchic softmax and negative sampling, and under 64 bytes a word. */
int32_t exec_word2vec(const int32_t *tokens, int64_t count, void *vectors, const int64_t *vectors_info,
                      const ndops_word2vec_params *params, const ndops_options *options);
