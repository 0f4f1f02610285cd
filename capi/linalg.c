#include "entry.h"

NDOPS_EXECUTOR(exec_gemm, goGemm,
    (const void *a, const int64_t *a_info, const void *b, const int64_t *b_info, void *c, const int64_t *c_info,
     double alpha, double beta, const ndops_options *options),
    (a, a_info, b, b_info, c, c_info, alpha, beta, options))
NDOPS_EXECUTOR(exec_matmul, goMatmul,
    (const void *a, const int64_t *a_info, const void *b, const int64_t *b_info, void *z, const int64_t *z_info,
     const ndops_options *options),
    (a, a_info, b, b_info, z, z_info, options))
NDOPS_EXECUTOR(exec_gram, goGram,
    (const void *x, const int64_t *x_info, void *z, const int64_t *z_info, const ndops_options *options),
    (x, x_info, z, z_info, options))

NDOPS_ENTRY(ndops_get_stats, goGetStats, (ndops_stats *stats), (stats))
NDOPS_ENTRY(ndops_reset_stats, goResetStats, (void), ())
