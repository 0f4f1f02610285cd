#include "entry.h"

NDOPS_EXECUTOR(exec_fused, goFused,
    (const ndops_program *program, const void *const *inputs, const int64_t *const *input_infos,
     void *const *outputs, const int64_t *const *output_infos, const ndops_options *options),
    (program, (void **)inputs, (int64_t **)input_infos, (void **)outputs, (int64_t **)output_infos, options))

NDOPS_EXECUTOR(ndops_internal_fused_again, goFusedAgain,
    (const ndops_program *program, void **arrays, const int64_t *const *input_infos, const int64_t *const *output_infos,
     uint64_t *ticket, const ndops_options *options),
    (program, arrays, (int64_t **)input_infos, (int64_t **)output_infos, ticket, options))

NDOPS_ENTRY(ndops_explain_fused, goExplainFused,
    (const ndops_program *program, const void *const *inputs, const int64_t *const *input_infos,
     void *const *outputs, const int64_t *const *output_infos, char *text, int64_t capacity, int64_t *length),
    (program, (void **)inputs, (int64_t **)input_infos, (void **)outputs, (int64_t **)output_infos, text, capacity, length))
