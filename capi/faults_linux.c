/* Keeps the fault guard in place: Go's handler for SIGSEGV and SIGBUS, which turns a fault in ndops into a status.
 *
 * A handler that was there before the load, such as Python's faulthandler, removes Go's when it is switched
 * off. So a call puts Go's back. Go passes the host's own faults to the handler that it first replaced, which
 * may be long gone by then. That one is therefore pass_on, which knows what the host has now.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "shim.h"

static struct guard {
    int signal;
    struct sigaction go, host;
} guards[] = {{.signal = SIGSEGV}, {.signal = SIGBUS}};

#define EACH_GUARD(g) for (struct guard *g = guards; g < guards + sizeof guards / sizeof *guards; g++)

static bool is_handler(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void pass_on(int signal, siginfo_t *info, void *context) {
    const struct sigaction *host = &guards[signal == SIGBUS].host;
    if (is_handler(host)) {
        host->sa_sigaction(signal, info, context); /* a handler of one argument ignores the others */
        return;
    }
    /* A fault happens again on the return, and then ends the process. A signal that was sent does not. */
    bool sent = info->si_code <= 0;
    if (sent && host->sa_handler == SIG_IGN) return;
    sigaction(signal, host, NULL);
    if (sent) raise(signal);
}

/* This copy of Go is dead in a forked child, and the next copy should find the host's own action. */
static void step_aside(void) {
    EACH_GUARD(g) {
        struct sigaction now;
        if (sigaction(g->signal, NULL, &now) == 0 && now.sa_handler == g->go.sa_handler) sigaction(g->signal, &g->host, NULL);
    }
}

__attribute__((constructor(101))) static void before_go_starts(void) {
    struct sigaction relay = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    EACH_GUARD(g) sigaction(g->signal, &relay, &g->host);
}

/* Go's constructor, which has installed its handler, is linked before this one. */
__attribute__((constructor)) static void after_go_starts(void) {
    EACH_GUARD(g) sigaction(g->signal, NULL, &g->go);
    pthread_atfork(NULL, NULL, step_aside);
}

static bool clock_has_ticked(void) {
    static _Atomic long last;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    long tick = now.tv_sec * 1000000000 + now.tv_nsec;
    if (tick == last) return false;
    last = tick;
    return true;
}

/* Returns whether Go's handler had been removed. */
static bool put_back(struct guard *g) {
    struct sigaction now;
    if (sigaction(g->signal, NULL, &now) != 0) return false;
    /* A new handler stays. It may pass faults to Go's, and then the two would pass them in a circle. */
    if (is_handler(&now) && now.sa_handler != g->host.sa_handler) return false;
    g->host = now;
    return sigaction(g->signal, &g->go, NULL) == 0;
}

/* Asking the kernel takes a good part of a small call, so one call in every few milliseconds does. While the
 * host has a handler that it may switch off, each call asks about one signal, since the two go together. */
void shim_keep_fault_guard(void) {
    struct guard *watched = &guards[!is_handler(&guards[0].host)];
    if (clock_has_ticked() || (is_handler(&watched->host) && put_back(watched))) {
        EACH_GUARD(g) put_back(g);
    }
}
