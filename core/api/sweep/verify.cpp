#include "core/api/sweep/verify.h"

#include "core/data/array_file.h"
#include "core/data/compare.h"
#include "core/data/file_io.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>

namespace ks::api::sweeping {
Outputs fetchOutputs(Engine& engine, const LaunchPlan& plan)
{
    Outputs outputs;
    for (const Launch& launch : plan.launches) {
        const Entry& entry = plan.programs[launch.program].entries[launch.entry];
        for (std::size_t k = 0; k < launch.arguments.size(); ++k) {
            const int index = launch.arguments[k].buffer;
            if (index < 0 || !entry.parameters[k].written)
                continue;
            const Buffer& buffer = plan.buffers[index];
            if (!buffer.scratch && buffer.intent != Intent::In && !outputs.contains(buffer.name))
                outputs[buffer.name] = engine.fetch(index, Stage::After);
        }
    }
    return outputs;
}

Outputs loadExpectations(const SourceFile& source, const Setup& setup)
{
    const std::string folder = std::filesystem::path(source.path).parent_path().string();
    Outputs outputs;
    for (const Expectation& expectation : setup.expectations) {
        const data::ArrayPath file = data::splitArrayPath(expectation.path);
        outputs[expectation.name] = data::loadArray(data::resolvePath(folder, file.path), file.key);
    }
    return outputs;
}

std::string findDifference(Engine& engine, const LaunchPlan& plan, const Setup& setup, const Outputs& expected)
{
    for (const auto& entry : expected) {
        const auto buffer = std::find_if(plan.buffers.begin(), plan.buffers.end(),
                                         [&](const Buffer& other) { return other.name == entry.first; });
        if (buffer == plan.buffers.end())
            return fmt::format("there is no array named '{}'", entry.first);
        const HostArray got = engine.fetch(static_cast<int>(buffer - plan.buffers.begin()), Stage::After);
        if (got == entry.second)
            continue;
        const data::Comparison comparison = data::compareArrays(got, entry.second, {setup.rtol, setup.atol});
        if (!comparison.matches())
            return fmt::format("'{}': {}", entry.first, data::describe(comparison));
    }
    return {};
}
} // namespace ks::api::sweeping
