/* ndops: SIMD array operations on memory that the caller owns.
 *
 * Include this header alone, from C99 or C++, and link with -lndops. It states the rules that
 * hold for every call; the headers that it includes at its end describe the calls.
 *
 * Errors
 *   A call returns NDOPS_OK or another status below, and ndops_last_error() gives the message.
 *   A refused call has written nothing; exec_index_reduce states the one exception. NDOPS_INTERRUPTED,
 *   NDOPS_FAULT, NDOPS_INTERNAL and a fork inside the poll function can leave an output partly written.
 *
 * Ownership
 *   No pointer is kept after a call returns. A pointer may be NULL only where that is stated.
 *
 * Threads
 *   Any number of threads may call at once, as long as none writes what another reads or writes.
 *   Results have the same bits at any thread count, except from lock-free updates and BLAS helpers.
 *   Calls use the default floating-point mode whatever the caller has set, and leave the caller's
 *   mode and exception flags as they were.
 *
 * Fork
 *   In a child made by fork() the library's threads are gone, and calls return NDOPS_FORKED.
 *   Call exec, or dlopen a copy of the library's file, which starts afresh.
 *
 * Signals
 *   The library holds a Go runtime. A signal handler that is installed after the library is loaded
 *   must use SA_ONSTACK, and the host should retry system calls that fail with EINTR.
 *   The library cannot be unloaded.
 *
 * Compatibility
 *   Names and numbers never change. A struct that starts with its size may grow at its end, and the
 *   others stay as they are. Symbols that start with ndops_internal_ are not part of the API.
 */
#ifndef NDOPS_H
#define NDOPS_H

#include <stddef.h>
#include <stdint.h>

#define NDOPS_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif

/* Statuses */
enum {
    NDOPS_OK = 0,
    NDOPS_BAD_VALUE = 1,     /* a wrong shape, parameter, op number or pointer */
    NDOPS_BAD_TYPE = 2,      /* a dtype that the op lacks, or a cast that is not allowed */
    NDOPS_BAD_AXIS = 3,      /* an axis out of range */
    NDOPS_OVERFLOW = 4,      /* a number that does not fit its type */
    NDOPS_OUT_OF_MEMORY = 5, /* no scratch space, or a memory limit was passed */
    NDOPS_INTERRUPTED = 6,   /* the poll function cancelled the call */
    NDOPS_FAULT = 7,         /* an operand's memory could not be read or written (best effort) */
    NDOPS_FORKED = 8,        /* the library was loaded by a parent of this process */
    NDOPS_UNAVAILABLE = 9,   /* an external library that was asked for is absent */
    NDOPS_INTERNAL = 10,     /* a bug in ndops */
    NDOPS_BAD_INDEX = 11     /* an index out of range */
};

/* The UTF-8 message of this thread's latest failed call, or "" if there was none. Never NULL.
 * The library owns it, and it stays valid until this thread's next call. */
const char *ndops_last_error(void);

/* The NDOPS_VERSION that the library was built with. */
const char *ndops_version(void);

/* Options
 *
 * The last argument of every executor. NULL means the defaults.
 *
 *     ndops_options options = NDOPS_DEFAULT_OPTIONS;
 *     options.threads = 2;
 */
typedef struct ndops_options {
    uint32_t size;   /* sizeof(ndops_options) */
    int32_t threads; /* workers, the caller included, whatever the limits, thresholds and cores:
                        1 to NDOPS_THREAD_LIMIT, or 0 to let ndops choose */
    /* NULL, or called on the calling thread about every 50 ms, in the caller's floating-point mode.
     * A result other than 0 cancels the call. It may call ndops. It must return: no longjmp, no throw. */
    int32_t (*poll)(void *context);
    void *poll_context;
} ndops_options;

#define NDOPS_DEFAULT_OPTIONS {sizeof(ndops_options), 0, NULL, NULL}
#define NDOPS_THREAD_LIMIT 1024

/* Operands
 *
 * An operand is a pointer to the element at index (0, ..., 0), aligned to its element type, and a
 * shape-info array of NDOPS_SHAPE_INFO_LENGTH(rank) int64 words in ND4J's layout:
 *
 *     1 word      rank, from 0 to NDOPS_MAX_RANK
 *     rank words  shape
 *     rank words  strides in elements. They may be negative or zero, but not zero on an axis of an
 *                 output that is longer than 1
 *     1 word      flags: one of the dtypes below
 *     1 word      element-wise stride, or 0 (a hint, never trusted)
 *     1 word      order, 'c' or 'f' (a hint, never trusted)
 *
 * A 2 x 3 float32 matrix in C order is {2, 2, 3, 3, 1, NDOPS_FLOAT32, 1, 'c'}.
 * An array with a 0 in its shape may have any strides and a NULL pointer.
 * ND4J's empty array, of rank 0 with NDOPS_FLAG_EMPTY and a NULL pointer, is taken to have the shape (0).
 *
 * A TAD (tensor along dimensions D) is the sub-array in which D vary and the other indices are
 * fixed. TADs are numbered in C order over the other dimensions, whatever the memory order.
 * D may be unsorted or negative. A repeat is an error, an empty D reduces nothing, and the single
 * value NDOPS_ALL_DIMENSIONS means all of them.
 */
#define NDOPS_MAX_RANK 32
#define NDOPS_SHAPE_INFO_LENGTH(rank) (2 * (rank) + 4)
#define NDOPS_ALL_DIMENSIONS 2147483647

enum {
    NDOPS_FLAG_EMPTY = 8, /* may be added to any dtype; only a hint, unless the pointer is NULL */
    NDOPS_FLAG_COMPLEX = 512,
    NDOPS_FLAG_UNSIGNED = 8388608,

    NDOPS_BFLOAT16 = 2048,
    NDOPS_FLOAT16 = 4096,
    NDOPS_FLOAT32 = 8192,
    NDOPS_FLOAT64 = 16384,
    NDOPS_INT8 = 32768,
    NDOPS_INT16 = 65536,
    NDOPS_INT32 = 131072,
    NDOPS_INT64 = 262144,
    NDOPS_BOOL = 524288,
    NDOPS_UINT8 = NDOPS_INT8 | NDOPS_FLAG_UNSIGNED,
    NDOPS_UINT16 = NDOPS_INT16 | NDOPS_FLAG_UNSIGNED,
    NDOPS_UINT32 = NDOPS_INT32 | NDOPS_FLAG_UNSIGNED,
    NDOPS_UINT64 = NDOPS_INT64 | NDOPS_FLAG_UNSIGNED,
    NDOPS_COMPLEX64 = NDOPS_FLOAT32 | NDOPS_FLAG_COMPLEX, /* strides count whole elements */
    NDOPS_COMPLEX128 = NDOPS_FLOAT64 | NDOPS_FLAG_COMPLEX
};

#include "ndops_ops.h"
#include "ndops_array.h"
#include "ndops_env.h"
#include "ndops_linalg.h"
#include "ndops_conv.h"
#include "ndops_order.h"
#include "ndops_random.h"
#include "ndops_aggregate.h"
#include "ndops_search.h"
#include "ndops_group.h"
#include "ndops_fuse.h"
#include "ndops_window.h"

#ifdef __cplusplus
}
#endif

#endif
