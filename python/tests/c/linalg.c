/* Uses ndops_linalg.h as a C program would. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "ndops.h"

int main(void) {
    const float x[] = {1, 2, 3, 4, 5, 6};
    const int64_t wide[] = {2, 2, 3, 3, 1, NDOPS_FLOAT32, 1, 'c'};
    const int64_t transposed[] = {2, 3, 2, 1, 3, NDOPS_FLOAT32, 1, 'f'};
    const int64_t square[] = {2, 2, 2, 2, 1, NDOPS_FLOAT64, 1, 'c'};
    double c[] = {NAN, NAN, NAN, NAN};
    ndops_stats stats;

    assert(exec_matmul(x, wide, x, transposed, c, square, NULL) == NDOPS_OK);
    assert(c[0] == 14 && c[1] == 32 && c[2] == 32 && c[3] == 77);
    assert(exec_gemm(x, wide, x, transposed, c, square, 0.5, 2, NULL) == NDOPS_OK);
    assert(c[0] == 35 && c[3] == 192.5);
    assert(exec_gram(x, transposed, c, square, NULL) == NDOPS_OK);
    assert(c[0] == 14 && c[1] == 32 && c[2] == 32 && c[3] == 77);

    assert(exec_matmul(x, wide, x, wide, c, square, NULL) == NDOPS_BAD_VALUE);
    assert(strstr(ndops_last_error(), "3 columns meet 2 rows"));
    assert(exec_matmul(NULL, wide, x, transposed, c, square, NULL) == NDOPS_BAD_VALUE);
    assert(exec_gram(x, NULL, c, square, NULL) == NDOPS_BAD_VALUE);
    assert(c[0] == 14);

    stats.size = 4;
    assert(ndops_get_stats(&stats) == NDOPS_BAD_VALUE && ndops_get_stats(NULL) == NDOPS_BAD_VALUE);
    stats.size = sizeof stats;
    assert(ndops_get_stats(&stats) == NDOPS_OK);
    assert(stats.matmul.calls == 3 && stats.matmul.nanoseconds > 0 && stats.conv2d.calls == 0 && stats.failures == 0);
    assert(ndops_reset_stats() == NDOPS_OK && ndops_get_stats(&stats) == NDOPS_OK && stats.matmul.calls == 0);
    return 0;
}
