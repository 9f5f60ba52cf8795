// A thread's floating-point traps, rounding mode and precision. A JIT computes under those of the thread that calls
// it, so a context whose thread had changed them has FLOAT_CONTROL_SETTING among its process's settings.
#pragma once

#include <stdint.h>
#include <xmmintrin.h>

// A number: the x87 control word in the high half, and MXCSR without its status bits in the low half.
#define FLOAT_CONTROL_SETTING "ThreadFloatControl"

enum {
    FLOAT_CONTROL_DEFAULT = 0x037f1f80,
    MXCSR_CONTROL_BITS = 0xffc0,
};

static inline uint32_t float_control_get(void)
{
    uint16_t x87;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (uint32_t)x87 << 16 | (_mm_getcsr() & MXCSR_CONTROL_BITS);
}

// Clears the status flags too, so that no earlier operation traps.
static inline void float_control_set(uint32_t control)
{
    uint16_t x87 = (uint16_t)(control >> 16);
    __asm__ volatile("fnclex; fldcw %0" : : "m"(x87));
    _mm_setcsr(control & MXCSR_CONTROL_BITS);
}
