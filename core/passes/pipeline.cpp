#include "core/passes/pipeline.h"

#include "core/base/codes.h"
#include "core/ir/verify.h"
#include "core/model/abi.h"
#include "core/passes/narrow_integers.h"
#include "core/passes/storage_floats.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fmt/format.h>

namespace ks::passes {
namespace {
/// Marks the kernels in which a thread's position in the whole grid always fits in 32 bits.
void boundGrids(Unit& unit)
{
    for (const LaunchShape& launch : unit.launches) {
        const auto isNarrow = [&launch](const LaunchShape& other) {
            const std::int64_t widest =
                std::max({other.grid.x * other.block.x, other.grid.y * other.block.y, other.grid.z * other.block.z});
            return other.function != launch.function || widest <= kNarrowLimit;
        };
        if (!launch.anySize)
            unit.module.functions[launch.function].narrowGrid = std::ranges::all_of(unit.launches, isNarrow);
    }
}

constexpr auto kPasses = std::to_array<Pass>({
    {"widen-storage-floats", [](Unit& unit) { widenStorageFloats(unit.module); }},
    {"bound-grids", boundGrids},
    {"narrow-integers", [](Unit& unit) { narrowIntegers(unit.module); }, &Options::narrowIntegers},
});

void requireWellFormed(const ir::Module& module, std::string_view after)
{
    if (const std::vector<std::string> problems = ir::verify(module); !problems.empty())
        throw Error(Fault::Environment, codes::kBadIr,
                    fmt::format("the IR is malformed after {}: {}", after, problems.front()),
                    "this is a bug in Kernelsmith; please report it with the file");
}
} // namespace

std::span<const Pass> passList()
{
    return kPasses;
}

void run(Unit& unit, const Options& options)
{
    const bool verifying = std::getenv("KSMITH_VERIFY_IR") != nullptr;
    if (verifying)
        requireWellFormed(unit.module, "typing");
    for (const Pass& pass : kPasses) {
        if (pass.enabled != nullptr && !(options.*pass.enabled))
            continue;
        pass.run(unit);
        if (verifying)
            requireWellFormed(unit.module, pass.name);
    }
}
} // namespace ks::passes
