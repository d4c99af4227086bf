// Whether an output equals its reference.
#pragma once
#include "core/model/array.h"

namespace ks::data {
/// An element matches when |got - expected| <= atol + rtol * |expected|. NaN matches NaN, and an infinity itself.
struct Tolerance {
    double rtol = 0;
    double atol = 0;
    bool operator==(const Tolerance&) const = default;
};
/// Zero for integers and booleans.
[[nodiscard]] Tolerance defaultTolerance(DType dtype);

struct CompareOptions {
    /// What is unset comes from defaultTolerance of the less precise array (field by field, for records), with atol
    /// scaled down if the reference's values are all below 1. Two integer arrays are always compared exactly.
    std::optional<double> rtol;
    std::optional<double> atol;
    int keptMismatches = 10;
};

struct Mismatch {
    Shape index;
    std::string got;
    std::string expected;
};

/// The errors are the largest over all pairs of finite elements, matching or not.
struct Comparison {
    std::string incomparable; ///< Why the arrays could not be compared, such as their shapes; empty if they could.
    std::int64_t count = 0;
    std::int64_t mismatches = 0;
    double maxAbsoluteError = 0;
    double maxRelativeError = 0; ///< Over the elements whose reference is not zero.
    double maxUlpError = 0;      ///< In steps of the output's dtype.
    Shape worstIndex;            ///< Where the absolute error is largest.
    Tolerance tolerance;
    std::vector<Mismatch> firstMismatches; ///< In row-major order.

    [[nodiscard]] bool matches() const { return incomparable.empty() && mismatches == 0; }
};

/// The arrays may differ in dtype and order. Their shapes must agree apart from axes of extent 1.
[[nodiscard]] Comparison compareArrays(const HostArray& got, const HostArray& expected,
                                       const CompareOptions& options = {});
/// One sentence, such as "3 of 1024 elements differ; the first is [7]: got 1.5, expected 2 (largest error 0.5)".
[[nodiscard]] std::string describe(const Comparison& comparison);
} // namespace ks::data
