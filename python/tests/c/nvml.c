/* A stand-in for NVIDIA's libnvidia-ml.so.1, with three GPUs: an ordinary one, one that this process
 * may not open, and one that will not tell its memory. -DINIT_STATUS=9 is a driver that is not loaded. */
#include <stdio.h>

#ifndef INIT_STATUS
#define INIT_STATUS 0
#endif

enum { SUCCESS = 0, UNINITIALIZED = 1, NO_PERMISSION = 4 };

typedef struct {
    unsigned long long total, free, used;
} memory_info;

typedef struct {
    const char *name;
    memory_info memory;
    int major, minor;
} device;

static device devices[] = {
    {"Stand-in A", {80ULL << 30, 70ULL << 30, 10ULL << 30}, 9, 0},
    {NULL, {0, 0, 0}, 0, 0},
    {"Stand-in C", {0, 0, 0}, 8, 6},
};
static int started;

int nvmlInit_v2(void) {
    started = INIT_STATUS == SUCCESS;
    return INIT_STATUS;
}

int nvmlDeviceGetCount_v2(unsigned *count) {
    *count = 3;
    return started ? SUCCESS : UNINITIALIZED;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, device **handle) {
    *handle = &devices[index];
    return devices[index].name ? SUCCESS : NO_PERMISSION;
}

int nvmlDeviceGetName(device *handle, char *name, unsigned length) {
    snprintf(name, length, "%s", handle->name);
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo(device *handle, memory_info *memory) {
    *memory = handle->memory;
    return memory->total ? SUCCESS : NO_PERMISSION;
}

int nvmlDeviceGetCudaComputeCapability(device *handle, int *major, int *minor) {
    *major = handle->major;
    *minor = handle->minor;
    return SUCCESS;
}
