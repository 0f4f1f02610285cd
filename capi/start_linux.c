/* Puts back two things that the Go runtime changes as it starts: the action on SIGPIPE, and the limit on open files. */
#include <signal.h>
#include <stddef.h>
#include <sys/resource.h>

#include "shim.h"

static struct sigaction host_sigpipe;
static struct rlimit host_file_limit;

__attribute__((constructor(101))) static void before_go_starts(void) {
    sigaction(SIGPIPE, NULL, &host_sigpipe);
    getrlimit(RLIMIT_NOFILE, &host_file_limit);
}

/* Go's constructor, which has taken over SIGPIPE, is linked before this one. */
__attribute__((constructor)) static void after_go_starts(void) {
    host_sigpipe.sa_flags |= SA_ONSTACK;
    sigaction(SIGPIPE, &host_sigpipe, NULL);
}

/* Go raises the soft limit to just under the hard one, on its own thread. Any other value is the host's. */
void shim_restore_file_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur == host_file_limit.rlim_max - 1) {
        limit.rlim_cur = host_file_limit.rlim_cur;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}
