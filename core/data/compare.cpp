#include "core/data/compare.h"

#include "core/data/elements.h"
#include "core/data/number.h"
#include "core/data/parallel.h"
#include "core/data/summary.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fmt/format.h>

namespace ks::data {
namespace {
/// Positions are row-major.
struct Differences {
    std::int64_t mismatches = 0;
    double absolute = 0;
    double relative = 0;
    double ulps = 0;
    std::int64_t worst = 0;
    std::vector<std::int64_t> first;

    void absorbErrors(const Differences& other)
    {
        worst = other.absolute > absolute ? other.worst : worst;
        absolute = std::max(absolute, other.absolute);
        relative = std::max(relative, other.relative);
        ulps = std::max(ulps, other.ulps);
    }
};

/// The gap between neighbouring values of `dtype` around `magnitude`.
double spacingAt(double magnitude, DType dtype)
{
    if (!isFloat(partType(dtype)))
        return 1;
    const DTypeTraits& part = traitsOf(partType(dtype));
    return std::ldexp(1.0, std::clamp(std::ilogb(magnitude), 1 - part.maxExponent(), 1023) - part.fractionBits);
}

double integerDistance(const Number& a, const Number& b)
{
    if (a.isNegativeInteger() != b.isNegativeInteger())
        return std::fabs(a.real - b.real);
    return static_cast<double>(std::max(a.bits, b.bits) - std::min(a.bits, b.bits));
}

double magnitudeOf(double real, double imag)
{
    return imag == 0 ? std::fabs(real) : std::hypot(real, imag);
}

/// Whether the pair matches; its errors go into `found`.
bool comparePair(const Number& got, const Number& expected, DType dtype, Tolerance tolerance, Differences& found,
                 std::int64_t position)
{
    const auto finite = [](const Number& n) { return std::isfinite(n.real) && std::isfinite(n.imag); };
    if (!finite(got) || !finite(expected)) {
        const auto undefined = [](const Number& n) { return std::isnan(n.real) || std::isnan(n.imag); };
        return (undefined(got) && undefined(expected)) || (got.real == expected.real && got.imag == expected.imag);
    }
    const double error = got.isExact() && expected.isExact()
                             ? integerDistance(got, expected)
                             : magnitudeOf(got.real - expected.real, got.imag - expected.imag);
    if (error == 0)
        return true;
    const double size = magnitudeOf(expected.real, expected.imag);
    found.absorbErrors({.absolute = error,
                        .relative = size > 0 ? error / size : 0,
                        .ulps = error / spacingAt(size, dtype),
                        .worst = position});
    return error <= tolerance.atol + tolerance.rtol * size;
}

Tolerance chooseTolerance(const HostArray& got, const HostArray& expected, const CompareOptions& options)
{
    const Tolerance ofGot = defaultTolerance(got.element.dtype);
    const Tolerance ofExpected = defaultTolerance(expected.element.dtype);
    if (ofGot == Tolerance() && ofExpected == Tolerance())
        return {};
    Tolerance usual = ofGot == Tolerance() || ofGot.rtol > ofExpected.rtol ? ofGot : ofExpected;
    if (!options.atol) { // Or else any two arrays of tiny values would match.
        const ArraySummary range = summarise(expected);
        if (const double largest = std::max(-range.min, range.max); largest > 0 && largest < 1)
            usual.atol *= largest;
    }
    return {options.rtol.value_or(usual.rtol), options.atol.value_or(usual.atol)};
}

/// Both are row-major and of plain dtypes. Each run of `group` elements counts as one position.
Differences compareValues(const HostArray& got, const HostArray& expected, Tolerance tolerance, std::size_t kept,
                          std::vector<char>* failed = nullptr, std::int64_t group = 1)
{
    const std::int64_t count = elementCount(got.shape) / group;
    const DType gotType = got.element.dtype;
    const DType expectedType = expected.element.dtype;
    std::vector<Differences> parts(chunkCount(count));
    forEachChunk(count, kChunkElements, [&](std::int64_t begin, std::int64_t end) {
        const std::byte* a = got.data.data() + begin * group * sizeOf(gotType);
        const std::byte* b = expected.data.data() + begin * group * sizeOf(expectedType);
        const std::int64_t values = (end - begin) * group;
        if (gotType == expectedType && std::memcmp(a, b, static_cast<std::size_t>(values * sizeOf(gotType))) == 0)
            return;
        Differences part;
        for (std::int64_t i = 0; i < values; ++i, a += sizeOf(gotType), b += sizeOf(expectedType)) {
            const std::int64_t position = begin + (group == 1 ? i : i / group);
            if (comparePair(loadNumber(a, gotType), loadNumber(b, expectedType), gotType, tolerance, part, position))
                continue;
            ++part.mismatches;
            if (failed != nullptr)
                (*failed)[static_cast<std::size_t>(position)] = 1;
            if (part.first.size() < kept)
                part.first.push_back(position);
        }
        parts[static_cast<std::size_t>(begin / kChunkElements)] = std::move(part);
    });
    Differences all;
    for (const Differences& part : parts) {
        all.absorbErrors(part);
        all.mismatches += part.mismatches;
        for (std::size_t i = 0; i < part.first.size() && all.first.size() < kept; ++i)
            all.first.push_back(part.first[i]);
    }
    return all;
}

Differences compareRecords(const HostArray& got, const HostArray& expected, const CompareOptions& options,
                           Tolerance& loosest)
{
    Differences all;
    std::vector<char> failed(static_cast<std::size_t>(elementCount(got.shape)));
    for (std::size_t i = 0; i < got.element.fields.size(); ++i) {
        const HostArray a = extractField(got, got.element.fields[i]);
        const HostArray b = extractField(expected, expected.element.fields[i]);
        const Tolerance tolerance = chooseTolerance(a, b, options);
        loosest = tolerance.rtol > loosest.rtol ? tolerance : loosest;
        all.absorbErrors(compareValues(a, b, tolerance, 0, &failed, elementCount(got.element.fields[i].shape)));
    }
    for (std::size_t position = 0; position < failed.size(); ++position) {
        if (failed[position] != 0 && ++all.mismatches <= options.keptMismatches)
            all.first.push_back(static_cast<std::int64_t>(position));
    }
    return all;
}

std::string whyIncomparable(const HostArray& got, const HostArray& expected)
{
    const auto squeezed = [](Shape shape) {
        std::erase(shape, 1);
        return shape;
    };
    if (squeezed(got.shape) != squeezed(expected.shape))
        return fmt::format("the shape is {}, but the reference's is {}", formatShape(got.shape),
                           formatShape(expected.shape));
    const auto alike = [](const RecordField& a, const RecordField& b) {
        return a.name == b.name && a.shape == b.shape;
    };
    const std::vector<RecordField>& fields = got.element.fields;
    if (!std::equal(fields.begin(), fields.end(), expected.element.fields.begin(), expected.element.fields.end(),
                    alike))
        return fmt::format("the elements are {}, but the reference's are {}", formatElementType(got.element),
                           formatElementType(expected.element));
    return {};
}

const HostArray& rowMajor(const HostArray& array, HostArray& copy)
{
    const ArrayLayout layout = denseLayout(array.shape, array.order);
    return isDense(layout, Order::C) ? array : copy = gather(array, layout);
}
} // namespace

Tolerance defaultTolerance(DType dtype)
{
    return {traitsOf(partType(dtype)).rtol, traitsOf(partType(dtype)).atol};
}

Comparison compareArrays(const HostArray& got, const HostArray& expected, const CompareOptions& options)
{
    Comparison result{.incomparable = whyIncomparable(got, expected), .count = elementCount(got.shape)};
    if (!result.incomparable.empty())
        return result;
    HostArray gotCopy;
    HostArray expectedCopy;
    const HostArray& a = rowMajor(got, gotCopy);
    const HostArray& b = rowMajor(expected, expectedCopy);
    Differences found;
    if (got.element.dtype == DType::Record) {
        found = compareRecords(a, b, options, result.tolerance);
    } else {
        result.tolerance = chooseTolerance(a, b, options);
        found = compareValues(a, b, result.tolerance, static_cast<std::size_t>(std::max(options.keptMismatches, 0)));
    }
    result.mismatches = found.mismatches;
    result.maxAbsoluteError = found.absolute;
    result.maxRelativeError = found.relative;
    result.maxUlpError = found.ulps;
    result.worstIndex = unravelIndex(got.shape, found.worst);
    for (const std::int64_t position : found.first)
        result.firstMismatches.push_back(
            {unravelIndex(got.shape, position), elementText(a, position), elementText(b, position)});
    return result;
}

std::string describe(const Comparison& comparison)
{
    if (!comparison.incomparable.empty())
        return comparison.incomparable;
    const std::string error =
        comparison.maxAbsoluteError > 0 ? fmt::format(" (largest error {:.3g})", comparison.maxAbsoluteError) : "";
    if (comparison.mismatches == 0)
        return fmt::format("{} {}{}",
                           comparison.count == 1 ? "the value matches"
                                                 : fmt::format("all {} elements match", comparison.count),
                           error.empty() ? "exactly" : "within tolerance", error);
    std::string text = fmt::format("{} of {} elements differ{}", comparison.mismatches, comparison.count,
                                   comparison.mismatches == 1 ? "s" : "");
    if (!comparison.firstMismatches.empty()) {
        const Mismatch& first = comparison.firstMismatches[0];
        std::string index;
        for (const std::int64_t i : first.index)
            index += (index.empty() ? "" : ", ") + std::to_string(i);
        text += index.empty() ? std::string() : fmt::format("; the first is [{}]", index);
        text += fmt::format(": got {}, expected {}", first.got, first.expected);
    }
    return text + error;
}
} // namespace ks::data
