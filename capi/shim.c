/* With the files that are named after a system, what makes a Go runtime a good guest in a C process. docs/host.md gives the reasons. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "_cgo_export.h"
#include "shim.h"

/* The floating-point mode, and the calling convention of Go's assembly */

#if defined(__x86_64__)
#include <xmmintrin.h>

enum { MXCSR_DEFAULT = 0x1f80, MXCSR_FLAGS = 0x3f };

/* Writing MXCSR stalls the pipeline, so both directions write only if they must. */
shim_float_mode shim_use_default_mode(void) {
    shim_float_mode host = {_mm_getcsr(), 0};
    if ((host.control & ~MXCSR_FLAGS) != MXCSR_DEFAULT) _mm_setcsr(MXCSR_DEFAULT);
    return host;
}

void shim_restore_mode(shim_float_mode host) {
    if (_mm_getcsr() != host.control) _mm_setcsr(host.control);
}

/* The argument goes on the stack, below what the compiler may keep there. Only the frame pointer is preserved. */
void shim_call_assembly(uintptr_t entry, void *argument) {
    __asm__ volatile("lea -128(%%rsp), %%rsp\n push %1\n call *%0\n lea 136(%%rsp), %%rsp"
                     : "+a"(entry), "+c"(argument)
                     :
                     : "rbx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0", "xmm1", "xmm2",
                       "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",
                       "xmm15", "cc", "memory");
}
#elif defined(__aarch64__)
shim_float_mode shim_use_default_mode(void) {
    shim_float_mode host;
    __asm__ volatile("mrs %0, fpcr\n mrs %1, fpsr" : "=r"(host.control), "=r"(host.flags));
    if (host.control != 0) __asm__ volatile("msr fpcr, xzr");
    return host;
}

void shim_restore_mode(shim_float_mode host) {
    if (host.control != 0) __asm__ volatile("msr fpcr, %0" : : "r"(host.control));
    __asm__ volatile("msr fpsr, %0" : : "r"(host.flags));
}

/* native/tape finds no entries here, so no tape has a step. */
void shim_call_assembly(uintptr_t entry, void *argument) { (void)entry, (void)argument, abort(); }
#else
#error "the shared library supports x86-64 and arm64"
#endif

/* The per-thread message
 *
 * It is on the heap because Go's thread-local storage puts all of ours in the loader's small static
 * reserve, which every private copy in a line of forked children draws on.
 */

static pthread_key_t message_key;

void shim_set_error(const char *message, size_t length) {
    free(pthread_getspecific(message_key));
    char *copy = calloc(length + 1, 1);
    pthread_setspecific(message_key, copy ? memcpy(copy, message, length) : NULL);
}

const char *ndops_last_error(void) {
    const char *message = pthread_getspecific(message_key);
    return message ? message : "";
}

const char *ndops_version(void) { return NDOPS_VERSION; }

static int32_t refuse(int32_t status, const char *message) {
    shim_set_error(message, strlen(message));
    return status;
}

/* Loading */

static _Atomic enum { LOADED, CONFIGURED, FORKED } state;

static _Atomic int64_t *settings; /* Go's own array, which can be read without entering Go */

/* A forked child passes this from the dead copy of the library to ndops_internal_inherit of the new one. */
const void *ndops_internal_settings(void) { return settings; }

static void note_fork(void) { state = FORKED; }

bool shim_forked(void) { return state == FORKED; }

__attribute__((constructor)) static void at_load(void) {
    pthread_key_create(&message_key, free);
    shim_in_forked_child(note_fork);
}

static void report_leaks(void) {
    if (state == CONFIGURED && settings[NDOPS_SETTING_DETECT_LEAKS]) goReportLeaks();
}

/* At the first call and not at the load, so that it cannot race with a setenv at the top of main. */
static void configure(void) {
    settings = (_Atomic int64_t *)goConfigure();
    atexit(report_leaks);
    state = CONFIGURED;
}

/* Entering and leaving */

static _Thread_local shim_frame *current __attribute__((tls_model("initial-exec")));

static int32_t refuse_forked(void) {
    return refuse(NDOPS_FORKED, "ndops was loaded before this process was forked, and its threads are gone: "
                                "call exec, or load a copy of the library's file");
}

int32_t shim_enter(shim_frame *frame, const ndops_options *options) {
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    if (state != CONFIGURED) {
        if (state == FORKED) return refuse_forked();
        pthread_once(&configured, configure);
    }
    shim_keep_fault_guard();
    frame->outer = current;
    frame->options = options;
    frame->host_mode = shim_use_default_mode();
    current = frame;
    return NDOPS_OK;
}

int32_t shim_leave(shim_frame *frame, int32_t status) {
    current = frame->outer;
    shim_restore_mode(frame->host_mode);
    return status;
}

int32_t shim_leave_forked(shim_frame *frame) { return shim_leave(frame, refuse_forked()); }

int32_t shim_poll(void) {
    shim_frame *frame = current;
    shim_restore_mode(frame->host_mode);
    int32_t cancel = frame->options->poll(frame->options->poll_context);
    frame->host_mode = shim_use_default_mode();
    /* The poll function forked, and this is the child. Go would wait for workers that are gone. */
    if (state == FORKED) SHIM_ESCAPE(frame);
    return cancel;
}

/* Python's poll function
 *
 * It is C because a ctypes callback would lose the exception. The package fills in the interpreter's
 * functions, so the library does not link against Python, and raises what was fetched.
 */

typedef struct {
    int (*gil_ensure)(void);
    void (*gil_release)(int);
    int (*check_signals)(void);
    void (*fetch_error)(void **, void **, void **);
    void *type, *value, *traceback;
} python_hook;

int32_t ndops_internal_python_poll(void *context) {
    python_hook *hook = context;
    int gil = hook->gil_ensure();
    int raised = hook->check_signals() != 0;
    if (raised) hook->fetch_error(&hook->type, &hook->value, &hook->traceback);
    hook->gil_release(gil);
    return raised;
}
