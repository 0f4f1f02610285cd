/* A quicker way in for Python's array ops. On small arrays, ctypes takes longer to pass a call's
 * arguments than the op takes to run. So python/ndops/_plans.py packs the arguments that do not
 * change, and makes the function below a built-in that adds the arrays' data pointers.
 * It needs no Python header, and holds no Go state, so a forked child can keep using it. */
#include <string.h>

#include "ndops.h"

typedef struct {
    void *(*release_gil)(void);
    void (*restore_gil)(void *);
    void *(*new_int)(long);
    ptrdiff_t data_field;    /* the offset of the data pointer in an array object */
    ptrdiff_t bytes_payload; /* the offset of the content in a bytes object */
} python_runtime;

static python_runtime python;

void ndops_internal_python_setup(const python_runtime *runtime) { python = *runtime; }

typedef struct {
    void (*executor)(void);
    int32_t op, n_params, n_dims; /* n_dims is -1 for an executor that takes none */
    const ndops_number *params;
    const int64_t *dims;
    const int64_t *infos[4];
} plan;

#define OPERAND(i) data[i], p->infos[i]
#define CALL(like, ...) ((__typeof__(&like))p->executor)(p->op, __VA_ARGS__, p->params, p->n_params, options)

static int32_t run(const plan *p, void *const *data, ptrdiff_t arrays, const ndops_options *options) {
    if (p->n_dims >= 0)
        return arrays == 2 ? CALL(exec_reduce, OPERAND(0), p->dims, p->n_dims, OPERAND(1))
                           : CALL(exec_reduce3, OPERAND(0), OPERAND(1), p->dims, p->n_dims, OPERAND(2));
    return arrays == 2   ? CALL(exec_transform, OPERAND(0), OPERAND(1))
           : arrays == 3 ? CALL(exec_pairwise, OPERAND(0), OPERAND(1), OPERAND(2))
                         : CALL(exec_ternary, OPERAND(0), OPERAND(1), OPERAND(2), OPERAND(3));
}

/* A METH_FASTCALL function of a packed plan, packed options, and two to four arrays. It returns the status. */
void *ndops_internal_python_replay(void *self, char *const *arguments, ptrdiff_t count) {
    (void)self;
    void *data[4];
    for (ptrdiff_t i = 2; i < count; i++) memcpy(&data[i - 2], arguments[i] + python.data_field, sizeof *data);
    void *thread = python.release_gil();
    int32_t status = run((const plan *)(arguments[0] + python.bytes_payload), data, count - 2,
                         (const ndops_options *)(arguments[1] + python.bytes_payload));
    python.restore_gil(thread);
    return python.new_int(status);
}
