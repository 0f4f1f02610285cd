/* Uses ndops_order.h as a C program would. */
#include <assert.h>
#include <math.h>
#include <ndops.h>
#include <stddef.h>

int main(void) {
    const int64_t floats[] = {1, 5, 1, NDOPS_FLOAT64, 1, 99}, integers[] = {1, 5, 1, NDOPS_INT64, 1, 99};
    const int64_t two[] = {1, 2, 1, NDOPS_FLOAT64, 1, 99}, dims[] = {0}, kth[] = {-2};
    const double x[] = {7, NAN, 5, 9, 7}, q[] = {1, 0.125}, too_large[] = {0.5, 2};
    double z[5], sorted[5];
    int64_t order[5], places[5];

    assert(exec_sort(x, floats, 0, 1, z, floats, NULL) == NDOPS_OK && z[0] == 9 && z[3] == 5 && isnan(z[4]));
    assert(exec_sort(x, floats, -1, 0, sorted, floats, NULL) == NDOPS_OK && sorted[0] == 5);
    assert(exec_argsort(x, floats, 0, 0, order, integers, NULL) == NDOPS_OK && order[1] == 0 && order[2] == 4);
    assert(exec_partition(x, floats, kth, 1, 0, z, floats, NULL) == NDOPS_OK && z[3] == 9);
    assert(exec_argpartition(x, floats, kth, 1, 0, places, integers, NULL) == NDOPS_OK && places[3] == 3);
    assert(exec_rank(x, floats, 0, NDOPS_TIES_AVERAGE, 1, z, floats, NULL) == NDOPS_OK && z[0] == 2.5 && isnan(z[1]));
    assert(exec_rank(x, floats, 0, NDOPS_TIES_DENSE, 1, places, integers, NULL) == NDOPS_OK && places[3] == 3 && places[1] == 0);
    assert(exec_searchsorted(sorted, floats, x, floats, 1, NULL, NULL, places, integers, NULL) == NDOPS_OK && places[0] == 3);
    assert(exec_searchsorted(x, floats, x, floats, 0, order, integers, places, integers, NULL) == NDOPS_OK && places[0] == 1);
    assert(exec_quantile(x, floats, dims, 1, q, 2, NDOPS_QUANTILE_LINEAR, 1, z, two, NULL) == NDOPS_OK && z[0] == 9 && z[1] == 5.75);

    assert(exec_quantile(x, floats, dims, 1, too_large, 2, NDOPS_QUANTILE_LINEAR, 1, z, two, NULL) == NDOPS_BAD_VALUE && z[0] == 9);
    assert(exec_quantile(x, floats, dims, 1, NULL, 2, NDOPS_QUANTILE_LINEAR, 1, z, two, NULL) == NDOPS_BAD_VALUE);
    assert(exec_quantile(x, floats, dims, 1, q, 2, 13, 1, z, two, NULL) == NDOPS_BAD_VALUE);
    assert(exec_quantile(x, floats, dims, 1, q, 2, NDOPS_QUANTILE_LINEAR, 1, z, floats, NULL) == NDOPS_BAD_VALUE);
    assert(exec_rank(x, floats, 0, NDOPS_TIES_AVERAGE, 1, places, integers, NULL) == NDOPS_BAD_TYPE);
    assert(exec_sort(x, floats, 1, 0, z, floats, NULL) == NDOPS_BAD_AXIS);
    return 0;
}
