// libdevice on the host. A float32 function is its float64 namesake, rounded: at least as accurate as the GPU's.
#include "core/model/half.h"
#include "core/prelude/host.h"
#include "core/sim/ops/host_call.h"
#include "core/sim/ops/saturate.h"
#include "core/sim/ops/special_functions.h"

#include <algorithm>
#include <cfenv>
#include <climits>
#include <numbers>

namespace ks::sim {
namespace {
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using I64 = std::int64_t;
__extension__ using Product128 = __int128;
__extension__ using UnsignedProduct128 = unsigned __int128;

U64 low32(I64 value)
{
    return static_cast<U32>(value);
}

U64 reverseBits(U64 value)
{
    U64 reversed = 0;
    for (int bit = 0; bit < 64; ++bit)
        reversed |= (value >> bit & 1) << (63 - bit);
    return reversed;
}

U64 permuteBytes(const HostValues& v)
{
    const U64 bytes = low32(v.n[1]) << 32 | low32(v.n[0]);
    U64 result = 0;
    for (int place = 0; place < 4; ++place)
        result |= (bytes >> 8 * (v.n[2] >> 4 * place & 7) & 0xFF) << 8 * place;
    return result;
}

/// Rounds once, in the current mode.
double integerToFloat(const HostValues& v, long double exact)
{
    return v.single ? static_cast<float>(exact) : static_cast<double>(exact);
}

double logGamma(double x)
{
    int sign = 0;
    return lgamma_r(x, &sign); // std::lgamma writes a global.
}

double bessel(double (*function)(int, double), const HostValues& v)
{
    return v.n[0] < 0 ? std::nan("") : function(static_cast<int>(v.n[0]), v.x[1]);
}

double nextAfter(const HostValues& v)
{
    return v.single ? std::nextafterf(static_cast<float>(v.x[0]), static_cast<float>(v.x[1]))
                    : std::nextafter(v.x[0], v.x[1]);
}

double fusedMultiplyAdd(const HostValues& v)
{
    return v.single ? std::fmaf(static_cast<float>(v.x[0]), static_cast<float>(v.x[1]), static_cast<float>(v.x[2]))
                    : std::fma(v.x[0], v.x[1], v.x[2]);
}

void splitExponent(HostValues& v)
{
    int exponent = 0;
    v.real[0] = std::frexp(v.x[0], &exponent);
    v.whole[1] = exponent;
}

void remainderAndQuotient(HostValues& v)
{
    int quotient = 0;
    v.real[0] = std::remquo(v.x[0], v.x[1], &quotient);
    v.whole[1] = quotient % 8;
}

/// Several functions may share an entry; their names are then separated by spaces.
struct HostEntry {
    std::string_view names;
    HostFunction function;
};

// clang-format off
#define KS_REAL(names, value) {names, [](HostValues& v) { v.real[0] = (value); }}
#define KS_WHOLE(names, value) {names, [](HostValues& v) { v.whole[0] = static_cast<I64>(value); }}
#define KS_UNARY(name) KS_REAL(#name, ::name(v.x[0]))
#define KS_BINARY(name) KS_REAL(#name, ::name(v.x[0], v.x[1]))

constexpr HostEntry kHostEntries[] = {
    KS_UNARY(acos), KS_UNARY(acosh), KS_UNARY(asin), KS_UNARY(asinh), KS_UNARY(atan), KS_UNARY(atanh), KS_UNARY(ceil),
    KS_UNARY(cos), KS_UNARY(cosh), KS_UNARY(erf), KS_UNARY(erfc), KS_UNARY(exp), KS_UNARY(exp2), KS_UNARY(expm1),
    KS_UNARY(fabs), KS_UNARY(floor), KS_UNARY(j0), KS_UNARY(j1), KS_UNARY(log), KS_UNARY(log10), KS_UNARY(log1p),
    KS_UNARY(log2), KS_UNARY(logb), KS_UNARY(nearbyint), KS_UNARY(rint), KS_UNARY(round), KS_UNARY(sin), KS_UNARY(sinh),
    KS_UNARY(tan), KS_UNARY(tanh), KS_UNARY(tgamma), KS_UNARY(trunc), KS_UNARY(y0), KS_UNARY(y1),
    KS_BINARY(atan2), KS_BINARY(copysign), KS_BINARY(fdim), KS_BINARY(fmax), KS_BINARY(fmin), KS_BINARY(fmod),
    KS_BINARY(hypot), KS_BINARY(pow), KS_BINARY(remainder),

    KS_REAL("cbrt", static_cast<double>(std::cbrt(static_cast<long double>(v.x[0])))),
    KS_REAL("rcbrt", static_cast<double>(1 / std::cbrt(static_cast<long double>(v.x[0])))),
    KS_REAL("exp10", std::pow(10.0, v.x[0])),
    KS_REAL("sinpi", sinPi(v.x[0])),
    KS_REAL("cospi", cosPi(v.x[0])),
    KS_REAL("erfinv", inverseErf(v.x[0])),
    KS_REAL("erfcinv", inverseErfc(v.x[0])),
    KS_REAL("erfcx", scaledErfc(v.x[0])),
    KS_REAL("normcdf", normalCdf(v.x[0])),
    KS_REAL("normcdfinv", 0 - std::numbers::sqrt2 * inverseErfc(2 * v.x[0])),
    KS_REAL("lgamma", logGamma(v.x[0])),
    KS_REAL("jn", bessel(::jn, v)),
    KS_REAL("yn", bessel(::yn, v)),
    KS_REAL("saturate", v.x[0] > 0 ? std::fmin(v.x[0], 1.0) : 0.0),
    KS_REAL("nextafter", nextAfter(v)),
    KS_REAL("ldexp scalbn", std::ldexp(v.x[0], static_cast<int>(v.n[1]))),
    KS_REAL("powi", v.single ? prelude::power(static_cast<float>(v.x[0]), v.n[1]) : prelude::power(v.x[0], v.n[1])),
    {"frexp", splitExponent},
    {"remquo", remainderAndQuotient},
    {"modf", [](HostValues& v) { v.real[0] = std::modf(v.x[0], &v.real[1]); }},
    {"sincos", [](HostValues& v) { v.real = {std::sin(v.x[0]), std::cos(v.x[0])}; }},
    {"sincospi", [](HostValues& v) { v.real = {sinPi(v.x[0]), cosPi(v.x[0])}; }},

    // Rounding these to float64 first never changes the float32 that they round to, in any mode.
    KS_REAL("dadd fadd", v.x[0] + v.x[1]),
    KS_REAL("fsub", v.x[0] - v.x[1]),
    KS_REAL("dmul fmul", v.x[0] * v.x[1]),
    KS_REAL("ddiv fdiv fdivide", v.x[0] / v.x[1]),
    KS_REAL("drcp frcp", 1 / v.x[0]),
    KS_REAL("sqrt dsqrt fsqrt", std::sqrt(v.x[0])),
    KS_REAL("rsqrt frsqrt", 1 / std::sqrt(v.x[0])),
    KS_REAL("fma", fusedMultiplyAdd(v)),

    KS_REAL("double2float", v.x[0]),
    KS_REAL("int2float int2double ll2float ll2double", integerToFloat(v, v.n[0])),
    KS_REAL("uint2float uint2double", integerToFloat(v, static_cast<U32>(v.n[0]))),
    KS_REAL("ull2float ull2double", v.n[0] == 0 ? 0 : integerToFloat(v, static_cast<U64>(v.n[0]))),
    KS_WHOLE("float2int", saturate<int>(static_cast<float>(std::nearbyint(v.x[0])))),
    KS_WHOLE("float2uint", saturate<U32>(static_cast<float>(std::nearbyint(v.x[0])))),
    KS_WHOLE("double2int", saturate<int>(std::nearbyint(v.x[0]))),
    KS_WHOLE("double2uint", saturate<U32>(std::nearbyint(v.x[0]))),
    KS_WHOLE("float2ll double2ll llrint", saturate<I64>(std::nearbyint(v.x[0]))),
    KS_WHOLE("float2ull double2ull", saturate<U64>(std::nearbyint(v.x[0]))),
    KS_WHOLE("llround", saturate<I64>(std::round(v.x[0]))),
    KS_WHOLE("float2half", static_cast<std::int16_t>(doubleToHalf(v.x[0]))),
    KS_REAL("half2float", halfToFloat(static_cast<std::uint16_t>(v.n[0]))),
    KS_WHOLE("float_as_int", std::bit_cast<U32>(static_cast<float>(v.x[0]))),
    KS_REAL("int_as_float", std::bit_cast<float>(static_cast<U32>(v.n[0]))),
    KS_WHOLE("double_as_longlong double2loint", std::bit_cast<U64>(v.x[0])),
    KS_WHOLE("double2hiint", std::bit_cast<U64>(v.x[0]) >> 32),
    KS_REAL("longlong_as_double", std::bit_cast<double>(v.n[0])),
    KS_REAL("hiloint2double", std::bit_cast<double>(low32(v.n[0]) << 32 | low32(v.n[1]))),

    KS_WHOLE("finite isfinited", std::isfinite(v.x[0])),
    KS_WHOLE("isinf isinfd", std::isinf(v.x[0])),
    KS_WHOLE("isnan isnand", std::isnan(v.x[0])),
    KS_WHOLE("signbit signbitd", std::signbit(v.x[0])),
    KS_WHOLE("ilogb", v.x[0] == 0 || std::isnan(v.x[0]) ? INT_MIN : std::ilogb(v.x[0])),

    KS_WHOLE("abs llabs", v.n[0] < 0 ? 0 - static_cast<U64>(v.n[0]) : static_cast<U64>(v.n[0])),
    KS_WHOLE("min llmin", std::min(v.n[0], v.n[1])),
    KS_WHOLE("max llmax", std::max(v.n[0], v.n[1])),
    KS_WHOLE("umin ullmin", std::min<U64>(v.n[0], v.n[1])),
    KS_WHOLE("umax ullmax", std::max<U64>(v.n[0], v.n[1])),
    KS_WHOLE("brev", reverseBits(v.n[0]) >> 32),
    KS_WHOLE("brevll", reverseBits(v.n[0])),
    KS_WHOLE("clz", std::countl_zero(static_cast<U32>(v.n[0]))),
    KS_WHOLE("clzll", std::countl_zero(static_cast<U64>(v.n[0]))),
    KS_WHOLE("ffs ffsll", v.n[0] == 0 ? 0 : std::countr_zero(static_cast<U64>(v.n[0])) + 1),
    KS_WHOLE("popc", std::popcount(static_cast<U32>(v.n[0]))),
    KS_WHOLE("popcll", std::popcount(static_cast<U64>(v.n[0]))),
    KS_WHOLE("byte_perm", permuteBytes(v)),
    KS_WHOLE("hadd", (v.n[0] + v.n[1]) >> 1),
    KS_WHOLE("rhadd", (v.n[0] + v.n[1] + 1) >> 1),
    KS_WHOLE("uhadd", (low32(v.n[0]) + low32(v.n[1])) >> 1),
    KS_WHOLE("urhadd", (low32(v.n[0]) + low32(v.n[1]) + 1) >> 1),
    KS_WHOLE("mul24", (v.n[0] << 40 >> 40) * (v.n[1] << 40 >> 40)),
    KS_WHOLE("umul24", (v.n[0] & 0xFFFFFF) * (v.n[1] & 0xFFFFFF)),
    KS_WHOLE("mulhi", v.n[0] * v.n[1] >> 32),
    KS_WHOLE("umulhi", low32(v.n[0]) * low32(v.n[1]) >> 32),
    KS_WHOLE("mul64hi", Product128{v.n[0]} * v.n[1] >> 64),
    KS_WHOLE("umul64hi", UnsignedProduct128{static_cast<U64>(v.n[0])} * static_cast<U64>(v.n[1]) >> 64),
    KS_WHOLE("sad", std::abs(v.n[0] - v.n[1]) + v.n[2]),
    KS_WHOLE("usad", std::abs(static_cast<I64>(low32(v.n[0]) - low32(v.n[1]))) + v.n[2]),
};
// clang-format on
#undef KS_REAL
#undef KS_WHOLE
#undef KS_UNARY
#undef KS_BINARY

HostFunction findHostEntry(std::string_view name)
{
    for (const HostEntry& entry : kHostEntries) {
        for (std::string_view rest = entry.names; !rest.empty();) {
            const std::string_view word = rest.substr(0, rest.find(' '));
            if (word == name)
                return entry.function;
            rest.remove_prefix(std::min(rest.size(), word.size() + 1));
        }
    }
    return nullptr;
}
} // namespace

HostCall findLibraryCall(std::string_view name)
{
    constexpr std::pair<std::string_view, int> modes[] = {
        {"_rn", FE_TONEAREST}, {"_rd", FE_DOWNWARD}, {"_ru", FE_UPWARD}, {"_rz", FE_TOWARDZERO}};
    HostCall call;
    for (const auto& [suffix, mode] : modes) {
        if (!name.ends_with(suffix))
            continue;
        name.remove_suffix(suffix.size());
        if (mode != FE_TONEAREST)
            call.rounding = mode;
    }
    if (constexpr std::string_view fast = "fast_"; name.starts_with(fast))
        name.remove_prefix(fast.size());
    call.function = findHostEntry(name);
    if (!call.function && name.ends_with('f'))
        call.function = findHostEntry(name.substr(0, name.size() - 1));
    return call;
}
} // namespace ks::sim
