/* A quicker way in for Python. On a small array, looking at it from Python and passing it through ctypes
 * take several times as long as the op. So ndops/_dispatch/plans.py makes a plan for each kind of call,
 * and the built-in functions here find the plan and follow it. They know no op and no executor.
 */
#include "python.h"

#include <string.h>

#include "shim.h"
#include "tape.h"

#define DEFINE_OBJECT(name) object *name;
#define DEFINE_FUNCTION(result, name, ...) result (*name)(__VA_ARGS__);
PYTHON_OBJECTS(DEFINE_OBJECT)
PYTHON_FUNCTIONS(DEFINE_FUNCTION)

#define FIND_OBJECT(name) && (name = shim_find_symbol(#name))
#define FIND_FUNCTION(result, name, ...) FIND_OBJECT(name)
static bool find_python(void) { return true PYTHON_OBJECTS(FIND_OBJECT) PYTHON_FUNCTIONS(FIND_FUNCTION); }

enum { NUMPY_RETURN = 76, NUMPY_NEW_FROM_DESCR = 94, NUMPY_SET_BASE = 282 };

ptrdiff_t header_bytes;
object *ndarray, *fail, *local, *options_name;
object *(*new_array)(object *, object *, int, const int64_t *, const int64_t *, void *, int, object *);
object *(*scalar_if_rank_0)(object *);
int (*set_base)(object *, object *);
static object *plans;

/* Keys
 *
 * A key is all that a plan depends on, as words. An entry starts with a tag, or else is one address.
 */

enum { KEY_WORDS = 1024 };
enum { TAG_ARRAY, TAG_INT, TAG_BYTES, TAG_TUPLE };

typedef struct {
    int64_t length; /* past KEY_WORDS if the key does not fit */
    int64_t words[KEY_WORDS];
} key;

static void put(key *k, int64_t word) {
    if (k->length < KEY_WORDS) k->words[k->length] = word;
    k->length++;
}

/* Tags are odd, and addresses are not. */
static void put_tag(key *k, int tag, int64_t detail) { put(k, detail << 3 | tag << 1 | 1); }

static bool as_int64(object *o, int64_t *value) {
    int overflow = 0;
    return type_of(o) == PyLong_Type && (*value = PyLong_AsLongAndOverflow(o, &overflow), !overflow);
}

/* A setting counts by its value or, if it is of another type than these, by its identity. */
static void put_setting(key *k, object *o, int depth) {
    int64_t n;
    if (as_int64(o, &n)) {
        put_tag(k, TAG_INT, 0), put(k, n);
    } else if (type_of(o) == PyBytes_Type && (n = PyBytes_Size(o)) % 8 == 0) {
        put_tag(k, TAG_BYTES, n);
        for (const int64_t *words = (const int64_t *)PyBytes_AsString(o); n > 0; n -= 8) put(k, *words++);
    } else if (type_of(o) == PyTuple_Type && depth < 2) {
        put_tag(k, TAG_TUPLE, n = PyTuple_Size(o));
        for (int64_t i = 0; i < n && k->length <= KEY_WORDS; i++) put_setting(k, PyTuple_GetItem(o, i), depth + 1);
    } else {
        put(k, (intptr_t)o);
    }
}

/* An operand counts by its layout or its type. An int's sign and width say which dtypes can hold it. */
static void put_operand(key *k, object *o) {
    int64_t n;
    if (type_of(o) == ndarray) {
        const array *a = body_of(o);
        put_tag(k, TAG_ARRAY, a->rank << 16 | (a->flags & (ALIGNED | WRITEABLE))), put(k, (intptr_t)a->dtype);
        for (int dim = 0; dim < a->rank; dim++) put(k, a->shape[dim]), put(k, a->strides[dim]);
    } else if (as_int64(o, &n)) {
        put_tag(k, TAG_INT, __builtin_clrsbll(n) << 1 | (n < 0));
    } else {
        put(k, (intptr_t)type_of(o));
    }
}

/* The key as bytes, or None. Not inlined, so that its words are off the stack while the op runs. */
__attribute__((noinline)) static object *key_of(object *function, object *const *arguments, ptrdiff_t settings, ptrdiff_t count) {
    key k;
    k.length = 0;
    put(&k, (intptr_t)function);
    for (ptrdiff_t i = 0; i < settings; i++) put_setting(&k, arguments[i], 0);
    for (ptrdiff_t i = settings; i < count; i++) put_operand(&k, arguments[i]);
    return k.length > KEY_WORDS ? retained(NONE) : PyBytes_FromStringAndSize(k.words, 8 * k.length);
}

/* Plans. plans.py has the same numbers. */

enum { MAX_ARGUMENTS = 12 };
enum { ARGUMENT_WORD, ARGUMENT_BYTES, ARGUMENT_DATA, ARGUMENT_DATA_TABLE, ARGUMENT_OPTIONS };
enum { NUMBER_IN_PLACE, NUMBER_FLOAT64, NUMBER_FLOAT32, NUMBER_INTEGER };

