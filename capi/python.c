/* A quicker way in for Python's array ops. On a small array, looking at it from Python and passing it
 * through ctypes take several times as long as the op. So python/ndops/_plans.py keeps a plan for each
 * kind of call that it has made, and the built-in function here finds the plan and runs it.
 *
 * It uses only Python's stable ABI and the head of NumPy's array struct, so one library serves every
 * version. The symbols are weak, since a C host has none of them. It holds no Go state, so a forked
 * child can keep using it.
 */
#include <stdbool.h>
#include <string.h>

#include "ndops.h"

typedef struct object object;

#define PYTHON extern __attribute__((weak))
PYTHON object _Py_NoneStruct, _Py_TrueStruct, _Py_FalseStruct, PyLong_Type, PyTuple_Type, PyBytes_Type;
PYTHON object *PyObject_Type(object *), *PyObject_CallNoArgs(object *), *PyObject_GetItem(object *, object *);
PYTHON object *PyObject_CallFunction(object *, const char *, ...), *PyCFunction_NewEx(const void *, object *, object *);
PYTHON object *PyDict_GetItem(object *, object *), *PyTuple_GetItem(object *, ptrdiff_t), *PyTuple_New(ptrdiff_t);
PYTHON object *PyBytes_FromStringAndSize(const void *, ptrdiff_t);
PYTHON char *PyBytes_AsString(object *);
PYTHON ptrdiff_t PyBytes_Size(object *), PyTuple_Size(object *);
PYTHON long PyLong_AsLongAndOverflow(object *, int *);
PYTHON void Py_IncRef(object *), Py_DecRef(object *), *PyEval_SaveThread(void), PyEval_RestoreThread(void *);

/* What follows the object's header in NumPy's PyArrayObject_fields. */
typedef struct {
    void *data;
    int rank;
    const int64_t *shape, *strides;
    object *base, *dtype;
    int flags;
} array;

enum { ALIGNED_OR_WRITEABLE = 0x100 | 0x400, METH_FASTCALL = 0x80 };

static object *ndarray, *plans, *fail;
static ptrdiff_t header_bytes;

static const array *as_array(object *o) { return (const array *)((const char *)o + header_bytes); }

/* A key: all that a plan depends on, as words. */
typedef struct {
    size_t length;
    int64_t words[192];
} key;

static bool put(key *k, const void *data, size_t words) {
    if (k->length + words > sizeof k->words / 8) return false;
    if (words) memcpy(k->words + k->length, data, 8 * words);
    k->length += words;
    return true;
}

/* Adds an argument to a key, or returns false if it is of a kind that plans do not serve.
 * A key holds an array's layout and not its content, so only an operand may be one: an axis may not. */
static bool describe(key *k, object *o, bool is_operand) {
    if (o == &_Py_NoneStruct || o == &_Py_TrueStruct || o == &_Py_FalseStruct) return put(k, &o, 1);
    object *type = PyObject_Type(o);
    Py_DecRef(type);
    if (type == ndarray && is_operand) {
        const array *a = as_array(o);
        int64_t head[] = {(intptr_t)a->dtype, a->rank << 16 | (a->flags & ALIGNED_OR_WRITEABLE)};
        return put(k, head, 2) && put(k, a->shape, a->rank) && put(k, a->strides, a->rank);
    }
    int overflow = 0;
    int64_t head[] = {(intptr_t)type, 0};
    if (type == &PyLong_Type) return head[1] = PyLong_AsLongAndOverflow(o, &overflow), !overflow && put(k, head, 2);
    if (type == &PyBytes_Type) return head[1] = PyBytes_Size(o), put(k, head, 2) && put(k, PyBytes_AsString(o), head[1] / 8);
    if (type != &PyTuple_Type || (head[1] = PyTuple_Size(o), !put(k, head, 2))) return false;
    for (int64_t i = 0; i < head[1]; i++)
        if (!describe(k, PyTuple_GetItem(o, i), false)) return false;
    return true;
}

static object *none(void) { return Py_IncRef(&_Py_NoneStruct), &_Py_NoneStruct; }

