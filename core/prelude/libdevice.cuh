// SPDX-License-Identifier: MIT-0
// The few libdevice functions that have no name in CUDA C++ without a header. For the GPU only.

// section float_to_half_bits
__device__ inline short float_to_half_bits(float value)
{
    short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

// section half_bits_to_float
__device__ inline float half_bits_to_float(short bits)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}
