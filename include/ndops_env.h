/* The machine, the settings, the memory ledger and the profile. Include ndops.h, not this file.
 *
 * Everything here holds for the whole process, and may be called from any thread while ops run.
 * Sizes are in bytes. Strings are UTF-8, end in a zero, and are cut short if they do not fit.
 * Before passing a struct, set its `size` to its sizeof; for an array, in the first element.
 */

/* The machine. Memory and cores are those of the container, if there is one. */

typedef struct ndops_environment {
    uint32_t size;
    int32_t is_cpu; /* 1: ops run on the CPU */
    int64_t ram, free_ram;
    int32_t num_cores; /* logical CPUs, within the affinity mask and the quota */
    int32_t num_gpus;
    int32_t omp_threads; /* the most workers of an op */
    int32_t blas_threads, blas_major, blas_minor, blas_patch;
    char blas_vendor[16]; /* "native", "gonum", "openblas" or "mkl" */
    char isa[16];         /* the kernel table in use */
    char os[32];
    char cpu_model[68];
} ndops_environment;

typedef struct ndops_gpu {
    uint32_t size;
    int32_t major, minor; /* the CUDA compute capability */
    char name[100];
    int64_t total_memory, free_memory;
} ndops_gpu;

/* The first call loads NVIDIA's NVML if it is installed. Without a driver there are 0 GPUs. */
int32_t get_environment(ndops_environment *environment);

/* `index` is below num_gpus. */
int32_t ndops_get_gpu(int32_t index, ndops_gpu *gpu);

/* The bytes a second, read plus written, of a large copy on all workers. The first call measures it,
 * in 128 MiB of scratch space. While there is no room for that, it is 0. */
int32_t ndops_memory_bandwidth(int64_t *bytes_per_second);

/* Settings. Each starts from a variable that is read at the first call into the library:
 * NDOPS_SETTING_MAX_THREADS from NDOPS_MAX_THREADS, and so on. */

enum {
    NDOPS_SETTING_MAX_THREADS = 0,           /* 1 to 1024: all calls share one helper fewer than this */
    NDOPS_SETTING_MAX_MASTER_THREADS = 1,    /* 1 to 1024: the workers of one call, the caller included */
    NDOPS_SETTING_ELEMENTWISE_THRESHOLD = 2, /* 1 or more: the least elements that are worth a worker */
    NDOPS_SETTING_TAD_THRESHOLD = 3,         /* 1 or more: the least TADs that are worth a worker */
    NDOPS_SETTING_VERBOSE = 4,               /* 0 or 1: write a line for each op to descriptor 2 */
    NDOPS_SETTING_DEBUG = 5,                 /* 0 or 1: poison scratch space, and check its guard words */
    NDOPS_SETTING_PROFILING = 6,             /* 0 or 1: record ops for ndops_get_profile */
    NDOPS_SETTING_DETECT_LEAKS = 7,          /* 0 or 1: record buffers for ndops_get_leaks, and for exit */
    NDOPS_SETTING_HELPERS_ALLOWED = 8,       /* 0 or 1: let the BLAS setting choose outside code */
    NDOPS_SETTING_ISA = 9,                   /* an NDOPS_ISA_* that this processor can run */
    NDOPS_SETTING_BLAS = 10,                 /* an NDOPS_BLAS_*; NDOPS_UNAVAILABLE if it is absent */
    NDOPS_SETTING_MAX_PRIMARY_MEMORY = 11,   /* a limit on host memory */
    NDOPS_SETTING_MAX_SPECIAL_MEMORY = 12,   /* a limit on accelerator memory, of which ndops uses none */
    NDOPS_SETTING_MAX_DEVICE_MEMORY = 13,    /* a limit on each device, the CPU included */
    NDOPS_SETTING_FLUSH_SUBNORMALS = 17,     /* 0 or 1: arithmetic takes subnormal floats for zero */
    NDOPS_SETTING_COMPILE = 18               /* 0 or 1: write machine code at run time, so that several steps become one loop */
};

enum { NDOPS_ISA_PORTABLE = 0, NDOPS_ISA_AVX2 = 1, NDOPS_ISA_AVX512 = 2, NDOPS_ISA_NEON = 3 };
enum { NDOPS_BLAS_NATIVE = 0, NDOPS_BLAS_GONUM = 1, NDOPS_BLAS_OPENBLAS = 2, NDOPS_BLAS_MKL = 3, NDOPS_BLAS_AUTO = 4 };

int32_t ndops_get_setting(int32_t setting, int64_t *value);

/* A bad value is refused, and the old one stays. */
int32_t ndops_set_setting(int32_t setting, int64_t value);

/* Stores 1 if both debug and verbose are on, and otherwise 0. */
int32_t ndops_is_debug_and_verbose(int32_t *both);

/* The ledger counts scratch space and the buffers of ndops_alloc, which are all on the CPU and in the
 * host group. A call that would pass a limit gives NDOPS_OUT_OF_MEMORY. 0 or less means no limit. */

enum { NDOPS_GROUP_HOST = 0, NDOPS_GROUP_DEVICE = 10 };
enum { NDOPS_DEVICE_CPU = 0 };

int32_t ndops_set_group_limit(int32_t group, int64_t bytes);
int32_t ndops_get_group_limit(int32_t group, int64_t *bytes);
int32_t ndops_group_counter(int32_t group, int64_t *bytes);
int32_t ndops_set_device_limit(int32_t device, int64_t bytes);
int32_t ndops_get_device_limit(int32_t device, int64_t *bytes);
int32_t ndops_device_counter(int32_t device, int64_t *bytes);

#define NDOPS_QUOTE_(text) #text
#define NDOPS_SITE_(line) __FILE__ ":" NDOPS_QUOTE_(line)
#define NDOPS_HERE NDOPS_SITE_(__LINE__)

/* Stores the address of uninitialised, 64-byte aligned memory, which the caller gives back with
 * ndops_free. 0 bytes gives NULL. `site` names the caller in leak reports: NDOPS_HERE, or NULL. */
int32_t ndops_alloc(int64_t bytes, const char *site, void **buffer);

/* Does nothing with NULL. An address that is not a live buffer gives NDOPS_BAD_VALUE. */
int32_t ndops_free(void *buffer);

/* Lists. These store the full length in *count, and fill at most `capacity` elements.
 * With a capacity of 0 the array may be NULL. */

typedef struct ndops_leak {
    uint32_t size;
    char site[1020];
    uint64_t address;
    int64_t bytes;
} ndops_leak;

/* The live buffers that were allocated while detect_leaks was on, oldest first. */
int32_t ndops_get_leaks(ndops_leak *leaks, int64_t capacity, int64_t *count);

typedef struct ndops_op_profile {
    uint32_t size;
    char op[60];
    int64_t calls, nanoseconds;
    int64_t bytes; /* read and written */
} ndops_op_profile;

/* The sums of each op's successful calls while profiling was on, the most time first. */
int32_t ndops_get_profile(ndops_op_profile *ops, int64_t capacity, int64_t *count);
int32_t ndops_reset_profile(void);
