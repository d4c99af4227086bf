#pragma once
#include <cmath>
#include <limits>

namespace ks::sim {
/// A float truncated to a 32- or 64-bit integer, with the GPU's answers for NaN and for values out of range.
template <class To, class From>
[[nodiscard]] To saturate(From value)
{
    using Limits = std::numeric_limits<To>;
    constexpr From beyond = From{2} * static_cast<From>(To{1} << (Limits::digits - 1));
    if (std::isnan(value))
        return sizeof(To) == 4 && sizeof(From) == 4 ? To{0} : Limits::is_signed ? Limits::min() : ~(Limits::max() >> 1);
    if (value >= beyond)
        return Limits::max();
    return value <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(value);
}
} // namespace ks::sim
