/* Standardises a table, classifies its rows by their nearest centre, and merges statistics.
 *
 *     make lib
 *     cc examples/arrays.c -Iinclude -Lbuild -lndops -Wl,-rpath,$PWD/build -o build/arrays && build/arrays
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <ndops.h>

enum { ROWS = 4, COLUMNS = 3, CENTRES = 2 };

static void check(int32_t status) {
    if (status != NDOPS_OK) {
        fprintf(stderr, "ndops: %s\n", ndops_last_error());
        exit(1);
    }
}

static void print(const char *label, const float *values, int count) {
    printf("%s:", label);
    for (int i = 0; i < count; i++) printf(" %.2f", values[i]);
    printf("\n");
}

int main(void) {
    const uint8_t table[ROWS][COLUMNS] = {{1, 10, 200}, {3, 10, 200}, {1, 30, 100}, {3, 30, 100}};
    const int64_t first[] = {0}, second[] = {1}, third[] = {2}, all[] = {NDOPS_ALL_DIMENSIONS};

    /* Shape-info: rank, shape, strides in elements, dtype, and two hints. */
    const int64_t table_info[] = {2, ROWS, COLUMNS, COLUMNS, 1, NDOPS_UINT8, 0, 'c'};
    const int64_t z_info[] = {2, ROWS, COLUMNS, COLUMNS, 1, NDOPS_FLOAT32, 0, 'c'};
    const int64_t row_info[] = {1, COLUMNS, 1, NDOPS_FLOAT32, 0, 'c'};

    /* Reductions down the columns. The bytes are widened block by block. */
    float mean[COLUMNS], spread[COLUMNS];
    const ndops_number ddof = ndops_int(0);
    check(exec_reduce(NDOPS_OP_MEAN, table, table_info, first, 1, mean, row_info, NULL, 0, NULL));
    check(exec_summary_stats(NDOPS_OP_STD, table, table_info, first, 1, spread, row_info, &ddof, 1, NULL));
    print("mean", mean, COLUMNS);
    print("std", spread, COLUMNS);

    /* Two ways to meet each row with a vector: NumPy's, and ND4J's, which names the dimension. */
    float z[ROWS][COLUMNS];
    check(exec_pairwise(NDOPS_OP_SUBTRACT, table, table_info, mean, row_info, z, z_info, NULL, 0, NULL));
    check(exec_broadcast(NDOPS_OP_DIVIDE, z, z_info, spread, row_info, second, 1, z, z_info, NULL, 0, NULL));
    print("row 0", z[0], COLUMNS);

    /* Seen as ROWS x 1 x COLUMNS, z broadcasts against the centres. */
    const float centres[CENTRES][COLUMNS] = {{-1, -1, 1}, {1, 1, -1}};
    const int64_t rows_info[] = {3, ROWS, 1, COLUMNS, COLUMNS, 0, 1, NDOPS_FLOAT32, 0, 'c'};
    const int64_t centres_info[] = {2, CENTRES, COLUMNS, COLUMNS, 1, NDOPS_FLOAT32, 0, 'c'};
    const int64_t d_info[] = {2, ROWS, CENTRES, CENTRES, 1, NDOPS_FLOAT32, 0, 'c'};
    const int64_t labels_info[] = {1, ROWS, 1, NDOPS_INT64, 0, 'c'};
    float d[ROWS][CENTRES];
    int64_t labels[ROWS];
    check(exec_reduce3(NDOPS_OP_SQEUCLIDEAN, z, rows_info, centres, centres_info, third, 1, d, d_info, NULL, 0, NULL));
    check(exec_index_reduce(NDOPS_OP_ARGMIN, d, d_info, second, 1, labels, labels_info, NULL, 0, NULL));
    printf("labels:");
    for (int i = 0; i < ROWS; i++) printf(" %" PRId64, labels[i]);
    printf("\n");

    /* Distances become weights, in place: softmax(-sqrt(d) / 2) of each row. */
    const ndops_number factor = ndops_float(-0.5);
    check(exec_transform(NDOPS_OP_SQRT, d, d_info, d, d_info, NULL, 0, NULL));
    check(exec_scalar(NDOPS_OP_MULTIPLY, d, d_info, &factor, d, d_info, NULL, 0, NULL));
    check(exec_transform_along(NDOPS_OP_SOFTMAX, d, d_info, second, 1, d, d_info, NULL, 0, NULL));
    print("weights of row 1", d[1], CENTRES);

    /* The statistics of data that arrives a row at a time. */
    const int64_t bytes_info[] = {1, COLUMNS, 1, NDOPS_UINT8, 0, 'c'};
    const int64_t state_info[] = {1, 7, 1, NDOPS_FLOAT64, 0, 'c'};
    ndops_summary whole = {0, 0, 0, 0, 0, 0, 0}, part;
    for (int i = 0; i < ROWS; i++) {
        check(exec_summary_stats(NDOPS_OP_SUMMARY, table[i], bytes_info, all, 1, &part, state_info, NULL, 0, NULL));
        check(ndops_merge_summaries(&whole, &part, 1));
    }
    printf("%" PRId64 " values from %g to %g, mean %.2f\n", whole.count, whole.min, whole.max, whole.mean);

    /* A refused call has a status and a message, and writes nothing. */
    if (exec_reduce(NDOPS_OP_SUM, table, table_info, third, 1, mean, row_info, NULL, 0, NULL) == NDOPS_BAD_AXIS)
        printf("refused: %s\n", ndops_last_error());
    return 0;
}
