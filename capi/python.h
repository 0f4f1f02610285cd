/* What python.c and python_fuse.c know of Python and NumPy.
 *
 * They use only Python's stable ABI, the heads of NumPy's structs and three entries of its C API, so one
 * library serves every version. Python's symbols are looked up at the import, since a C host has none of
 * them, or may load Python after this library. There is no Go state here, so a forked child can keep using this copy.
 */
#ifndef NDOPS_PYTHON_H
#define NDOPS_PYTHON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

typedef struct object object;

/* Each of these becomes a pointer of the same name. */
#define PYTHON_OBJECTS(X) X(_Py_NoneStruct) X(PyLong_Type) X(PyTuple_Type) X(PyBytes_Type) X(PyExc_Exception)
#define PYTHON_FUNCTIONS(X)                                          \
    X(object *, PyObject_GetItem, object *, object *)                \
    X(object *, PyDict_GetItem, object *, object *)                  \
    X(object *, PyObject_GetAttr, object *, object *)                \
    X(object *, PyObject_CallFunction, object *, const char *, ...)  \
    X(object *, PyObject_CallFunctionObjArgs, object *, ...)         \
    X(object *, PyObject_CallObject, object *, object *)             \
    X(int, PyObject_RichCompareBool, object *, object *, int)        \
    X(object *, PyCFunction_NewEx, const void *, object *, object *) \
    X(object *, PySequence_GetItem, object *, ptrdiff_t)             \
    X(int, PySequence_SetItem, object *, ptrdiff_t, object *)        \
    X(object *, PyList_GetItem, object *, ptrdiff_t)                 \
    X(object *, PyTuple_New, ptrdiff_t)                              \
    X(object *, PyTuple_GetItem, object *, ptrdiff_t)                \
    X(int, PyTuple_SetItem, object *, ptrdiff_t, object *)           \
    X(ptrdiff_t, PyTuple_Size, object *)                             \
    X(object *, PyBytes_FromStringAndSize, const void *, ptrdiff_t)  \
    X(char *, PyBytes_AsString, object *)                            \
    X(ptrdiff_t, PyBytes_Size, object *)                             \
    X(ptrdiff_t, PyLong_AsSsize_t, object *)                         \
    X(long, PyLong_AsLongAndOverflow, object *, int *)               \
    X(double, PyFloat_AsDouble, object *)                            \
    X(void *, PyCapsule_GetPointer, object *, const char *)          \
    X(void, Py_IncRef, object *)                                     \
    X(void, Py_DecRef, object *)                                     \
    X(void, PyErr_Clear, void)                                       \
    X(int, PyErr_ExceptionMatches, object *)                         \
    X(int, PyErr_CheckSignals, void)                                 \
    X(object *, PyErr_NoMemory, void)                                \
    X(void *, PyEval_SaveThread, void)                               \
    X(void, PyEval_RestoreThread, void *)

#define DECLARE_OBJECT(name) extern object *name;
#define DECLARE_FUNCTION(result, name, ...) extern result (*name)(__VA_ARGS__);
PYTHON_OBJECTS(DECLARE_OBJECT)
PYTHON_FUNCTIONS(DECLARE_FUNCTION)

#define NONE _Py_NoneStruct
enum { OWNS_DATA = 0x4, ALIGNED = 0x100, WRITEABLE = 0x400, METH_FASTCALL = 0x80 };

/* What ndops_internal_python_builtins is given. */
extern ptrdiff_t header_bytes;
extern object *ndarray, *fail, *local, *options_name;
extern object *(*new_array)(object *, object *, int, const int64_t *, const int64_t *, void *, int, object *);
extern object *(*scalar_if_rank_0)(object *);
extern int (*set_base)(object *, object *);

/* What follows the object's header in NumPy's PyArrayObject_fields. In a NumPy scalar, its value does. */
typedef struct {
    void *data;
    int rank;
    const int64_t *shape, *strides;
    object *base, *dtype;
    int flags;
} array;

/* The same for NumPy 2's PyArray_Descr. */
typedef struct {
    object *scalar_type;
    char kind, code, byte_order, unused;
    int number;
    uint64_t flags;
    int64_t size;
} descriptor;

static inline void *body_of(object *o) { return (char *)o + header_bytes; }
static inline object *type_of(object *o) { return ((object **)body_of(o))[-1]; }
static inline object *retained(object *o) { return Py_IncRef(o), o; }

/* A tuple that takes over the references, or NULL if one of them is. */
object *tuple_of(object *const *items, ptrdiff_t count);

typedef struct {
    const char *name;
    object *(*function)(object *, object *const *, ptrdiff_t);
    int flags;
    const char *doc;
} builtin;

#pragma GCC visibility pop
#endif
