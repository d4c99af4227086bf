// Shrinks a table for a plot. Taking every nth element would hide the very spikes and NaNs that people look for.
#include "core/base/codes.h"
#include "core/data/elements.h"
#include "core/data/number.h"
#include "core/data/parallel.h"
#include "core/data/summary.h"

#include <algorithm>
#include <cmath>

namespace ks::data {
namespace {
struct Sample {
    std::int64_t position = -1; ///< Negative for none.
    double value = 0;
};

struct Patch {
    Sample least;
    Sample most;
    Sample notFinite;

    void add(Sample sample)
    {
        if (!std::isfinite(sample.value)) {
            notFinite = notFinite.position < 0 ? sample : notFinite;
            return;
        }
        least = least.position < 0 || sample.value < least.value ? sample : least;
        most = most.position < 0 || sample.value > most.value ? sample : most;
    }
};

std::vector<Patch> scanPatches(const HostArray& array, const ArrayLayout& table, const SketchOptions& options)
{
    const std::int64_t rows = table.shape[0];
    const std::int64_t columns = table.shape[1];
    const std::int64_t height = std::clamp<std::int64_t>(options.patchRows, 1, rows);
    const std::int64_t width = std::clamp<std::int64_t>(options.patchColumns, 1, columns);
    const std::int64_t across = (columns + width - 1) / width;
    const DType dtype = array.element.dtype;
    const std::int64_t size = array.element.size();
    std::vector<Patch> patches(static_cast<std::size_t>((rows + height - 1) / height * across));
    const auto scan = [&](std::int64_t index) {
        const std::int64_t top = index / across * height;
        const std::int64_t left = index % across * width;
        Patch patch;
        for (std::int64_t row = top; row < std::min(top + height, rows); ++row) {
            for (std::int64_t column = left; column < std::min(left + width, columns); ++column) {
                const std::int64_t offset = table.offset + row * table.strides[0] + column * table.strides[1];
                const Number number = loadNumber(array.data.data() + offset * size, dtype);
                patch.add({row * columns + column,
                           number.kind == Number::Kind::Complex ? std::hypot(number.real, number.imag) : number.real});
            }
        }
        return patch;
    };
    forEachChunk(std::ssize(patches), kChunkElements / (height * width) + 1, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t index = begin; index < end; ++index)
            patches[index] = scan(index);
    });
    return patches;
}
} // namespace

ArraySketch sketch(const HostArray& array, const ArrayLayout& table, const SketchOptions& options)
{
    if (table.shape.size() != 2)
        throw Error(Fault::Usage, codes::kBadView, "only a view with two axes can be sketched", "select a plane");
    checkInside(array, table);
    ArraySketch result;
    if (elementCount(table.shape) == 0)
        return result;
    const std::vector<Patch> patches = scanPatches(array, table, options);
    std::vector<double> extremes;
    for (const Patch& patch : patches) {
        if (patch.least.position >= 0)
            extremes.insert(extremes.end(), {patch.least.value, patch.most.value});
    }
    double usual = 0;
    if (!extremes.empty()) {
        const auto middle = extremes.begin() + std::ssize(extremes) / 2;
        std::ranges::nth_element(extremes, middle);
        usual = *middle;
        result.least = std::ranges::min(extremes);
        result.most = std::ranges::max(extremes);
    }
    for (const Patch& patch : patches) {
        std::array kept = {patch.least, patch.most, patch.notFinite};
        if (options.onePerPatch) {
            const bool high = patch.most.value / 2 + patch.least.value / 2 >= usual;
            kept = {patch.notFinite.position >= 0 ? patch.notFinite : high ? patch.most : patch.least};
        }
        std::ranges::sort(kept, {}, &Sample::position);
        for (const Sample& sample : kept) {
            if (sample.position < 0 || (!result.positions.empty() && result.positions.back() == sample.position))
                continue;
            result.positions.push_back(sample.position);
            result.values.push_back(sample.value);
        }
    }
    return result;
}
} // namespace ks::data
