/* Convolution and pooling through the header alone. */
#include <assert.h>
#include <string.h>

#include "ndops.h"

#define SQUARE(n) {4, 1, 1, n, n, n * n, n * n, n, 1, NDOPS_FLOAT32, 1, 'c'}
#define VECTOR(n, dtype) {1, n, 1, dtype, 1, 'c'}

int main(void) {
    const int64_t three[] = SQUARE(3), two[] = SQUARE(2), one[] = SQUARE(1);
    const float x[] = {1, 2, 3, 4, 5, 6, 7, 8, 9}, w[] = {1, 0, 0, 2};
    float y[4], largest;

    assert(exec_conv2d(x, three, w, two, NULL, NULL, y, two, NULL, NULL) == NDOPS_OK);
    assert(y[0] == 11 && y[1] == 14 && y[2] == 20 && y[3] == 23);

    ndops_pool_params pool = NDOPS_POOL_PARAMS(2, 2);
    assert(exec_max_pool2d(y, two, &largest, one, NULL, NULL, &pool, NULL) == NDOPS_OK && largest == 23);
    assert(exec_avg_pool2d(y, two, &largest, one, NULL, NULL) == NDOPS_BAD_VALUE);

    const int64_t lone_two[] = {3, 1, 2, 2, 4, 2, 1, NDOPS_FLOAT32, 1, 'c'};
    const int64_t lone_one[] = {3, 1, 1, 1, 1, 1, 1, NDOPS_FLOAT32, 1, 'c'};
    float mean;
    assert(exec_avg_pool2d(y, lone_two, &mean, lone_one, &pool, NULL) == NDOPS_OK && mean == 17);

    const int32_t offsets[] = {0, 1}, columns[] = {4};
    const int64_t offsets_info[] = VECTOR(2, NDOPS_INT32), columns_info[] = VECTOR(1, NDOPS_INT32);
    const int64_t values_info[] = VECTOR(1, NDOPS_FLOAT32);
    ndops_sparse_images centre = {
        sizeof centre, {1, 1, 3, 3}, offsets, offsets_info, columns, columns_info, &x[4], values_info};
    ndops_conv_params params = NDOPS_DEFAULT_CONV_PARAMS;
    assert(exec_conv2d_sparse(&centre, w, two, NULL, NULL, y, two, &params, NULL) == NDOPS_OK);
    assert(y[0] == 10 && y[1] == 0 && y[2] == 0 && y[3] == 5);
    assert(exec_conv2d_sparse(NULL, w, two, NULL, NULL, y, two, &params, NULL) == NDOPS_BAD_VALUE);

    params.size = 8;
    assert(exec_conv2d(x, three, w, two, NULL, NULL, y, two, &params, NULL) == NDOPS_BAD_VALUE);
    assert(strstr(ndops_last_error(), "params.size must be the struct's sizeof, 80, not 8") && y[0] == 10);
    return 0;
}
