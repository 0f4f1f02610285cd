/* Fused expressions: several array ops in few passes over memory. Include ndops.h, not this file.
 *
 * A program is a list of steps over numbered values: its inputs count from 0, and each step's result
 * takes the next number. Intermediate values live only as blocks in cache, and elementwise results have
 * the same bits as the separate ops give. A reduction whose result another step uses costs a further pass.
 * A scalar is an input of rank 0.
 *
 * The whole program is validated before it runs. Past these limits it is refused with NDOPS_BAD_VALUE,
 * as it is if one pass would read and write more than 32 arrays of several elements.
 */
#define NDOPS_FUSE_MAX_INPUTS 128
#define NDOPS_FUSE_MAX_STEPS 256
#define NDOPS_FUSE_MAX_OUTPUTS 16

/* Any op of ndops_ops.h but FILL, MINMAX, SUMMARY and NANSUMMARY. Set the members that do not apply to 0. */
typedef struct ndops_step {
    int32_t op;
    int32_t n_args;
    int32_t args[3];  /* earlier values, which broadcast together */
    uint32_t axes;    /* of a reduction or a transform along axes: bit i for dimension i */
    int32_t keepdims; /* not 0: a reduction's axes stay in its shape, with length 1 */
    int32_t n_params;
    ndops_number params[3];
    int64_t dtype;    /* not 0: the result's dtype, as the target of ASTYPE or a reduction's dtype= */
} ndops_step;

typedef struct ndops_program {
    uint32_t size; /* sizeof(ndops_program) */
    int32_t n_inputs, n_steps, n_outputs;
    const ndops_step *steps;
    const int32_t *outputs; /* the value that each output gets */
} ndops_program;

/* Runs a program. Input i is the operand inputs[i], input_infos[i], and likewise for outputs. An output has
 * its value's shape, and a dtype of its kind or a higher one. It may overlap inputs, but not another output. */
int32_t exec_fused(const ndops_program *program, const void *const *inputs, const int64_t *const *input_infos,
                   void *const *outputs, const int64_t *const *output_infos, const ndops_options *options);

/* Describes the passes that exec_fused would make, a line for each, and touches no element. Sets *length to
 * the bytes of that text, and writes as much of it as fits, with a NUL, to text[0 .. capacity).
 * text may be NULL if capacity is 0. */
int32_t ndops_explain_fused(const ndops_program *program, const void *const *inputs, const int64_t *const *input_infos,
                            void *const *outputs, const int64_t *const *output_infos,
                            char *text, int64_t capacity, int64_t *length);
