#include "entry.h"

NDOPS_ENTRY(ndops_set, goSet, (const char *name, const char *value), (name, value))
