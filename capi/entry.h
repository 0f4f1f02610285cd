/* Defines C entry points around Go functions. A family's C file includes this, and has one macro
 * call for each function of its header:
 *
 *     NDOPS_EXECUTOR(exec_foo, goFoo,
 *         (const void *x, const int64_t *x_info, const ndops_options *options), (x, x_info, options))
 *
 * and its Go file has:
 *
 *     //export goFoo
 *     func goFoo(x unsafe.Pointer, xInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
 *         defer rescue(guard(), &code)
 *         return statusOf(foo.Run(..., optionsOf(options)))
 *     }
 *
 * The entry refuses a forked child before it enters Go, and sets the default floating-point mode
 * for the length of the call. It follows no pointer, since only Go can recover from a wild one.
 */
#ifndef ENTRY_H
#define ENTRY_H

#include "_cgo_export.h"
#include "shim.h"

/* cgo declares Go functions without const. Any other mismatch is a bug. */
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#pragma GCC diagnostic error "-Wint-conversion"
#pragma GCC diagnostic error "-Wmissing-prototypes"
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wincompatible-pointer-types-discards-qualifiers"
#else
#pragma GCC diagnostic ignored "-Wdiscarded-qualifiers"
#endif

#define SHIM_DEFINE(name, go_function, parameters, arguments, options) \
    int32_t name parameters {                                          \
        shim_frame shim;                                               \
        int32_t refusal = shim_enter(&shim, options);                  \
        if (refusal != NDOPS_OK) return refusal;                       \
        if (SHIM_ESCAPED(&shim)) return shim_leave_forked(&shim);      \
        return shim_leave(&shim, go_function arguments);               \
    }

/* For a function whose last parameter is `const ndops_options *options`. */
#define NDOPS_EXECUTOR(name, go_function, parameters, arguments) \
    SHIM_DEFINE(name, go_function, parameters, arguments, options)

/* For a function without options. */
#define NDOPS_ENTRY(name, go_function, parameters, arguments) \
    SHIM_DEFINE(name, go_function, parameters, arguments, NULL)

#endif
