/* A host that loads ndops, and then Python. Its arguments are the two libraries, and then Python's own. */
#include <dlfcn.h>
#include <ndops.h>

int main(int count, char **arguments) {
    void *ndops = dlopen(arguments[1], RTLD_NOW);
    void *python = dlopen(arguments[2], RTLD_NOW | RTLD_GLOBAL);
    if (!ndops || !python) return 2;
    int32_t (*set)(int32_t, int64_t) = (int32_t(*)(int32_t, int64_t))dlsym(ndops, "ndops_set_setting");
    int (*run)(int, char **) = (int (*)(int, char **))dlsym(python, "Py_BytesMain");
    return set(NDOPS_SETTING_TAD_THRESHOLD, 7) == NDOPS_OK ? run(count - 3, arguments + 3) : 3;
}
