/* Repeats a call of a fused function without running any of its Python. ndops/_fuse/plan.py makes the plans.
 *
 * A plan is a tuple of its words and the objects that it holds. A call keeps a table of values: first what it reads,
 * then its scratch space, its results, and what library calls return. A negative number n names the held object ~n.
 */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "python.h"
#include "shim.h"

/* plan.py and reads.py have the same numbers and layouts. */
enum { ABSENT = INT32_MAX, ARENA = INT32_MAX - 1, ARENA_ALIGNMENT = 64 };
enum { CHECK_NOTHING, CHECK_SAME, CHECK_EQUAL, CHECK_TYPE, CHECK_BITS, CHECK_ARRAY, CHECK_WRITEABLE_ARRAY };
enum { STEP_PROGRAM, STEP_MATMUL, STEP_CALL };
enum { PY_EQ = 2, STACK_VALUES = 128 };

typedef struct {
    object *dtype;
    int64_t rank;
    int64_t words[]; /* the shape, then the strides */
} layout;

/* One value: an argument, or a function of up to three earlier values. */
typedef struct {
    int64_t function, arguments[3];
    int64_t check, expected; /* a value's number, or the address of a layout */
    int64_t bytes;           /* of a number, for CHECK_BITS */
} reading;

/* The bytes of an array that was read, relative to its first element. */
typedef struct {
    int64_t value, low, high;
} extent;

typedef struct {
    int64_t value; /* ABSENT if the offset is an address */
    int64_t offset;
} operand;

/* A step's operands follow it. Those of a call are its inputs alone; its results go to the values that `outputs` lists. */
typedef struct {
    int64_t kind;
    int64_t what; /* the address of the program, or the number of the function */
    uint64_t ticket; /* the library's, and all of a plan that ever changes */
    int64_t n_inputs, n_outputs;
    const void *const *inputs, *const *outputs; /* for each its shape-info, or for a call its layout */
    operand operands[];
} step;

typedef struct {
    int64_t n_arguments, n_readings, n_values;
    const reading *readings;
    int64_t n_written, n_extents; /* the written arrays come first */
    const extent *extents;
    const char *overlaps;    /* for each written array and each later one, whether they did when it was traced */
    int64_t allocate, arena; /* a function that makes the scratch space, or ABSENT; and the value that it becomes */
    int64_t n_results;
    const struct {
        int64_t value;
        const layout *fresh; /* or NULL, if a step or a reading gives it */
        int64_t is_scalar;
    } *results;
    int64_t assemble; /* a function of all the results, or ABSENT to return the only one */
    int64_t n_steps;
    const step *steps;
} plan;

/* Python fills these in. A forked child has its own copy of the library, so there they are NULL until it is loaded. */
static struct {
    __typeof__(ndops_internal_fused_again) *fused;
    __typeof__(exec_matmul) *matmul;
} *executors;
static object *find_executors, *dict_get, *getattr;

typedef struct {
    const plan *plan;
    object *held, **values;
    char *arena;
} call;

static object *value_at(const call *c, int64_t n) {
    return n == ABSENT ? NULL : n < 0 ? PyTuple_GetItem(c->held, ~n) : c->values[n];
}

/* The value of a Python float or a NumPy scalar follows its header. This needs no GIL. */
static char *elements_of(object *o) { return type_of(o) == ndarray ? ((array *)body_of(o))->data : body_of(o); }

static char *address_of(const call *c, operand o) {
    if (o.value == ABSENT) return (char *)o.offset;
    return (o.value == ARENA ? c->arena : elements_of(c->values[o.value])) + o.offset;
}

/* Whether the plan fits. These return 1 or 0, or -1 with an exception. */

static int has_layout(object *o, const layout *l, int flags) {
    if (type_of(o) != ndarray) return 0;
    const array *a = body_of(o);
    if (a->rank != l->rank || (a->flags & flags) != flags) return 0;
    for (int dim = 0; dim < a->rank; dim++)
        if (a->shape[dim] != l->words[dim] || (a->shape[dim] > 1 && a->strides[dim] != l->words[a->rank + dim])) return 0;
    return a->dtype == l->dtype ? 1 : PyObject_RichCompareBool(a->dtype, l->dtype, PY_EQ);
}

static int passes(const call *c, const reading *r, object *o) {
    if (r->check == CHECK_NOTHING) return 1;
    if (r->check == CHECK_ARRAY) return has_layout(o, (layout *)r->expected, ALIGNED);
    if (r->check == CHECK_WRITEABLE_ARRAY) return has_layout(o, (layout *)r->expected, ALIGNED | WRITEABLE);
    object *expected = value_at(c, r->expected);
    if (r->check == CHECK_TYPE) return type_of(o) == expected;
    if (o == expected || r->check == CHECK_SAME || type_of(o) != type_of(expected)) return o == expected;
    if (r->check == CHECK_BITS) return !memcmp(body_of(o), body_of(expected), r->bytes);
    return PyObject_RichCompareBool(o, expected, PY_EQ);
}

