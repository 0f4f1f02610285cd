//go:build !linux

/* Only on Linux can a constructor of ours run before Go's, and see what the host had. Elsewhere Go's changes stay. */
#include "shim.h"

void shim_restore_file_limit(void) {}

void shim_keep_fault_guard(void) {}
