/* Uses ndops_window.h, ndops_group.h and complex numbers as a C program would. */
#include <assert.h>
#include <complex.h>
#include <math.h>
#include <ndops.h>
#include <stddef.h>

static const int64_t five[] = {1, 5, 1, NDOPS_FLOAT64, 1, 99}, two[] = {1, 2, 1, NDOPS_FLOAT64, 1, 99};
static const int64_t five_labels[] = {1, 5, 1, NDOPS_INT32, 1, 99};
static const double x[] = {1, 3, NAN, 9, 5};

static void windows(void) {
    const int64_t four[] = {1, 4, 1, NDOPS_FLOAT64, 1, 99};
    ndops_window window = {.size = sizeof window, .length = 2, .min_count = 1};
    const ndops_decay decay = {.size = sizeof decay, .alpha = 0.5, .unadjusted = 1};
    double z[5];

    assert(exec_move(NDOPS_WINDOW_MEAN, x, five, NULL, NULL, &window, 0, z, five, NULL) == NDOPS_OK && z[2] == 3 && z[4] == 7);
    assert(exec_move(NDOPS_WINDOW_COV, x, five, x, five, &window, -1, z, five, NULL) == NDOPS_OK && z[4] == 4);
    assert(exec_ewm(NDOPS_WINDOW_MEAN, x, five, &decay, 0, z, five, NULL) == NDOPS_OK && z[1] == 2);
    assert(exec_interpolate(x, five, NULL, NULL, NULL, 0, z, five, NULL) == NDOPS_OK && z[2] == 6);
    assert(exec_diff(x, five, 1, 0, z, four, NULL) == NDOPS_OK && z[0] == 2 && z[3] == -4);

    assert(exec_move(NDOPS_WINDOW_COV, x, five, NULL, NULL, &window, 0, z, five, NULL) != NDOPS_OK);
    assert(exec_move(NDOPS_WINDOW_MEAN, x, five, NULL, NULL, NULL, 0, z, five, NULL) == NDOPS_BAD_VALUE);
    assert(exec_ewm(NDOPS_WINDOW_MEDIAN, x, five, &decay, 0, z, five, NULL) != NDOPS_OK);
    window.length = 0;
    assert(exec_move(NDOPS_WINDOW_MEAN, x, five, NULL, NULL, &window, 0, z, five, NULL) == NDOPS_BAD_VALUE && z[0] == 2);
}

static void groups(void) {
    const int32_t labels[] = {0, 1, 1, -1, 0}, too_large[] = {0, 1, 2, 0, 5};
    const int64_t row[] = {2, 1, 5, 5, 1, NDOPS_FLOAT64, 1, 99}, cell[] = {2, 1, 1, 1, 1, NDOPS_FLOAT64, 1, 99};
    const double edges[] = {0, 4, 10};
    double z[5];

    assert(exec_group_reduce(NDOPS_OP_NANSUM, x, five, labels, five_labels, 0, z, two, NULL, 0, NULL) == NDOPS_OK && z[0] == 6 && z[1] == 3);
    assert(exec_group_choose(NDOPS_CHOICE_LAST, x, five, labels, five_labels, 0, z, two, NULL) == NDOPS_OK && z[0] == 5 && isnan(z[1]));
    assert(exec_bincount(labels, five_labels, NULL, NULL, z, two, NULL) == NDOPS_OK && z[0] == 2 && z[1] == 2);
    assert(exec_weighted_histogram(x, five, x, five, edges, z, two, NULL) == NDOPS_OK && z[0] == 4 && z[1] == 14);
    assert(exec_covariance(NDOPS_COVARIANCE, x, row, NULL, NULL, 0, 1, 1, z, cell, NULL) == NDOPS_OK && z[0] == 8.75);
    assert(exec_take_along_axis(x, five, labels, five_labels, 0, z, five, NULL) == NDOPS_OK && z[2] == 3);
    assert(exec_take(x, five, labels, five_labels, 0, z, five, NULL) == NDOPS_OK && z[0] == 1 && z[3] == 5);

    assert(exec_take(x, five, too_large, five_labels, 0, z, five, NULL) == NDOPS_BAD_INDEX && z[3] == 5);
    assert(exec_group_choose(NDOPS_CHOICE_LAST, x, five, too_large, five_labels, 0, z, two, NULL) == NDOPS_BAD_VALUE && z[0] == 1);
}

static void complex_numbers(void) {
    const int64_t pair[] = {1, 2, 1, NDOPS_COMPLEX128, 1, 99};
    const double complex w[] = {-4, 3 + 4 * I};
    double complex z[2];

    assert(exec_transform(NDOPS_OP_SQRT, w, pair, z, pair, NULL, 0, NULL) == NDOPS_OK && z[0] == 2 * I && z[1] == 2 + I);
    assert(exec_transform(NDOPS_OP_SIGN, w, pair, z, pair, NULL, 0, NULL) == NDOPS_OK && z[0] == -1 && z[1] == 0.6 + 0.8 * I);
}

int main(void) {
    windows();
    groups();
    complex_numbers();
    return 0;
}
