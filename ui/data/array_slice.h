// Parts of an array that stays in the worker. Only what is shown is ever fetched.
#pragma once
#include "core/api/engine.h"

namespace ks::ui {
/// A view of one buffer of the last run, which knows the index that each of its elements has in the whole.
struct ArraySlice {
    Buffer buffer;
    int bufferNumber = 0;
    Stage stage = Stage::After;
    ArrayLayout layout;

    [[nodiscard]] int rank() const { return static_cast<int>(layout.shape.size()); }
    /// Without `axis`, which is held at `index`.
    [[nodiscard]] ArraySlice at(int axis, std::int64_t index) const;
    /// Keeps `count` elements of `axis` from `first`.
    [[nodiscard]] ArraySlice along(int axis, std::int64_t first, std::int64_t count) const;
    /// Where the element at `index` of the view is stored.
    [[nodiscard]] std::int64_t offsetOf(const Shape& index) const;
    /// The index in the whole array of the element stored at `offset`.
    [[nodiscard]] Shape wholeIndex(std::int64_t offset) const;

    /// Blocks. The elements come in row-major order.
    [[nodiscard]] HostArray fetch(api::Engine& engine) const { return engine.fetch(bufferNumber, stage, layout); }
    /// Blocks. The view has two axes.
    [[nodiscard]] ArraySketch sketch(api::Engine& engine, const SketchOptions& options) const
    {
        return engine.sketch(bufferNumber, stage, layout, options);
    }
};

/// The part of an axis that a plot shows.
struct AxisRange {
    std::int64_t first = 0;
    std::int64_t count = 0;

    /// `factor` times as long around `centre`, which keeps its place, within an axis of `extent`.
    [[nodiscard]] AxisRange zoomed(double centre, double factor, std::int64_t extent) const;
    /// The length of the patches that cut it into at most `most`.
    [[nodiscard]] std::int64_t stepFor(std::int64_t most) const
    {
        return std::max<std::int64_t>(1, (count + most - 1) / most);
    }
    [[nodiscard]] std::int64_t samples(std::int64_t step) const { return (count + step - 1) / step; }
};
} // namespace ks::ui
