/* Tapes, as native/tape defines them: the kernel calls of a small op, which can be repeated without entering Go. */
#ifndef NDOPS_TAPE_H
#define NDOPS_TAPE_H

#include <stdbool.h>

#include "ndops.h"

enum { TAPE_OPERANDS = 4, TAPE_STEPS = 12, TAPE_SCRATCH_BYTES = 64 << 10, KERNEL_DATA = 8, KERNEL_VECTOR_BYTES = 64 };
enum { TAPE_SETTINGS = NDOPS_SETTING_COMPILE + 1 }; /* tape.go does not compile unless that is the last */
enum { TAPE_RUN, TAPE_RUN_LONG, TAPE_FILL, TAPE_REPEAT, TAPE_GATHER, TAPE_EXPECT };

typedef struct {
    int64_t n, rows;
    uintptr_t data[KERNEL_DATA];
    int64_t step[KERNEL_DATA];
    uintptr_t state, other;
    uint64_t scalars[8];
    int64_t first, lane, left, ahead[KERNEL_DATA];
} kernel_args;

typedef struct {
    int64_t kind;
    uintptr_t entry, kernel;
    int64_t places;
    uint8_t bases[KERNEL_DATA];
    kernel_args args;
} tape_step;

typedef struct {
    int64_t operands;
    void *addresses[TAPE_OPERANDS];
    int64_t bytes[TAPE_OPERANDS];
    const int64_t *settings;
    int64_t seen[TAPE_SETTINGS], heeds_threads, threads;
    int64_t isa, slow, uses_scratch, length;
    tape_step steps[TAPE_STEPS];
} kernel_tape;

/* Each copy of the library has one. An array executor that is given these very options writes this tape. */
typedef struct {
    /* Has no fault guard. If it returns false it has written nothing, and the executor must be called. */
    bool (*play)(const kernel_tape *, void *const *operands);
    ndops_options options;
    kernel_tape tape;
    int recording; /* whoever exchanges this for 1 owns the two above */
} tape_deck;

extern tape_deck shim_deck;
tape_deck *ndops_internal_deck(void);

#endif
