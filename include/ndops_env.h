/* Settings. Include ndops.h, not this file. */

/* Settings hold for the whole process, and may be changed while calls run. A setting is named as in
 * Python ("max_threads"), and its value is text ("4", "true", "avx2") in any letter case.
 * A bad name or value gives NDOPS_BAD_VALUE, and the old value stays. */
int32_t ndops_set(const char *name, const char *value);
