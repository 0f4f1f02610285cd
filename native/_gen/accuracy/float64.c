#include <float.h>

_Static_assert(LDBL_MANT_DIG >= 64, "the references need a long double that is wider than a double");

typedef double element;
typedef long double real;
#define LARGEST DBL_MAX
#define SMALLEST_NORMAL DBL_MIN
#define EPSILON DBL_EPSILON
#define ERRORS errors64
#include "compare.h"
