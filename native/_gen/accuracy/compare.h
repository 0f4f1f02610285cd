/* The body of errors32 and errors64. */
#include <stdint.h>

#include "errors.h"
#include "references.h"

/* The power of two at or below a normal size. */
static double binade(real size) {
    union { double value; uint64_t bits; } power = {size};
    power.bits &= UINT64_C(0x7ff) << 52;
    return power.value > size ? power.value / 2 : power.value;
}

/* An infinity counts as the power of two after the largest element. */
static real bounded(real value) {
    real overflow = (real)binade(LARGEST) * 2;
    return value > overflow ? overflow : value < -overflow ? -overflow : value;
}

int ERRORS(const char *name, int crosses_zero, int n, const element *x, const element *y, const element *result, double *errors) {
    real exact[BLOCK], terms[BLOCK];
    if (!evaluate(name, n, x, y, exact, terms)) return 0;
    for (int i = 0; i < n; i++) {
        if (terms[i] > LARGEST) {
            errors[i] = 0; /* no bound holds for a sum once a term overflows */
        } else if (isnan(exact[i]) || isnan(result[i])) {
            errors[i] = isnan(exact[i]) && isnan(result[i]) ? 0 : INFINITY;
        } else if (exact[i] == 0 && result[i] == 0 && !crosses_zero) {
            errors[i] = !signbit(exact[i]) == !signbit(result[i]) ? 0 : INFINITY;
        } else {
            real size = fmax(fabs(exact[i]), terms[i]), least = crosses_zero && x[i] >= -2 && x[i] <= 0 ? 0.25 : SMALLEST_NORMAL;
            size = size < least ? least : size > LARGEST ? LARGEST : size;
            errors[i] = fabs(bounded(result[i]) - bounded(exact[i])) / binade(size) / EPSILON;
        }
    }
    return 1;
}