/* key_of(op, params, variant, out, *inputs): the key of a call, or None. */
static object *key_of(object *self, object *const *arguments, ptrdiff_t count) {
    (void)self;
    key k;
    k.length = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        if (!describe(&k, arguments[i], i >= 3)) return none();
    return PyBytes_FromStringAndSize(k.words, 8 * k.length);
}

/* The C arguments of a call, but for its data pointers and options. */
typedef struct {
    void (*executor)(void);
    int32_t op, n_params, n_dims; /* n_dims is -1 for an executor that takes none */
    const ndops_number *params;
    const int64_t *dims;
    const int64_t *infos[4];
} packed;

#define OPERAND(i) data[i], p->infos[i]
#define CALL(like, ...) ((__typeof__(&like))p->executor)(p->op, __VA_ARGS__, p->params, p->n_params, options)

static int32_t run(const packed *p, void *const *data, ptrdiff_t inputs, const ndops_options *options) {
    if (p->n_dims >= 0)
        return inputs == 1 ? CALL(exec_reduce, OPERAND(0), p->dims, p->n_dims, OPERAND(1))
                           : CALL(exec_reduce3, OPERAND(0), OPERAND(1), p->dims, p->n_dims, OPERAND(2));
    return inputs == 1   ? CALL(exec_transform, OPERAND(0), OPERAND(1))
           : inputs == 2 ? CALL(exec_pairwise, OPERAND(0), OPERAND(1), OPERAND(2))
                         : CALL(exec_ternary, OPERAND(0), OPERAND(1), OPERAND(2), OPERAND(3));
}

/* Runs a plan, which starts with the packed arguments and a function that allocates the result. */
static object *follow(object *plan, object *options, object *out, object *const *inputs, ptrdiff_t count) {
    object *z = out == &_Py_NoneStruct ? PyObject_CallNoArgs(PyTuple_GetItem(plan, 1)) : (Py_IncRef(out), out);
    if (!z) return NULL;
    void *data[4];
    for (ptrdiff_t i = 0; i <= count; i++) data[i] = as_array(i < count ? inputs[i] : z)->data;
    const void *arguments = PyBytes_AsString(PyTuple_GetItem(plan, 0)), *packed_options = PyBytes_AsString(options);

    void *thread = PyEval_SaveThread();
    int32_t status = run(arguments, data, count, packed_options);
    PyEval_RestoreThread(thread);

    if (status == NDOPS_OK && (z == out || as_array(z)->rank > 0)) return z;
    object *no_index = PyTuple_New(0);
    object *result = status == NDOPS_OK ? PyObject_GetItem(z, no_index) : PyObject_CallFunction(fail, "i", status);
    Py_DecRef(no_index);
    Py_DecRef(z);
    return result;
}

/* replay(options, op, params, variant, out, *inputs): the result of a call that has a plan, or None. */
static object *replay(object *self, object *const *arguments, ptrdiff_t count) {
    object *name = key_of(self, arguments + 1, count - 1);
    if (!name) return NULL;
    object *plan = PyDict_GetItem(plans, name);
    Py_DecRef(name);
    if (!plan) return none();
    Py_IncRef(plan); /* another thread may empty the cache during the call */
    object *result = follow(plan, arguments[0], arguments[4], arguments + 5, count - 5);
    Py_DecRef(plan);
    return result;
}

/* Returns key_of (0) or replay (1) as a Python function. */
object *ndops_internal_python_builtin(int which, object *array_type, object *plan_cache, object *raise, ptrdiff_t header) {
    static const struct {
        const char *name;
        object *(*function)(object *, object *const *, ptrdiff_t);
        int flags;
        const char *doc;
    } definitions[] = {{"key_of", key_of, METH_FASTCALL, NULL}, {"replay", replay, METH_FASTCALL, NULL}};
    ndarray = array_type, plans = plan_cache, fail = raise, header_bytes = header;
    Py_IncRef(plans), Py_IncRef(fail);
    return PyCFunction_NewEx(&definitions[which], NULL, NULL);
}