typedef struct {
    /* Linux's calling conventions give each integer or pointer a word, and ignore those left over. */
    int32_t (*executor)(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t);
    tape_deck *(*deck)(void); /* of the executor's copy of the library */
    int64_t n_results;
    struct {
        int64_t kind, value; /* an ARGUMENT_*, and the word, the bytes object or the operand's number */
    } arguments[MAX_ARGUMENTS];
    int64_t words[]; /* a NUMBER_* for each input, then for each result its dtype, rank, shape and strides */
} plan;

typedef union {
    double float64;
    float float32;
    int64_t integer; /* little-endian, so it is any narrower one too */
} number;

static void *data_of(object *o, int64_t form, number *space) {
    if (type_of(o) == ndarray) return ((array *)body_of(o))->data;
    if (form == NUMBER_IN_PLACE) return body_of(o);
    if (form == NUMBER_INTEGER) as_int64(o, &space->integer);
    if (form == NUMBER_FLOAT64) space->float64 = PyFloat_AsDouble(o);
    if (form == NUMBER_FLOAT32) space->float32 = (float)PyFloat_AsDouble(o);
    return space;
}

static int32_t execute(const plan *p, void **data, const ndops_options *options) {
    int64_t a[MAX_ARGUMENTS];
    for (int64_t i = 0; i < MAX_ARGUMENTS; i++) {
        int64_t kind = p->arguments[i].kind, value = p->arguments[i].value;
        a[i] = kind == ARGUMENT_WORD         ? value
               : kind == ARGUMENT_DATA       ? (intptr_t)data[value]
               : kind == ARGUMENT_DATA_TABLE ? (intptr_t)(data + value)
               : kind == ARGUMENT_BYTES      ? (intptr_t)PyBytes_AsString((object *)value)
                                             : (intptr_t)options;
    }
    void *thread = PyEval_SaveThread();
    int32_t status = p->executor(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
    PyEval_RestoreThread(thread);
    return status;
}

/* Tapes
 *
 * A kept plan is an entry of a list. The first call that finds it records a tape, and later ones play that.
 * In place of its tape the list has True until then, and None if the executor writes no tapes.
 */

enum { ENTRY_PLAN, ENTRY_TAPE };

/* Whether an operand lies in memory that NumPy has allocated. Only that may be touched without the fault guard. */
static bool cannot_fault(object *o) {
    if (type_of(o) != ndarray) return true;
    const array *a = body_of(o);
    if (a->flags & OWNS_DATA) return true;
    if (!a->base || type_of(a->base) != ndarray) return false;
    const array *owner = body_of(a->base);
    /* A view outlives its memory if the owner is resized. */
    int64_t owned = ((descriptor *)body_of(owner->dtype))->size, low = (intptr_t)a->data - (intptr_t)owner->data;
    int64_t high = low + ((descriptor *)body_of(a->dtype))->size;
    for (int dim = 0; dim < owner->rank; dim++) owned *= owner->shape[dim];
    for (int dim = 0; dim < a->rank; dim++) *(a->strides[dim] < 0 ? &low : &high) += (a->shape[dim] - 1) * a->strides[dim];
    return owner->flags & OWNS_DATA && low >= 0 && high <= owned;
}

static bool play(const plan *p, const kernel_tape *t, void **data) {
    if (!t->length) return false;
    void *thread = t->slow ? PyEval_SaveThread() : NULL;
    bool done = p->deck()->play(t, data);
    if (thread) PyEval_RestoreThread(thread);
    return done;
}

/* Calls the executor, and keeps the tape that it writes. */
static int32_t record(const plan *p, object *entry, void **data, ptrdiff_t count, const ndops_options *options) {
    tape_deck *deck = p->deck();
    if (__atomic_exchange_n(&deck->recording, 1, __ATOMIC_ACQUIRE)) return execute(p, data, options);
    kernel_tape *t = &deck->tape;
    deck->options = *options, t->operands = count, t->settings = NULL;
    memcpy(t->addresses, data, count * sizeof *data);
    int32_t status = execute(p, data, &deck->options);
    if (!status) {
        object *copy = t->settings ? PyBytes_FromStringAndSize(t, (char *)(t->steps + t->length) - (char *)t) : retained(NONE);
        if (!copy || PySequence_SetItem(entry, ENTRY_TAPE, copy)) PyErr_Clear();
        Py_DecRef(copy);
    }
    __atomic_store_n(&deck->recording, 0, __ATOMIC_RELEASE);
    return status;
}

/* `entry` is NULL if no tape may be used. */
static bool run(const plan *p, object *entry, void **data, ptrdiff_t count) {
    object *kept = entry ? PySequence_GetItem(entry, ENTRY_TAPE) : retained(NONE), *packed = NULL;
    const kernel_tape *t = type_of(kept) == PyBytes_Type ? (const kernel_tape *)PyBytes_AsString(kept) : NULL;
    bool current = t && !memcmp(t->settings, t->seen, sizeof t->seen);
    int32_t status = NDOPS_OK;
    if (!current || t->heeds_threads || !play(p, t, data)) {
        if (!(packed = PyObject_GetAttr(local, options_name))) return Py_DecRef(kept), false;
        const ndops_options *options = (const ndops_options *)PyBytes_AsString(packed);
        if (kept != NONE && (!current || (t->heeds_threads && t->threads != options->threads)))
            status = record(p, entry, data, count, options);
        else if (!current || !t->heeds_threads || !play(p, t, data))
            status = execute(p, data, options);
        Py_DecRef(packed);
    }
    Py_DecRef(kept);
    if (status) Py_DecRef(PyObject_CallFunction(fail, "i", status));
    return !status;
}

object *tuple_of(object *const *items, ptrdiff_t count) {
    object *tuple = PyTuple_New(count);
    for (ptrdiff_t i = 0; i < count; i++) {
        if (tuple && items[i]) PyTuple_SetItem(tuple, i, items[i]);
        else Py_DecRef(tuple), Py_DecRef(items[i]), tuple = NULL;
    }
    return tuple;
}

/* Calls the executor. The last operands are the results, which are allocated where they are None. */
static object *follow(object *packed, object *entry, object *const *operands, ptrdiff_t count) {
    const plan *p = (const plan *)PyBytes_AsString(packed);
    const int64_t *words = p->words;
    ptrdiff_t inputs = count - p->n_results, made = 0;
    void *data[count];
    number numbers[count];
    object *results[p->n_results], *const *outs = operands + inputs;
    for (ptrdiff_t i = 0; i < inputs; i++) data[i] = data_of(operands[i], *words++, &numbers[i]);
    for (; made < p->n_results; made++, words += 2 + 2 * words[1]) {
        results[made] = outs[made] != NONE ? retained(outs[made])
                                           : new_array(ndarray, retained((object *)words[0]), words[1], words + 2, words + 2 + words[1], NULL, 0, NULL);
        if (!results[made]) break;
        data[inputs + made] = ((array *)body_of(results[made]))->data;
    }
    for (ptrdiff_t i = 0; entry && i < count; i++)
        if (i == TAPE_OPERANDS || !cannot_fault(operands[i])) entry = NULL;
    if (made < p->n_results || !run(p, entry, data, count)) {
        while (made > 0) Py_DecRef(results[--made]);
        return NULL;
    }
    for (ptrdiff_t i = 0; i < made; i++)
        if (outs[i] == NONE) results[i] = scalar_if_rank_0(results[i]);
    return made == 1 ? results[0] : tuple_of(results, made);
}

/* The built-in functions */

/* A planned function. `self` holds the number of its settings, and what to call if there is no plan. */
static object *planned(object *self, object *const *arguments, ptrdiff_t count) {
    ptrdiff_t settings = PyLong_AsSsize_t(PyTuple_GetItem(self, 0));
    object *name = key_of(self, arguments, settings < count ? settings : count, count);
    if (!name) return NULL;
    object *entry = PyObject_GetItem(plans, name); /* owned: another thread may empty the cache during the call */
    if (entry) {
        Py_DecRef(name);
        object *result = follow(PyList_GetItem(entry, ENTRY_PLAN), entry, arguments + settings, count - settings);
        Py_DecRef(entry);
        return result;
    }
    PyErr_Clear();
    for (ptrdiff_t i = 0; i < count; i++) Py_IncRef(arguments[i]);
    return PyObject_CallFunction(PyTuple_GetItem(self, 1), "NN", name, tuple_of(arguments, count));
}

/* follow(packed plan, *operands) */
static object *follow_once(object *self, object *const *arguments, ptrdiff_t count) {
    (void)self;
    return follow(arguments[0], NULL, arguments + 1, count - 1);
}

static object *make_planned(object *, object *const *, ptrdiff_t);

static const builtin definitions[] = {
    {"planned", planned, METH_FASTCALL, NULL},
    {"follow", follow_once, METH_FASTCALL, NULL},
    {"make_planned", make_planned, METH_FASTCALL, NULL},
};

/* make_planned(the `self` of planned) */
static object *make_planned(object *self, object *const *arguments, ptrdiff_t count) {
    (void)self, (void)count;
    return PyCFunction_NewEx(&definitions[0], arguments[0], NULL);
}

/* Returns follow and make_planned. `given` is a tuple, in the order in which it is read here. */
object *ndops_internal_python_builtins(object *given) {
    if (!find_python()) return NULL;
    Py_IncRef(given);
    header_bytes = PyLong_AsSsize_t(PyTuple_GetItem(given, 0));
    void **numpy = PyCapsule_GetPointer(PyTuple_GetItem(given, 1), NULL);
    if (!numpy) return NULL;
    new_array = numpy[NUMPY_NEW_FROM_DESCR], scalar_if_rank_0 = numpy[NUMPY_RETURN], set_base = numpy[NUMPY_SET_BASE];
    object **wanted[] = {&ndarray, &plans, &fail, &local, &options_name};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) *wanted[i] = PyTuple_GetItem(given, 2 + i);
    object *functions[] = {PyCFunction_NewEx(&definitions[1], NULL, NULL), PyCFunction_NewEx(&definitions[2], NULL, NULL)};
    return tuple_of(functions, 2);
}
