#include "core/sim/ops/special_functions.h"

#include <cmath>
#include <limits>
#include <numbers>

namespace ks::sim {
namespace {
using Long = long double;
constexpr Long kPi = std::numbers::pi_v<Long>;
constexpr Long kErfSlope = 2 * std::numbers::inv_sqrtpi_v<Long>;
constexpr int kNewtonRounds = 8;
} // namespace

double sinPi(double x)
{
    const double turn = std::remainder(x, 2.0);
    const double folded = std::fabs(turn) > 0.5 ? std::copysign(1.0, turn) - turn : turn;
    return folded == 0 ? std::copysign(0.0, x) : static_cast<double>(std::sin(kPi * folded));
}

double cosPi(double x)
{
    return static_cast<double>(std::sin(kPi * (0.5L - std::fabs(std::remainder(x, 2.0)))));
}

double inverseErf(double x)
{
    if (!(std::fabs(x) <= 0.5))
        return std::copysign(inverseErfc(1 - std::fabs(x)), x);
    Long y = x / kErfSlope;
    for (int round = 0; round < kNewtonRounds && y != 0; ++round)
        y -= (std::erf(y) - x) / (kErfSlope * std::exp(-y * y));
    return static_cast<double>(y);
}

double inverseErfc(double x)
{
    if (!(x >= 0 && x <= 2))
        return std::numeric_limits<double>::quiet_NaN();
    if (x == 0)
        return std::numeric_limits<double>::infinity();
    if (x >= 0.5)
        return x <= 1.5 ? inverseErf(1 - x) : -inverseErfc(2 - x);
    // Newton's method on the logarithm, which is nearly a parabola in the tail.
    Long y = std::sqrt(-std::log(Long{x}));
    for (int round = 0; round < kNewtonRounds; ++round) {
        const Long tail = std::erfc(y);
        y += std::log(tail / x) * tail / (kErfSlope * std::exp(-y * y));
    }
    return static_cast<double>(y);
}

double scaledErfc(double x)
{
    const Long square = Long{x} * x;
    if (!(x > 25))
        return static_cast<double>(std::exp(square) * std::erfc(Long{x}));
    Long series = 1;
    for (int term = 10; term > 0; --term)
        series = 1 - (2 * term - 1) / (2 * square) * series;
    return static_cast<double>(series * kErfSlope / 2 / x);
}

double normalCdf(double x)
{
    return static_cast<double>(std::erfc(-x / std::numbers::sqrt2_v<Long>) / 2);
}
} // namespace ks::sim
