#include <float.h>

typedef float element;
typedef double real;
#define LARGEST FLT_MAX
#define SMALLEST_NORMAL FLT_MIN
#define EPSILON FLT_EPSILON
#define ERRORS errors32
#include "compare.h"
