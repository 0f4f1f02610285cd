#include "entry.h"

NDOPS_ENTRY(get_environment, goGetEnvironment, (ndops_environment *environment), (environment))
NDOPS_ENTRY(ndops_get_gpu, goGetGPU, (int32_t index, ndops_gpu *gpu), (index, gpu))
NDOPS_ENTRY(ndops_memory_bandwidth, goMemoryBandwidth, (int64_t *rate), (rate))

NDOPS_ENTRY(ndops_get_setting, goGetSetting, (int32_t setting, int64_t *value), (setting, value))
NDOPS_ENTRY(ndops_set_setting, goSetSetting, (int32_t setting, int64_t value), (setting, value))
NDOPS_ENTRY(ndops_is_debug_and_verbose, goIsDebugAndVerbose, (int32_t *both), (both))

NDOPS_ENTRY(ndops_set_group_limit, goSetGroupLimit, (int32_t group, int64_t bytes), (group, bytes))
NDOPS_ENTRY(ndops_get_group_limit, goGetGroupLimit, (int32_t group, int64_t *bytes), (group, bytes))
NDOPS_ENTRY(ndops_group_counter, goGroupCounter, (int32_t group, int64_t *bytes), (group, bytes))
NDOPS_ENTRY(ndops_set_device_limit, goSetDeviceLimit, (int32_t device, int64_t bytes), (device, bytes))
NDOPS_ENTRY(ndops_get_device_limit, goGetDeviceLimit, (int32_t device, int64_t *bytes), (device, bytes))
NDOPS_ENTRY(ndops_device_counter, goDeviceCounter, (int32_t device, int64_t *bytes), (device, bytes))
NDOPS_ENTRY(ndops_alloc, goAlloc, (int64_t bytes, const char *site, void **buffer), (bytes, site, buffer))
NDOPS_ENTRY(ndops_free, goFree, (void *buffer), (buffer))

NDOPS_ENTRY(ndops_get_leaks, goGetLeaks, (ndops_leak *leaks, int64_t capacity, int64_t *count), (leaks, capacity, count))
NDOPS_ENTRY(ndops_get_profile, goGetProfile, (ndops_op_profile *ops, int64_t capacity, int64_t *count), (ops, capacity, count))
NDOPS_ENTRY(ndops_reset_profile, goResetProfile, (void), ())

NDOPS_ENTRY(ndops_internal_inherit, goInherit, (const void *settings), (settings))
NDOPS_ENTRY(ndops_internal_take_warnings, goTakeWarnings, (char *lines, int64_t capacity), (lines, capacity))
NDOPS_ENTRY(ndops_internal_census, goCensus, (int64_t *totals), (totals))