static int overlaps_as_traced(const call *c) {
    const char *expected = c->plan->overlaps;
    const extent *e = c->plan->extents;
    for (int64_t i = 0; i < c->plan->n_written; i++) {
        const char *a = elements_of(c->values[e[i].value]);
        for (int64_t j = i + 1; j < c->plan->n_extents; j++) {
            const char *b = elements_of(c->values[e[j].value]);
            if ((a + e[i].low < b + e[j].high && b + e[j].low < a + e[i].high) != *expected++) return 0;
        }
    }
    return 1;
}

/* Globals and closure variables are read without the cost of a call. */
static object *read_value(const call *c, const reading *r) {
    object *function = value_at(c, r->function), *x = value_at(c, r->arguments[0]);
    object *y = value_at(c, r->arguments[1]), *z = value_at(c, r->arguments[2]);
    if (function == getattr && !z) return PyObject_GetAttr(x, y);
    if (function != dict_get) return PyObject_CallFunctionObjArgs(function, x, y, z, NULL);
    object *found = PyDict_GetItem(x, y);
    return retained(found ? found : z);
}

static int read_values(call *c, object *arguments) {
    for (int64_t i = 0; i < c->plan->n_readings; i++) {
        const reading *r = &c->plan->readings[i];
        c->values[i] = r->function == ABSENT ? retained(PyTuple_GetItem(arguments, r->arguments[0])) : read_value(c, r);
        int fits = c->values[i] ? passes(c, r, c->values[i]) : -1;
        /* If the error is the caller's, a new trace will raise it in its place. */
        if (fits < 0 && PyErr_ExceptionMatches(*(object **)PyExc_Exception)) PyErr_Clear(), fits = 0;
        if (fits <= 0) return fits;
    }
    return overlaps_as_traced(c);
}

/* Running. These return false with an exception. */

static object *array_at(const layout *l, void *data) {
    return new_array(ndarray, retained(l->dtype), l->rank, l->words, l->words + l->rank, data, 0, NULL);
}

/* Hands read-only views to a Python function, which returns a tuple of new arrays. */
static bool call_library(call *c, const step *s) {
    object *views = PyTuple_New(s->n_inputs);
    for (int64_t i = 0; views && i < s->n_inputs; i++) {
        int64_t n = s->operands[i].value;
        object *view = array_at(s->inputs[i], address_of(c, s->operands[i]));
        object *owner = n == ABSENT ? c->held : c->values[n == ARENA ? c->plan->arena : n];
        if (view) PyTuple_SetItem(views, i, view);
        if (!view || set_base(view, retained(owner))) Py_DecRef(views), views = NULL;
    }
    object *results = views ? PyObject_CallObject(value_at(c, s->what), views) : NULL;
    for (int64_t i = 0; results && i < s->n_outputs; i++) {
        object **value = &c->values[(intptr_t)s->outputs[i]];
        Py_DecRef(*value);
        *value = retained(PyTuple_GetItem(results, i));
    }
    Py_DecRef(views), Py_DecRef(results);
    return results;
}

static int32_t execute(const call *c, const step *s, const ndops_options *options) {
    void *data[NDOPS_FUSE_MAX_INPUTS + NDOPS_FUSE_MAX_OUTPUTS];
    for (int64_t i = 0; i < s->n_inputs + s->n_outputs; i++) data[i] = address_of(c, s->operands[i]);
    if (s->kind == STEP_MATMUL) return executors->matmul(data[0], s->inputs[0], data[1], s->inputs[1], data[2], s->outputs[0], options);
    return executors->fused((ndops_program *)s->what, data, (const int64_t **)s->inputs, (const int64_t **)s->outputs,
                            (uint64_t *)&s->ticket, options);
}

static const step *after(const step *s) {
    return (const step *)(s->operands + s->n_inputs + (s->kind == STEP_CALL ? 0 : s->n_outputs));
}

#ifndef CLOCK_MONOTONIC_COARSE /* which only Linux has */
#define CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC
#endif

static int64_t milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Runs native steps without the GIL. It stops after 50 ms, since steps that are each shorter never look for Ctrl-C. */
static bool execute_some(const call *c, const step **s, int64_t *left) {
    if (!executors->fused) {
        object *found = PyObject_CallObject(find_executors, NULL);
        if (!found) return false;
        Py_DecRef(found);
    }
    object *options = PyObject_GetAttr(local, options_name);
    if (!options) return false;
    const ndops_options *unpacked = (const ndops_options *)PyBytes_AsString(options);
    int64_t deadline = *left > 1 ? milliseconds() + 50 : 0;
    int32_t status;
    void *thread = PyEval_SaveThread();
    do {
        status = execute(c, *s, unpacked);
        *s = after(*s);
    } while (--*left && !status && (*s)->kind != STEP_CALL && milliseconds() < deadline);
    PyEval_RestoreThread(thread);
    Py_DecRef(options);
    if (status == NDOPS_FORKED) executors->fused = NULL;
    if (status) Py_DecRef(PyObject_CallFunction(fail, "i", status));
    return !status;
}

