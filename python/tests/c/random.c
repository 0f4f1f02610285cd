/* Prints draws for test_random_stream.py to compare, and checks what only C can get wrong. */
#include <assert.h>
#include <stdio.h>

#include <ndops.h>

static double z[3];
static const int64_t info[] = {1, 3, 1, NDOPS_FLOAT64, 1, 'c'};

static const ndops_random_state read_only = NDOPS_RANDOM_SEED(7);

static void print(void) { printf("%.17g %.17g %.17g\n", z[0], z[1], z[2]); }

static int32_t from_numbers(int32_t op, ndops_random_state *state, const ndops_number *params, int32_t count) {
    return exec_random(op, state, NULL, NULL, NULL, NULL, z, info, params, count, NULL);
}

int main(void) {
    ndops_random_state state = NDOPS_RANDOM_SEED(42), child = NDOPS_RANDOM_SEED(0), unsized = {0, 0, 0, 0};
    const double loc[] = {0, 10, 20};
    const int64_t every_other[] = {2};
    ndops_number params[2];

    params[0] = ndops_float(2);
    assert(exec_random(NDOPS_RANDOM_NORMAL, &state, loc, info, NULL, NULL, z, info, params, 1, NULL) == NDOPS_OK);
    print();
    assert(ndops_random_advance(&state, 5, &child) == NDOPS_OK && child.key == 42 && child.position == 3);
    params[0] = ndops_int((int64_t)1 << 60), params[1] = ndops_float(0.5);
    assert(from_numbers(NDOPS_RANDOM_BINOMIAL, &state, params, 2) == NDOPS_OK);
    print();
    assert(ndops_random_child(&state, 1, &child) == NDOPS_OK);
    assert(exec_random_at(NDOPS_RANDOM_RANDOM, &child, every_other, NULL, NULL, NULL, NULL, z, info, NULL, 0, NULL) == NDOPS_OK);
    print();
    assert(from_numbers(NDOPS_RANDOM_RANDOM, NULL, NULL, 0) == NDOPS_OK);
    assert(exec_random_at(NDOPS_RANDOM_RANDOM, &read_only, every_other, NULL, NULL, NULL, NULL, z, info, NULL, 0, NULL) == NDOPS_OK);

    assert(from_numbers(-1, &state, NULL, 0) == NDOPS_BAD_VALUE);
    assert(from_numbers(1000, &state, NULL, 0) == NDOPS_BAD_VALUE);
    assert(from_numbers(NDOPS_RANDOM_RANDOM, &unsized, NULL, 0) == NDOPS_BAD_VALUE);
    assert(from_numbers(NDOPS_RANDOM_NORMAL, &state, params, 1) == NDOPS_BAD_VALUE);
    assert(from_numbers(NDOPS_RANDOM_NORMAL, &state, NULL, 2) == NDOPS_BAD_VALUE);
    assert(from_numbers(NDOPS_RANDOM_POISSON, &state, params, 2) == NDOPS_BAD_VALUE);
    assert(exec_random(NDOPS_RANDOM_RANDOM, &state, loc, info, NULL, NULL, z, info, NULL, 0, NULL) == NDOPS_BAD_VALUE);
    assert(exec_random_at(NDOPS_RANDOM_RANDOM, &state, NULL, NULL, NULL, NULL, NULL, z, info, NULL, 0, NULL) == NDOPS_BAD_VALUE);
    assert(ndops_random_child(&state, 0, NULL) == NDOPS_BAD_VALUE);
    params[1].dtype = NDOPS_FLOAT32;
    assert(from_numbers(NDOPS_RANDOM_NORMAL, &state, params, 2) != NDOPS_OK);
    assert(state.position == 11 && child.position == 0);
    return 0;
}
