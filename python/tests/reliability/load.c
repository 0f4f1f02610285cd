/* 32 threads on the smallest stacks mix ops of every family while the settings change. Then
 * short-lived threads come and go, and the process exits with calls in flight. The argument is the
 * number of rounds. All values are small integers, so every result is exact. */
#define _DEFAULT_SOURCE
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ndops.h>

#define CHECK(condition)                                                                     \
    do {                                                                                     \
        if (!(condition)) {                                                                  \
            fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, ndops_last_error()); \
            _exit(1);                                                                        \
        }                                                                                    \
    } while (0)
#define OK(call) CHECK((call) == NDOPS_OK)
#define EACH(i, n) for (int i = 0; i < (n); i++)

enum { CALLERS = 32, N = 64, SIZE = N * N };

static const int64_t matrix[] = {2, N, N, N, 1, NDOPS_FLOAT32, 1, 'c'};
static const int64_t row[] = {1, N, 1, NDOPS_FLOAT32, 1, 'c'};
static const int64_t column[] = {2, N, 1, 1, 1, NDOPS_FLOAT32, 1, 'c'};
static const int64_t positions[] = {2, N, 1, 1, 1, NDOPS_INT64, 1, 'c'};
static const int64_t image[] = {4, 1, N, 8, 8, SIZE, N, 8, 1, NDOPS_FLOAT32, 1, 'c'};
static const int64_t weights[] = {4, N, N, 1, 1, N, 1, 1, 1, NDOPS_FLOAT32, 1, 'c'};
static const int64_t last_axis = 1;

static float x[SIZE], square[SIZE], row_sums[N], draws[SIZE];
static int rounds, finished;

static void draw(float *z, const ndops_options *options) {
    ndops_random_state state = NDOPS_RANDOM_SEED(3);
    OK(exec_random(NDOPS_RANDOM_STANDARD_NORMAL, &state, NULL, NULL, NULL, NULL, z, matrix, NULL, 0, options));
}

static void mix(unsigned seed, int count) {
    float *z;
    int64_t nearest[N];
    OK(ndops_alloc(sizeof x, NDOPS_HERE, (void **)&z));
    EACH(round, count) {
        ndops_options options = {sizeof options, rand_r(&seed) % 4, NULL, NULL};
        OK(exec_pairwise(NDOPS_OP_ADD, x, matrix, x, matrix, z, matrix, NULL, 0, &options));
        ndops_argument axpy[] = {
            {NDOPS_ARG_X, x, matrix, 0, 0}, {NDOPS_ARG_Y, z, matrix, 0, 0}, {NDOPS_ARG_ALPHA, NULL, NULL, 0, 3}};
        OK(exec_aggregate(NDOPS_AGGREGATE_AXPY, axpy, 3, NDOPS_LOCK_FREE, &options));
        EACH(i, SIZE) CHECK(z[i] == 5 * x[i]);

        OK(exec_reduce(NDOPS_OP_SUM, x, matrix, &last_axis, 1, z, row, NULL, 0, &options));
        CHECK(!memcmp(z, row_sums, sizeof row_sums));
        OK(exec_matmul(x, matrix, x, matrix, z, matrix, &options));
        CHECK(!memcmp(z, square, sizeof square));
        draw(z, &options);
        CHECK(!memcmp(z, draws, sizeof draws));
        OK(exec_conv2d(x, image, x, weights, NULL, NULL, z, image, NULL, &options));
        CHECK(!memcmp(z, square, sizeof square));
        OK(exec_nearest(NDOPS_OP_EUCLIDEAN, x, matrix, x, matrix, 1, z, column, nearest, positions, &options));
        EACH(i, N) CHECK(z[i] == 0 && nearest[i] == i);

        /* Each thread sees its own message. */
        char number[16];
        snprintf(number, sizeof number, "%u", 1000 + seed % 9000);
        CHECK(exec_random(atoi(number), NULL, NULL, NULL, NULL, NULL, z, matrix, NULL, 0, &options) == NDOPS_BAD_VALUE);
        CHECK(strstr(ndops_last_error(), number));
    }
    OK(ndops_free(z));
}

static void *caller(void *seed) {
    mix((uintptr_t)seed, rounds);
    __atomic_add_fetch(&finished, 1, __ATOMIC_SEQ_CST);
    return NULL;
}

static void *visitor(void *seed) { return mix((uintptr_t)seed, 1), NULL; }
static void *tireless(void *seed) { return mix((uintptr_t)seed, INT_MAX), NULL; }

static pthread_t start(void *(*body)(void *), uintptr_t seed) {
    pthread_attr_t small;
    pthread_t thread;
    CHECK(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN));
    CHECK(!pthread_create(&thread, &small, body, (void *)seed) && !pthread_attr_destroy(&small));
    return thread;
}

static void change_settings(void) {
    OK(ndops_set_setting(NDOPS_SETTING_MAX_THREADS, 1 + rand() % 8));
    OK(ndops_set_setting(NDOPS_SETTING_MAX_MASTER_THREADS, 1 + rand() % 8));
    OK(ndops_set_setting(NDOPS_SETTING_ELEMENTWISE_THRESHOLD, 1 << rand() % 16));
    OK(ndops_set_setting(NDOPS_SETTING_DEBUG, rand() % 2));
    OK(ndops_set_setting(NDOPS_SETTING_PROFILING, rand() % 2));
    ndops_set_setting(NDOPS_SETTING_ISA, rand() % (NDOPS_ISA_NEON + 1)); /* refused if the processor lacks it */
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    rounds = atoi(argv[1]);
    EACH(i, SIZE) row_sums[i / N] += x[i] = 1 + rand() % 8;
    EACH(i, N) EACH(j, N) EACH(k, N) square[i * N + j] += x[i * N + k] * x[k * N + j];
    draw(draws, NULL);

    pthread_t threads[CALLERS];
    EACH(i, CALLERS) threads[i] = start(caller, i);
    for (; __atomic_load_n(&finished, __ATOMIC_SEQ_CST) < CALLERS; usleep(200)) change_settings();
    EACH(i, CALLERS) CHECK(!pthread_join(threads[i], NULL));

    EACH(i, 5 * rounds) CHECK(!pthread_join(start(visitor, i), NULL));
    int64_t held = -1;
    CHECK(ndops_device_counter(NDOPS_DEVICE_CPU, &held) == NDOPS_OK && held == 0);

    EACH(i, CALLERS) start(tireless, i);
    usleep(50000);
    return 0;
}
