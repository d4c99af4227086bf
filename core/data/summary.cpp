#include "core/data/summary.h"

#include "core/data/number.h"
#include "core/data/parallel.h"

#include <algorithm>
#include <cmath>
#include <mutex>

namespace ks::data {
namespace {
struct PartialSummary {
    std::int64_t nans = 0;
    std::int64_t infinities = 0;
    double min = HUGE_VAL;
    double max = -HUGE_VAL;
    long double sum = 0; ///< Wide enough that finite doubles cannot overflow it.
};

template <class Visit>
void forEachValue(const HostArray& array, std::int64_t begin, std::int64_t end, Visit visit)
{
    const DType dtype = array.element.dtype;
    const std::int64_t size = sizeOf(dtype);
    const std::byte* data = array.data.data();
    for (std::int64_t i = begin; i < end; ++i) {
        const Number number = loadNumber(data + i * size, dtype);
        visit(number.kind == Number::Kind::Complex ? std::hypot(number.real, number.imag) : number.real);
    }
}

PartialSummary summariseChunk(const HostArray& array, std::int64_t begin, std::int64_t end)
{
    PartialSummary part;
    forEachValue(array, begin, end, [&part](double value) {
        if (std::isfinite(value)) {
            part.min = std::min(part.min, value);
            part.max = std::max(part.max, value);
            part.sum += value;
        } else {
            ++(std::isnan(value) ? part.nans : part.infinities);
        }
    });
    return part;
}

void fillHistogram(const HostArray& array, ArraySummary& summary)
{
    const std::size_t bins = summary.histogram.size();
    // Halved, because the distance between two finite doubles can overflow.
    const double low = summary.min / 2;
    const double width = summary.max / 2 - low;
    std::mutex merging;
    forEachChunk(summary.count, kChunkElements, [&](std::int64_t begin, std::int64_t end) {
        std::vector<std::int64_t> counts(bins);
        forEachValue(array, begin, end, [&](double value) {
            if (!std::isfinite(value))
                return;
            const double place = width > 0 ? (value / 2 - low) / width * static_cast<double>(bins) : 0;
            ++counts[std::min(static_cast<std::size_t>(place), bins - 1)];
        });
        const std::lock_guard lock(merging);
        for (std::size_t bin = 0; bin < bins; ++bin)
            summary.histogram[bin] += counts[bin];
    });
}
} // namespace

ArraySummary summarise(const HostArray& array, int bins)
{
    constexpr int kMaxBins = 1 << 16;
    ArraySummary summary{.count = elementCount(array.shape)};
    if (array.element.dtype == DType::Record)
        return summary;
    std::vector<PartialSummary> parts(chunkCount(summary.count));
    forEachChunk(summary.count, kChunkElements, [&](std::int64_t begin, std::int64_t end) {
        parts[static_cast<std::size_t>(begin / kChunkElements)] = summariseChunk(array, begin, end);
    });
    PartialSummary all;
    for (const PartialSummary& part : parts) {
        summary.nans += part.nans;
        summary.infinities += part.infinities;
        all.min = std::min(all.min, part.min);
        all.max = std::max(all.max, part.max);
        all.sum += part.sum;
    }
    summary.histogram.resize(static_cast<std::size_t>(std::clamp(bins, 0, kMaxBins)));
    if (const std::int64_t finite = summary.count - summary.nans - summary.infinities; finite > 0) {
        summary.min = all.min;
        summary.max = all.max;
        summary.mean = static_cast<double>(all.sum / static_cast<long double>(finite));
        if (bins > 0)
            fillHistogram(array, summary);
    } else {
        summary.min = summary.max = summary.mean = std::nan("");
    }
    return summary;
}
} // namespace ks::data