static bool run_steps(call *c) {
    const step *s = c->plan->steps;
    for (int64_t left = c->plan->n_steps; left > 0;) {
        if (s->kind == STEP_CALL) {
            if (!call_library(c, s)) return false;
            s = after(s), left--;
        } else if (!execute_some(c, &s, &left) || (left && PyErr_CheckSignals())) {
            return false;
        }
    }
    return true;
}

static bool allocate(call *c) {
    const plan *p = c->plan;
    if (p->allocate != ABSENT) {
        if (!(c->values[p->arena] = PyObject_CallObject(value_at(c, p->allocate), NULL))) return false;
        c->arena = elements_of(c->values[p->arena]);
        c->arena += -(uintptr_t)c->arena % ARENA_ALIGNMENT;
    }
    for (int64_t i = 0; i < p->n_results; i++)
        if (p->results[i].fresh && !(c->values[p->results[i].value] = array_at(p->results[i].fresh, NULL))) return false;
    return true;
}

static object *result_at(const call *c, int64_t i) {
    object *result = retained(c->values[c->plan->results[i].value]);
    return c->plan->results[i].is_scalar ? scalar_if_rank_0(result) : result;
}

static object *run(call *c) {
    const plan *p = c->plan;
    if (!allocate(c) || !run_steps(c)) return NULL;
    if (p->assemble == ABSENT) return result_at(c, 0);
    object *results = PyTuple_New(p->n_results);
    for (int64_t i = 0; results && i < p->n_results; i++) {
        object *result = result_at(c, i);
        if (result) PyTuple_SetItem(results, i, result);
        else Py_DecRef(results), results = NULL;
    }
    object *assembled = results ? PyObject_CallFunctionObjArgs(value_at(c, p->assemble), results, NULL) : NULL;
    Py_DecRef(results);
    return assembled;
}

/* Runs a plan on some arguments, or on all its readings as they were just traced. It returns `misfit` if it does not fit. */
static object *follow(object *packed, object *given, bool traced, object *misfit) {
    object *space[STACK_VALUES];
    call c = {(const plan *)PyBytes_AsString(PyTuple_GetItem(packed, 0)), PyTuple_GetItem(packed, 1), space, NULL};
    int64_t count = c.plan->n_values;
    if (!traced && PyTuple_Size(given) != c.plan->n_arguments) return retained(misfit);
    if (count > STACK_VALUES && !(c.values = malloc(count * sizeof *space))) return PyErr_NoMemory();
    memset(c.values, 0, count * sizeof *space);
    for (int64_t i = 0; traced && i < c.plan->n_readings; i++) c.values[i] = retained(PyTuple_GetItem(given, i));
    int fits = traced ? 1 : read_values(&c, given);
    object *result = fits > 0 ? run(&c) : fits == 0 ? retained(misfit) : NULL;
    for (int64_t i = 0; i < count; i++) Py_DecRef(c.values[i]);
    if (c.values != space) free(c.values);
    return result;
}

/* replay(plans, arguments) runs the first of a tuple of plans that fits. If none does, it returns that tuple. */
static object *replay(object *self, object *const *arguments, ptrdiff_t count) {
    (void)self, (void)count;
    object *plans = arguments[0];
    for (ptrdiff_t i = 0, n = PyTuple_Size(plans); i < n; i++) {
        object *result = follow(PyTuple_GetItem(plans, i), arguments[1], false, plans);
        if (result != plans) return result;
        Py_DecRef(result);
    }
    return retained(plans);
}

/* run_traced(plan, readings) */
static object *run_traced(object *self, object *const *arguments, ptrdiff_t count) {
    (void)self, (void)count;
    return follow(arguments[0], arguments[1], true, NULL);
}

static const builtin definitions[] = {{"replay", replay, METH_FASTCALL, NULL}, {"run_traced", run_traced, METH_FASTCALL, NULL}};

/* Returns those two. `given` holds the address of the executors, the function that fills them in, dict.get and getattr. */
object *ndops_internal_python_fuse_builtins(object *given) {
    Py_IncRef(given);
    executors = (void *)PyLong_AsSsize_t(PyTuple_GetItem(given, 0));
    find_executors = PyTuple_GetItem(given, 1), dict_get = PyTuple_GetItem(given, 2), getattr = PyTuple_GetItem(given, 3);
    object *functions[] = {PyCFunction_NewEx(&definitions[0], NULL, NULL), PyCFunction_NewEx(&definitions[1], NULL, NULL)};
    return tuple_of(functions, 2);
}
