/* Plays tapes. */
#include "tape.h"

#include <stdatomic.h>
#include <string.h>

#include "_cgo_export.h"
#include "shim.h"

/* It is too large for a small stack. A thread that finds it taken calls the executor. */
static _Alignas(KERNEL_VECTOR_BYTES) char scratch[TAPE_SCRATCH_BYTES];
static atomic_flag scratch_taken = ATOMIC_FLAG_INIT;

/* A tape needs each input to be either the output itself or apart from it. What it gathers is read before any write. */
static bool overlaps(const kernel_tape *t, void *const *operands) {
    int64_t last = t->operands - 1;
    uintptr_t to = (uintptr_t)operands[last];
    for (int64_t i = 0; i < last; i++) {
        uintptr_t from = (uintptr_t)operands[i];
        if (from < to + t->bytes[last] && to < from + t->bytes[i] && (from != to || t->bytes[i] != t->bytes[last])) return true;
    }
    return false;
}

static void run(const kernel_tape *t, const tape_step *s, kernel_args *a) {
    shim_call_assembly(s->entry, a);
    if (a->left) goResume(s->kernel, t->isa, (uintptr_t)a);
}

/* Runs a map on the elements before its output reaches a cache line, and leaves the rest. */
static void run_head(const kernel_tape *t, const tape_step *s, kernel_args *a) {
    int64_t out = s->places - 1, head = -a->data[out] % KERNEL_VECTOR_BYTES >> __builtin_ctzll(a->step[out]), rest = a->n - head;
    if (!head) return;
    a->n = head;
    run(t, s, a);
    a->n = rest;
    for (int64_t i = 0; i <= out; i++) a->data[i] += head * a->step[i];
}

static void repeat(void *vector, const void *element, int64_t size) {
    uint64_t pair[2];
    switch (size) {
    case 1: pair[0] = pair[1] = *(const uint8_t *)element * 0x0101010101010101u; break;
    case 2: pair[0] = pair[1] = *(const uint16_t *)element * 0x0001000100010001u; break;
    case 4: pair[0] = pair[1] = *(const uint32_t *)element * UINT64_C(0x100000001); break;
    case 8: memcpy(pair, element, 8), pair[1] = pair[0]; break;
    default: memcpy(pair, element, 16);
    }
    for (int i = 0; i < KERNEL_VECTOR_BYTES; i += sizeof pair) memcpy((char *)vector + i, pair, sizeof pair);
}

/* Inlined for each size, so that an element is one move. */
__attribute__((always_inline)) static inline void gather_sized(const kernel_args *a, int64_t size) {
    int64_t n = a->n, from_step = a->step[2], to_step = a->step[3];
    for (int64_t row = 0; row < a->rows; row++) {
        const char *from = (char *)a->data[0] + row * a->step[0];
        char *to = (char *)a->data[1] + row * a->step[1];
        if (from_step == size && to_step == size) memcpy(to, from, n * size);
        else for (int64_t i = 0; i < n; i++) memcpy(to + i * to_step, from + i * from_step, size);
    }
}

static void gather(const kernel_args *a, int64_t size) {
    switch (size) {
    case 1: gather_sized(a, 1); break;
    case 2: gather_sized(a, 2); break;
    case 4: gather_sized(a, 4); break;
    case 8: gather_sized(a, 8); break;
    default: gather_sized(a, 16);
    }
}

static bool play_steps(const kernel_tape *t, void *const *operands) {
    for (const tape_step *s = t->steps; s < t->steps + t->length; s++) {
        kernel_args a;
        a.n = s->args.n, a.rows = s->args.rows, a.state = (uintptr_t)scratch + s->args.state;
        a.other = a.first = a.lane = a.left = 0;
        /* Piece by piece, since compilers copy the whole with an instruction that is slow to start. */
        memcpy(a.data, s->args.data, sizeof a.data), memcpy(a.step, s->args.step, sizeof a.step);
        memcpy(a.scalars, s->args.scalars, sizeof a.scalars), memcpy(a.ahead, s->args.ahead, sizeof a.ahead);
        for (int64_t i = 0; i < s->places; i++) a.data[i] += (uintptr_t)(s->bases[i] ? operands[s->bases[i] - 1] : scratch);
        switch (s->kind) {
        case TAPE_RUN_LONG: run_head(t, s, &a); /* fall through */
        case TAPE_RUN: run(t, s, &a); break;
        case TAPE_FILL: memcpy((void *)a.data[1], a.scalars, KERNEL_VECTOR_BYTES); break;
        case TAPE_REPEAT: repeat((void *)a.data[1], (void *)a.data[0], a.n); break;
        case TAPE_GATHER: gather(&a, s->args.lane); break;
        case TAPE_EXPECT: if (memcmp((void *)a.data[0], a.scalars, a.n)) return false;
        }
    }
    return true;
}

static bool play(const kernel_tape *t, void *const *operands) {
    if (shim_forked() || overlaps(t, operands)) return false;
    if (t->uses_scratch && atomic_flag_test_and_set_explicit(&scratch_taken, memory_order_acquire)) return false;
    shim_float_mode host = shim_use_default_mode();
    bool done = play_steps(t, operands);
    shim_restore_mode(host);
    if (t->uses_scratch) atomic_flag_clear_explicit(&scratch_taken, memory_order_release);
    return done;
}

tape_deck shim_deck;

tape_deck *ndops_internal_deck(void) { return &shim_deck; }

__attribute__((constructor)) static void at_load(void) { shim_deck.play = play; }
