// The functions of libdevice that the C library lacks.
#pragma once

namespace ks::sim {
[[nodiscard]] double sinPi(double x);
[[nodiscard]] double cosPi(double x);
[[nodiscard]] double inverseErf(double x);
[[nodiscard]] double inverseErfc(double x);
/// exp(x * x) * erfc(x)
[[nodiscard]] double scaledErfc(double x);
[[nodiscard]] double normalCdf(double x);
} // namespace ks::sim
