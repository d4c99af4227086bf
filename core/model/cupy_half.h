#pragma once

namespace ks {
/// CuPy's float16 as CUDA C++. Its elementwise kernels have it without asking, and raw ones from <cupy/carray.cuh>.
inline constexpr const char* kCupyHalf = R"(#include <cuda_fp16.h>
// As in CuPy, arithmetic on float16 is done in float.
struct float16 {
    __half bits;
    float16() = default;
    template <class T> __device__ float16(T value) : bits(value) {}
    __device__ operator float() const { return __half2float(bits); }
    template <class T> __device__ float16& operator+=(T value) { return *this = *this + value; }
    template <class T> __device__ float16& operator-=(T value) { return *this = *this - value; }
    template <class T> __device__ float16& operator*=(T value) { return *this = *this * value; }
    template <class T> __device__ float16& operator/=(T value) { return *this = *this / value; }
};
__device__ inline float16 min(float16 a, float16 b) { return fminf(a, b); }
__device__ inline float16 max(float16 a, float16 b) { return fmaxf(a, b); }
__device__ inline bool isnan(float16 a) { return __hisnan(a.bits); }
__device__ inline bool isinf(float16 a) { return __hisinf(a.bits) != 0; }
__device__ inline bool isfinite(float16 a) { return !isnan(a) && !isinf(a); })";
} // namespace ks
