// Generated contents. An element's value depends only on the seed and its row-major position, so any number of threads
// gives the same bytes, and so does either order. Only correctly rounded operations are used, so any machine does too.
#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/arguments.h"
#include "core/data/elements.h"
#include "core/data/number.h"
#include "core/data/odometer.h"
#include "core/data/parallel.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <fmt/format.h>
#include <numbers>

namespace ks::data {
namespace {
constexpr std::uint64_t kGoldenGamma = 0x9E3779B97F4A7C15;

/// Output number `index` of SplitMix64.
std::uint64_t splitMix(std::uint64_t seed, std::uint64_t index)
{
    std::uint64_t z = seed + (index + 1) * kGoldenGamma;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
}

/// In [0, 1), with no more bits than the dtype has, or rounding could reach 1.
double unitInterval(std::uint64_t random, DType dtype)
{
    const int bits = (isFloat(dtype) ? traitsOf(dtype) : traitsOf(DType::F64)).fractionBits + 1;
    const double step = std::bit_cast<double>(static_cast<std::uint64_t>(1023 - bits) << 52); // 2 to the -bits.
    return static_cast<double>(static_cast<std::int64_t>(random >> (64 - bits))) * step;
}

template <std::size_t N>
double polynomial(const double (&coefficients)[N], double x)
{
    double sum = 0;
    for (const double coefficient : coefficients)
        sum = sum * x + coefficient;
    return sum;
}

/// The C library's log differs between releases in its last bit.
double portableLog(double x)
{
    constexpr double kAtanhSeries[] = {1. / 21, 1. / 19, 1. / 17, 1. / 15, 1. / 13, 1. / 11,
                                       1. / 9,  1. / 7,  1. / 5,  1. / 3,  1};
    int exponent = 0;
    const double fraction = std::frexp(x, &exponent);
    const double ratio = (fraction - 1) / (fraction + 1);
    return exponent * std::numbers::ln2 + 2 * ratio * polynomial(kAtanhSeries, ratio * ratio);
}

/// Acklam's rational approximation of the inverse normal distribution, good to 1.2e-9.
double standardNormal(std::uint64_t random)
{
    static constexpr double kCentreAbove[] = {-3.969683028665376e+01, 2.209460984245205e+02,  -2.759285104469687e+02,
                                              1.383577518672690e+02,  -3.066479806614716e+01, 2.506628277459239e+00};
    static constexpr double kCentreBelow[] = {-5.447609879822406e+01, 1.615858368580409e+02,  -1.556989798598866e+02,
                                              6.680131188771972e+01,  -1.328068155288572e+01, 1};
    static constexpr double kTailAbove[] = {-7.784894002430293e-03, -3.223964580411365e-01, -2.400758277161838e+00,
                                            -2.549732539343734e+00, 4.374664141464968e+00,  2.938163982698783e+00};
    static constexpr double kTailBelow[] = {7.784695709041462e-03, 3.224671290700398e-01, 2.445134137142996e+00,
                                            3.754408661907416e+00, 1};
    const double centred = (static_cast<double>(static_cast<std::int64_t>(random >> 12)) + 0.5) * 0x1p-52 - 0.5;
    const double tail = 0.5 - std::fabs(centred);
    if (tail >= 0.02425) {
        const double square = centred * centred;
        return centred * polynomial(kCentreAbove, square) / polynomial(kCentreBelow, square);
    }
    const double root = std::sqrt(-2 * portableLog(tail));
    return std::copysign(polynomial(kTailAbove, root) / polynomial(kTailBelow, root), centred);
}

Number randomNumber(Contents contents, DType dtype, std::uint64_t seed, std::uint64_t position)
{
    const std::uint64_t random = splitMix(seed, position);
    if (dtype == DType::Bool)
        return Number::ofInteger(static_cast<std::int64_t>(random >> 63));
    if (isInteger(dtype)) {
        if (contents == Contents::Uniform)
            return Number::ofInteger(static_cast<std::int64_t>((random >> 8) * 100 >> 56));
        const std::int64_t rounded = std::llround(10 * standardNormal(random));
        return Number::ofInteger(isUnsigned(dtype) ? std::abs(rounded) : rounded);
    }
    const auto draw = [&](std::uint64_t bits) {
        return contents == Contents::Uniform ? unitInterval(bits, partType(dtype)) : standardNormal(bits);
    };
    return {.real = draw(random), .imag = isComplex(dtype) ? draw(splitMix(~seed, position)) : 0};
}

/// An element of contents that have numbers of their own.
Number filledNumber(const Buffer& buffer, DType dtype, std::uint64_t seed, std::uint64_t position)
{
    const double first = buffer.fill[0];
    const double second = buffer.fill[1];
    if (buffer.contents == Contents::Full)
        return {.real = first, .imag = second};
    if (buffer.contents == Contents::Arange)
        return {.real = first + second * static_cast<double>(position)};
    const auto draw = [&](std::uint64_t bits) {
        const bool uniform = buffer.contents == Contents::Uniform;
        const double value =
            first + (uniform ? (second - first) * unitInterval(bits, partType(dtype)) : second * standardNormal(bits));
        return !isWhole(dtype) ? value : uniform ? std::floor(value) : std::round(value);
    };
    return {.real = draw(splitMix(seed, position)), .imag = isComplex(dtype) ? draw(splitMix(~seed, position)) : 0};
}

/// The commonest large inputs skip the general path, and give the same values.
template <class Float>
void fillFloats(std::byte* data, const Buffer& buffer, std::uint64_t seed, std::int64_t begin, std::int64_t end)
{
    constexpr DType dtype = sizeof(Float) == 4 ? DType::F32 : DType::F64;
    const bool uniform = buffer.contents == Contents::Uniform;
    for (std::int64_t i = begin; i < end; ++i) {
        const std::uint64_t random = splitMix(seed, static_cast<std::uint64_t>(i));
        const auto value = static_cast<Float>(uniform ? unitInterval(random, dtype) : standardNormal(random));
        std::memcpy(data + i * std::int64_t{sizeof value}, &value, sizeof value);
    }
}

/// A plain array is filled as one field that spans its elements.
void fillField(HostArray& array, const Buffer& buffer, const RecordField& field, std::uint64_t seed)
{
    // Walking this layout visits the elements in storage order, and its offsets are their row-major positions.
    ArrayLayout positions = denseLayout(array.shape, Order::C);
    if (array.order == Order::F)
        positions = applyView(positions, ".T");
    const bool random = buffer.contents == Contents::Uniform || buffer.contents == Contents::Normal;
    const bool inOrder = buffer.fill.empty() && isDense(positions, Order::C);
    const std::int64_t values = elementCount(field.shape);
    const std::int64_t pitch = array.element.size();
    std::byte* data = array.data.data();
    forEachChunk(elementCount(array.shape), kChunkElements, [&](std::int64_t begin, std::int64_t end) {
        if (random && inOrder && array.element.dtype == DType::F32)
            return fillFloats<float>(data, buffer, seed, begin, end);
        if (random && inOrder && array.element.dtype == DType::F64)
            return fillFloats<double>(data, buffer, seed, begin, end);
        Odometer element(positions, begin);
        for (std::int64_t i = begin; i < end; ++i, element.advance()) {
            for (std::int64_t k = 0; k < values; ++k) {
                const std::int64_t position = element.offset() * values + k;
                storeNumber(
                    data + i * pitch + field.offset + k * sizeOf(field.dtype), field.dtype,
                    !buffer.fill.empty() ? filledNumber(buffer, field.dtype, seed, static_cast<std::uint64_t>(position))
                    : random ? randomNumber(buffer.contents, field.dtype, seed, static_cast<std::uint64_t>(position))
                             : Number::ofInteger(buffer.contents == Contents::Ones ? 1 : position));
            }
        }
    });
}

struct XoroshiroState {
    std::uint64_t s0 = 0;
    std::uint64_t s1 = 0;

