/* The most elements that one call takes. */
#define BLOCK 2048

/* Write the error of each result in ULP of the exact value, and return 0 if the op has no reference.
 * A wrong NaN, or a zero of the wrong sign, has an infinite error.
 * With crosses_zero, errors for x in [−2, 0] count in ULP of ¼ at least. */
int errors32(const char *name, int crosses_zero, int n, const float *x, const float *y, const float *result, double *errors);
int errors64(const char *name, int crosses_zero, int n, const double *x, const double *y, const double *result, double *errors);
