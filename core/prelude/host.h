// The device helpers, compiled for the CPU.
#pragma once
#include <cmath>

namespace ks::prelude {
// CUDA overloads these for float in the global namespace; the C library does not.
using std::asinh, std::atan2, std::copysign, std::cos, std::cosh, std::exp, std::fabs, std::floor, std::fma, std::fmax,
    std::fmin, std::fmod, std::hypot, std::isfinite, std::isinf, std::isnan, std::log, std::log1p, std::pow, std::sin,
    std::sinh, std::sqrt, std::tan, std::tanh;

#define __device__ // NOLINT(bugprone-reserved-identifier)
#include "core/prelude/scalar.cuh"

#include "core/prelude/complex.cuh"
#undef __device__
} // namespace ks::prelude
