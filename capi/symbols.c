/* Finds Python's functions, which a C host does not have. */
#define _GNU_SOURCE /* for RTLD_DEFAULT */
#include "shim.h"

#ifdef _WIN32
#include <windows.h>

#include <psapi.h>

void *shim_find_symbol(const char *name) {
    HMODULE modules[1024];
    DWORD bytes;
    if (!K32EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &bytes)) return NULL;
    for (size_t i = 0; i < min(bytes, sizeof modules) / sizeof *modules; i++) {
        void *found = GetProcAddress(modules[i], name);
        if (found) return found;
    }
    return NULL;
}
#else
#include <dlfcn.h>

void *shim_find_symbol(const char *name) { return dlsym(RTLD_DEFAULT, name); }
#endif
