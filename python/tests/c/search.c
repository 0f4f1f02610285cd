/* Uses ndops_search.h as a C program would. */
#include <assert.h>
#include <string.h>

#include "ndops.h"

int main(void) {
    const uint8_t base[] = {3, 4, 0, 0, 6, 8, 0, 0};
    const float query[] = {0, 0};
    const int64_t base_info[] = {2, 4, 2, 2, 1, NDOPS_UINT8, 1, 'c'};
    const int64_t query_info[] = {2, 1, 2, 2, 1, NDOPS_FLOAT32, 1, 'c'};
    const int64_t all_info[] = {2, 1, 4, 4, 1, NDOPS_FLOAT64, 1, 'c'};
    const int64_t some_info[] = {2, 1, 3, 0, 2, NDOPS_FLOAT64, 0, 'c'};
    const int64_t indices_info[] = {2, 1, 3, 3, 1, NDOPS_INT64, 1, 'c'};
    double all[4], some[] = {-1, -1, -1, -1, -1};
    int64_t indices[3];

    assert(exec_cdist(NDOPS_OP_EUCLIDEAN, query, query_info, base, base_info, all, all_info, NULL) == NDOPS_OK);
    assert(all[0] == 5 && all[1] == 0 && all[2] == 10 && all[3] == 0);

    assert(exec_nearest(NDOPS_OP_MANHATTAN, query, query_info, base, base_info, 3, some, some_info, indices, indices_info, NULL) == NDOPS_OK);
    assert(indices[0] == 1 && indices[1] == 3 && indices[2] == 0);
    assert(some[0] == 0 && some[1] == -1 && some[2] == 0 && some[3] == -1 && some[4] == 7);

    assert(exec_top_k(all, all_info, 3, -1, some, some_info, indices, indices_info, NULL) == NDOPS_OK);
    assert(indices[0] == 2 && indices[1] == 0 && indices[2] == 1);
    assert(some[0] == 10 && some[1] == -1 && some[2] == 5 && some[3] == -1 && some[4] == 0);

    assert(exec_cdist(NDOPS_OP_ADD, query, query_info, base, base_info, all, all_info, NULL) == NDOPS_BAD_VALUE);
    assert(strstr(ndops_last_error(), "not a metric"));
    assert(exec_nearest(NDOPS_OP_DOT, query, query_info, base, base_info, 5, some, some_info, indices, indices_info, NULL) == NDOPS_BAD_VALUE);
    assert(exec_top_k(all, all_info, 3, INT64_MIN, some, some_info, indices, indices_info, NULL) == NDOPS_BAD_AXIS);
    assert(exec_top_k(all, all_info, 3, 1, some, some_info, NULL, indices_info, NULL) == NDOPS_BAD_VALUE);
    assert(some[0] == 10 && indices[0] == 2);
    return 0;
}
