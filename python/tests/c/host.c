/* Holds the library to the general rules of ndops.h and to ndops_env.h, as a C program sees them. */
#define _POSIX_C_SOURCE 200809L
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ndops.h>

#define CHECK(condition)                                                                         \
    do {                                                                                         \
        if (!(condition)) {                                                                      \
            fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, ndops_last_error()); \
            _exit(1);                                                                            \
        }                                                                                        \
    } while (0)

enum { LENGTH = 1 << 21 };

static double data[2 * LENGTH];
static const int64_t vector_info[] = {1, LENGTH, 1, NDOPS_FLOAT64, 1, 'c'};
static const int64_t endless_info[] = {2, LENGTH, LENGTH, 1, 1, NDOPS_FLOAT64, 0, 'c'}; /* a sliding window */

static int32_t sum(const void *x, const int64_t *info, double *total, const ndops_options *options) {
    const int64_t all = NDOPS_ALL_DIMENSIONS, scalar_info[] = {0, NDOPS_FLOAT64, 1, 'c'};
    return exec_reduce(NDOPS_OP_SUM, x, info, &all, 1, total, scalar_info, NULL, 0, options);
}

static int works(void) {
    double total = 0;
    return sum(data, vector_info, &total, NULL) == NDOPS_OK && total == LENGTH;
}

static void *fail_on_another_thread(void *unused) {
    CHECK(*ndops_last_error() == 0);
    CHECK(ndops_set_setting(NDOPS_SETTING_MAX_THREADS, 0) == NDOPS_BAD_VALUE);
    CHECK(strstr(ndops_last_error(), "max_threads") && works());
    return unused;
}

static void test_errors(void) {
    double total = -1;
    ndops_options options = NDOPS_DEFAULT_OPTIONS;
    options.threads = -1;
    CHECK(sum(data, vector_info, &total, &options) == NDOPS_BAD_VALUE);
    options.threads = NDOPS_THREAD_LIMIT + 1;
    CHECK(sum(data, vector_info, &total, &options) == NDOPS_BAD_VALUE);
    options.threads = options.size = 0;
    CHECK(sum(data, vector_info, &total, &options) == NDOPS_BAD_VALUE && total == -1);

    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fail_on_another_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(strstr(ndops_last_error(), "options.size"));

    void *wild = (void *)0x7000;
    CHECK(sum(wild, vector_info, &total, NULL) == NDOPS_FAULT);
    CHECK(ndops_device_counter(NDOPS_DEVICE_CPU, wild) == NDOPS_FAULT && works());
}

static int32_t cancel_on_second_poll(void *polls) {
    CHECK(fegetround() == FE_UPWARD && works());
    return ++*(int *)polls == 2;
}

static void test_poll_and_rounding(void) {
    int polls = 0;
    double total;
    ndops_options options = {sizeof options, 3, cancel_on_second_poll, &polls};
    fesetround(FE_UPWARD);
    CHECK(sum(data, endless_info, &total, &options) == NDOPS_INTERRUPTED && polls == 2);

    const double pair[] = {1, 0x1p-60};
    const int64_t pair_info[] = {1, 2, 1, NDOPS_FLOAT64, 1, 'c'};
    feclearexcept(FE_ALL_EXCEPT);
    CHECK(sum(pair, pair_info, &total, NULL) == NDOPS_OK && !fetestexcept(FE_ALL_EXCEPT));
    volatile double tiny = pair[1];
    CHECK(total == 1 && 1 + tiny > 1);
    fesetround(FE_TONEAREST);
}

static int32_t fork_and_cancel_parent(void *child) { return (*(pid_t *)child = fork()) != 0; }

static void test_fork(void) {
    pid_t child = -1;
    double total;
    ndops_options options = {sizeof options, 3, fork_and_cancel_parent, &child};
    int32_t status = sum(data, endless_info, &total, &options);
    if (child == 0) {
        CHECK(status == NDOPS_FORKED && sum(data, vector_info, &total, NULL) == NDOPS_FORKED);
        CHECK(strstr(ndops_last_error(), "forked"));
        exit(0); /* runs the exit handlers, which must stay out of Go too */
    }
    int outcome = -1;
    CHECK(status == NDOPS_INTERRUPTED && waitpid(child, &outcome, 0) == child && outcome == 0 && works());
}

static void test_environment(void) {
    ndops_environment environment = {0};
    CHECK(get_environment(NULL) == NDOPS_BAD_VALUE && get_environment(&environment) == NDOPS_BAD_VALUE);
    environment.size = sizeof environment;
    CHECK(get_environment(&environment) == NDOPS_OK && environment.omp_threads == 3 && environment.ram > 0);

    ndops_gpu gpu = {.size = sizeof gpu};
    int64_t value;
    int32_t both = -1;
    CHECK(ndops_get_gpu(environment.num_gpus, &gpu) == NDOPS_BAD_VALUE);
    CHECK(ndops_get_setting(-1, &value) == NDOPS_BAD_VALUE && ndops_get_setting(99, &value) == NDOPS_BAD_VALUE);
    CHECK(ndops_is_debug_and_verbose(&both) == NDOPS_OK && both == 0);

    ndops_op_profile op = {.size = sizeof op};
    CHECK(ndops_set_setting(NDOPS_SETTING_PROFILING, 1) == NDOPS_OK && works() && works());
    CHECK(ndops_get_profile(&op, 1, &value) == NDOPS_OK && value == 1 && op.calls == 2 && !strcmp(op.op, "sum"));
}

static void test_buffers(void) {
    void *kept, *freed;
    int64_t count;
    ndops_leak leaks[2] = {{.size = sizeof *leaks}};
    CHECK(ndops_set_setting(NDOPS_SETTING_DETECT_LEAKS, 1) == NDOPS_OK);
    CHECK(ndops_alloc(100, NDOPS_HERE, &kept) == NDOPS_OK && ndops_alloc(7, NULL, &freed) == NDOPS_OK);
    CHECK(ndops_get_leaks(leaks, 1, &count) == NDOPS_OK && count == 2);
    CHECK(leaks[0].address == (uintptr_t)kept && leaks[0].bytes == 100 && leaks[1].size == 0);

    CHECK(ndops_free(freed) == NDOPS_OK && ndops_free(freed) == NDOPS_BAD_VALUE);
    CHECK(ndops_free(data) == NDOPS_BAD_VALUE && ndops_free(NULL) == NDOPS_OK);
    CHECK(ndops_alloc(-1, NULL, &freed) == NDOPS_BAD_VALUE && ndops_alloc(1, NULL, NULL) == NDOPS_BAD_VALUE);
    CHECK(ndops_set_group_limit(NDOPS_GROUP_HOST, 150) == NDOPS_OK && ndops_alloc(51, NULL, &freed) == NDOPS_OUT_OF_MEMORY);
    CHECK(ndops_set_group_limit(NDOPS_GROUP_HOST, 0) == NDOPS_OK);
    CHECK(ndops_device_counter(NDOPS_DEVICE_CPU, &count) == NDOPS_OK && count == 100);
}

int main(void) {
    struct sigaction sigpipe;
    CHECK(sigaction(SIGPIPE, NULL, &sigpipe) == 0 && sigpipe.sa_handler == SIG_DFL);
    setenv("NDOPS_MAX_THREADS", "3", 1);
    setenv("NDOPS_DEBUG", "perhaps", 1);
    for (int i = 0; i < 2 * LENGTH; i++) data[i] = 1;

    test_errors();
    test_poll_and_rounding();
    test_environment();
    test_buffers();
    test_fork();
    return 0;
}
