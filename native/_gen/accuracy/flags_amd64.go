package accuracy

/*
#include <xmmintrin.h>

static unsigned take_flags(void) {
    unsigned status = _mm_getcsr();
    _mm_setcsr(status & ~_MM_EXCEPT_MASK);
    return status & _MM_EXCEPT_MASK;
}
*/
import "C"

import "runtime"

// The sticky flags of MXCSR that tell of subnormals, whether or not this processor is slow over them.
const (
	subnormalOperand = C._MM_EXCEPT_DENORM
	underflow        = C._MM_EXCEPT_UNDERFLOW
)

// flagsOf gives the floating-point flags that f raises.
func flagsOf(f func()) uint {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.take_flags()
	f()
	return uint(C.take_flags())
}
