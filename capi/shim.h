/* What shim.c and the files of each system offer to the entry points and to Go. Nothing named shim_* is exported. */
#ifndef SHIM_H
#define SHIM_H

#include <setjmp.h>
#include <stdbool.h>

#include "ndops.h"

typedef struct {
    uint64_t control, flags;
} shim_float_mode;

/* One call in progress, on its caller's stack. */
typedef struct shim_frame {
    struct shim_frame *outer; /* a poll function may call ndops */
    const ndops_options *options;
    shim_float_mode host_mode;
    jmp_buf escape; /* the way out for a child that was forked inside the poll function */
} shim_frame;

#ifdef _WIN32 /* which has no fork */
#define shim_in_forked_child(action) (void)(action)
#define SHIM_ESCAPED(frame) 0
#define SHIM_ESCAPE(frame) (void)(frame)
#else
#define shim_in_forked_child(action) pthread_atfork(NULL, NULL, action)
#define SHIM_ESCAPED(frame) _setjmp((frame)->escape)
#define SHIM_ESCAPE(frame) _longjmp((frame)->escape, 1)
#endif

int32_t shim_enter(shim_frame *frame, const ndops_options *options);
int32_t shim_leave(shim_frame *frame, int32_t status);
int32_t shim_leave_forked(shim_frame *frame);

bool shim_forked(void);
shim_float_mode shim_use_default_mode(void); /* returns the host's */
void shim_restore_mode(shim_float_mode host);
void shim_call_assembly(uintptr_t entry, void *argument);

void shim_set_error(const char *message, size_t length);
int32_t shim_poll(void);
void shim_restore_file_limit(void);
void shim_keep_fault_guard(void);
void *shim_find_symbol(const char *name); /* anywhere in the process, or NULL */

/* For the Python package alone, which ships with its own library. These may change in any release. */
int32_t ndops_internal_python_poll(void *hook);
int32_t ndops_internal_fused_again(const ndops_program *program, void **arrays, const int64_t *const *input_infos,
                                   const int64_t *const *output_infos, uint64_t *ticket, const ndops_options *options);
const void *ndops_internal_settings(void);
int32_t ndops_internal_census(int64_t *totals);
int32_t ndops_internal_inherit(const void *settings);
int32_t ndops_internal_take_warnings(char *lines, int64_t capacity);

#endif
