#include "core/api/judge/check_outputs.h"

#include "core/base/codes.h"
#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/data/file_io.h"
#include "core/record/expressions.h"

#include <cmath>
#include <filesystem>

namespace ks::api {
namespace {
constexpr std::int64_t kErrorMapSide = 256;

void fillErrorMap(const HostArray& got, const HostArray& expected, OutputCheck& check)
{
    const std::int64_t count = check.comparison.count;
    if (!check.comparison.incomparable.empty() || count == 0 || got.element.dtype == DType::Record)
        return;
    const auto rowMajor = [](const HostArray& array, HostArray& copy) -> const HostArray& {
        return array.order == Order::C ? array : copy = data::gather(array, denseLayout(array.shape, array.order));
    };
    HostArray gotCopy;
    HostArray expectedCopy;
    const HostArray& left = rowMajor(got, gotCopy);
    const HostArray& right = rowMajor(expected, expectedCopy);
    const std::int64_t columns = got.shape.empty() ? 1 : got.shape.back();
    const std::int64_t rows = count / columns;
    check.mapRows = static_cast<int>(std::min(rows, kErrorMapSide));
    check.mapColumns = static_cast<int>(std::min(columns, kErrorMapSide));
    check.errorMap.assign(static_cast<std::size_t>(check.mapRows) * check.mapColumns, 0);
    if (check.comparison.matches() && check.comparison.maxAbsoluteError == 0)
        return;
    for (std::int64_t position = 0; position < count; ++position) {
        const std::complex<double> a = data::elementAsComplex(left, position);
        const std::complex<double> b = data::elementAsComplex(right, position);
        const bool same = a == b || (std::isnan(a.real()) && std::isnan(b.real()));
        const double error = same ? 0 : std::abs(a - b);
        double& patch = check.errorMap[position / columns * check.mapRows / rows * check.mapColumns +
                                       position % columns * check.mapColumns / columns];
        if (!std::isnan(patch) && !(error <= patch))
            patch = error;
    }
}

std::string expectedPath(const SourceFile& source, const Expectation& expectation)
{
    return data::resolvePath(std::filesystem::path(source.path).parent_path(),
                             data::splitArrayPath(expectation.path).path);
}

/// `expected` is given the output's dtype.
void compareOutput(Engine& engine, const Analysis& analysis, const std::function<const HostArray&(DType)>& expected,
                   bool mapErrors, OutputCheck& check)
{
    try {
        const int buffer = analysis.findBuffer(check.name);
        if (buffer < 0)
            throw Error(Fault::Usage, codes::kNoSuchArray, "this kernel has no array named '" + check.name + "'");
        const HostArray& reference = expected(analysis.translation.plan.buffers[buffer].element.dtype);
        const HostArray got = engine.fetch(buffer, Stage::After);
        // A sweep compares many large arrays that are mostly the same to the bit, which is far quicker to see.
        if (!mapErrors && got == reference) {
            check.comparison.count = elementCount(got.shape);
            return;
        }
        check.comparison = data::compareArrays(got, reference, {analysis.setup.rtol, analysis.setup.atol, 50});
        if (mapErrors)
            fillErrorMap(got, reference, check);
    } catch (const Error& error) {
        check.comparison.incomparable = error.diagnostic().message;
        check.failure = error;
    }
}
} // namespace

HostArray loadExpected(const SourceFile& source, const Setup& setup, const Expectation& expectation, DType output)
{
    if (!expectation.expression.empty())
        return *record::computeExpected(source, setup, expectation).array;
    const std::string path = expectedPath(source, expectation);
    const std::string key = data::splitArrayPath(expectation.path).key;
    // Text has no dtype. Beside an integer output it is read as integers, which must be equal, unless the user has set
    // a tolerance or it holds a value that the output could not.
    if (isInteger(output) && !setup.rtol && !setup.atol) {
        try {
            return data::loadArray(path, key, output);
        } catch (const Error&) {
            return data::loadArray(path, key);
        }
    }
    return data::loadArray(path, key);
}

std::vector<OutputCheck> judging::checkOutputs(Engine& engine, const Analysis& analysis, const Reference& reference,
                                               bool mapErrors)
{
    std::vector<OutputCheck> checks;
    if (reference.pinned) {
        for (const auto& pinned : *reference.pinned)
            compareOutput(
                engine, analysis, [&](DType) -> const HostArray& { return pinned.second; }, mapErrors,
                checks.emplace_back(OutputCheck{pinned.first, reference.label}));
        return checks;
    }
    for (const Expectation& expectation : analysis.setup.expectations) {
        HostArray loaded;
        const auto load = [&](DType output) -> const HostArray& {
            return loaded = loadExpected(analysis.source, analysis.setup, expectation, output);
        };
        OutputCheck& check = checks.emplace_back(OutputCheck{expectation.name, expectation.expression});
        if (expectation.expression.empty()) {
            check.against = std::filesystem::path(expectation.path).filename();
            // A launch that is opened from a recording has files that the user never named.
            if (analysis.setup.name == "recorded" && check.against.starts_with("expected."))
                check.against = "the program's own " + expectation.name;
            check.file = expectedPath(analysis.source, expectation);
        }
        compareOutput(engine, analysis, load, mapErrors, check);
    }
    return checks;
}
} // namespace ks::api