    void operator^=(const XoroshiroState& other)
    {
        s0 ^= other.s0;
        s1 ^= other.s1;
    }
};

/// 2^64 steps of xoroshiro128+, by its published jump polynomial.
XoroshiroState jumpStepwise(XoroshiroState state)
{
    XoroshiroState sum;
    for (const std::uint64_t word : {0xBEAC0467EBA5FACB, 0xD86B048B86AA9922}) {
        for (int bit = 0; bit < 64; ++bit) {
            if ((word >> bit & 1) != 0)
                sum ^= state;
            const std::uint64_t mixed = state.s0 ^ state.s1;
            state = {std::rotl(state.s0, 55) ^ mixed ^ (mixed << 14), std::rotl(mixed, 36)};
        }
    }
    return sum;
}

/// The jump is linear over GF(2), so it is the sum of the jumps of the state's 16 bytes, which can be tabulated.
XoroshiroState jump(const XoroshiroState& state)
{
    static const std::vector<XoroshiroState> table = [] {
        std::vector<XoroshiroState> rows(std::size_t{16} * 256);
        for (std::size_t bit = 0; bit < 128; ++bit) {
            const std::uint64_t word = std::uint64_t{1} << (bit % 64);
            const XoroshiroState image = jumpStepwise(bit < 64 ? XoroshiroState{word, 0} : XoroshiroState{0, word});
            for (std::size_t value = 0; value < 256; ++value) {
                if ((value >> (bit % 8) & 1) != 0)
                    rows[bit / 8 * 256 + value] ^= image;
            }
        }
        return rows;
    }();
    XoroshiroState sum;
    for (std::size_t byte = 0; byte < 16; ++byte)
        sum ^= table[byte * 256 + ((byte < 8 ? state.s0 : state.s1) >> (byte % 8 * 8) & 0xFF)];
    return sum;
}

/// As numba.cuda.random.create_xoroshiro128p_states.
void fillRandomStates(HostArray& array, std::uint64_t seed)
{
    XoroshiroState state{splitMix(seed, 0), splitMix(seed, 0)};
    for (std::size_t at = 0; at < array.data.size(); at += sizeof state, state = jump(state))
        std::memcpy(&array.data[at], &state, sizeof state);
}
} // namespace

std::shared_ptr<const HostArray> materialise(const Buffer& buffer)
{
    if (buffer.contents == Contents::File && buffer.data)
        return buffer.data;
    if (buffer.contents == Contents::File ||
        (buffer.contents == Contents::RandomStates && buffer.element != randomStateType()))
        throw Error(Fault::Input, codes::kBadArgument,
                    fmt::format("'{}' has no contents that suit its type", buffer.name), "choose its contents again");
    auto array = std::make_shared<HostArray>(allocateArray(buffer.element, buffer.shape, buffer.order));
    if (buffer.contents == Contents::Zeros)
        return array;
    if (buffer.contents == Contents::RandomStates)
        fillRandomStates(*array, buffer.seed);
    else if (buffer.element.dtype != DType::Record)
        fillField(*array, buffer, {.dtype = buffer.element.dtype}, splitMix(buffer.seed, 0));
    else
        for (std::size_t i = 0; i < buffer.element.fields.size(); ++i)
            fillField(*array, buffer, buffer.element.fields[i], splitMix(buffer.seed, i));
    return array;
}
} // namespace ks::data
