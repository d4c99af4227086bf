#include "core/plan/launch_advice.h"

#include "core/base/codes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <fmt/core.h>

namespace ks::planning {
namespace {
using Extents = std::array<std::int64_t, 3>;

Extents extentsOf(const Dim3& dim)
{
    return {dim.x, dim.y, dim.z};
}

/// The written arrays first.
std::vector<std::size_t> arraysByImportance(const KernelFacts& facts, const Launch& launch)
{
    std::vector<std::size_t> arrays;
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
        if (launch.arguments[i].buffer >= 0)
            arrays.push_back(i);
    }
    std::stable_partition(arrays.begin(), arrays.end(), [&facts](std::size_t i) { return facts.uses[i].written; });
    return arrays;
}

/// A shared tile that threadIdx indexes directly tells the block that the kernel was written for.
Dim3 preferredBlock(const KernelFacts& facts)
{
    const int axes = facts.mapping.gridAxes;
    Extents usual = axes == 1 ? Extents{256, 1, 1} : axes == 2 ? Extents{16, 16, 1} : Extents{8, 8, 4};
    Extents tiled{};
    for (std::size_t i = 0; i < facts.staticArrays.size(); ++i) {
        const std::vector<ir::Dependence>& indices = facts.mapping.staticArrays[i].axes;
        for (std::size_t axis = 0; axis < indices.size() && facts.staticArrays[i].space == ir::Space::Shared; ++axis) {
            std::int64_t extent = facts.staticArrays[i].shape[axis];
            extent = extent % 32 == 0 ? extent
                                      : static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(extent)));
            for (int along = 0; along < 3 && indices[axis].blocks == 0; ++along) {
                if ((indices[axis].threads >> along & 1U) != 0 && (axes > 1 || extent >= 32))
                    tiled[along] = tiled[along] == 0 ? extent : std::min(tiled[along], extent);
            }
        }
    }
    for (int along = 0; along < 3; ++along)
        usual[along] = tiled[along] != 0 ? std::min<std::int64_t>(tiled[along], along == 2 ? 64 : 1024) : usual[along];
    const std::int64_t limit = facts.kernel.maxThreads > 0 ? std::min(facts.kernel.maxThreads, 1024) : 1024;
    while (usual[0] * usual[1] * usual[2] > limit)
        *std::max_element(usual.rbegin(), usual.rend()) /= 2;
    return {usual[0], usual[1], usual[2]};
}

/// How many threads the grid needs along one axis for this array; nothing if its indices do not follow that axis.
std::optional<std::int64_t> threadsAlong(int along, const ir::ArrayAccess& access, const Shape& shape,
                                         std::int64_t blockExtent)
{
    std::optional<std::int64_t> count;
    bool perThread = false;
    for (std::size_t axis = 0; axis < access.axes.size(); ++axis) {
        if (access.axes[axis].blocks != 1U << along)
            continue;
        count = count.value_or(1) * shape[axis];
        perThread = perThread || access.axes[axis].threads != 0;
    }
    return count && !perThread ? std::optional(*count * blockExtent) : count;
}

Shape coverOf(const KernelFacts& facts, const Launch& launch)
{
    const std::vector<std::size_t> arrays = arraysByImportance(facts, launch);
    Shape cover;
    for (int along = 0; along < facts.mapping.gridAxes && !arrays.empty(); ++along) {
        std::optional<std::int64_t> threads;
        for (auto i = arrays.begin(); i != arrays.end() && !threads; ++i)
            threads = threadsAlong(along, facts.mapping.parameters[*i], launch.arguments[*i].layout.shape,
                                   extentsOf(launch.block)[along]);
        const Shape& first = launch.arguments[arrays[0]].layout.shape;
        cover.push_back(threads.value_or(facts.mapping.gridAxes == 1 ? elementCount(first)
                                         : along < std::ssize(first) ? first[along]
                                                                     : 1));
    }
    return cover;
}

/// coverOf as a rule that holds for other shapes too; empty unless each of its extents is one of an array's own.
std::vector<CoveredAxis> coverRule(const KernelFacts& facts, const Launch& launch)
{
    const std::vector<std::size_t> arrays = arraysByImportance(facts, launch);
    std::vector<CoveredAxis> rule;
    for (int along = 0; along < facts.mapping.gridAxes && !arrays.empty(); ++along) {
        const auto follows = [along](const ir::Dependence& index) { return index.blocks == 1U << along; };
        const auto array = std::find_if(arrays.begin(), arrays.end(), [&](std::size_t i) {
            return std::ranges::any_of(facts.mapping.parameters[i].axes, follows);
        });
        if (array == arrays.end())
            return {};
        const std::vector<ir::Dependence>& axes = facts.mapping.parameters[*array].axes;
        const auto first = std::ranges::find_if(axes, follows);
        const auto count = std::ranges::count_if(axes, follows);
        if (first->threads == 0 || (count != 1 && count != std::ssize(axes)))
            return {};
        rule.push_back({static_cast<int>(*array), count == 1 ? static_cast<int>(first - axes.begin()) : -1});
    }
    return rule;
}

Fix automaticGridFix(const KernelFacts& facts, const Launch& launch)
{
    const Shape cover = coverOf(facts, launch);
    std::string grid;
    for (std::size_t along = 0; along < cover.size(); ++along) {
        const std::int64_t threads = extentsOf(launch.block)[along];
        grid += fmt::format("{}{}", along == 0 ? "" : ",",
                            std::max<std::int64_t>((cover[along] + threads - 1) / threads, 1));
    }
    return {.title = "Use the grid " + grid, .setupEdits = {{"grid", grid}}};
}

void warnAboutHint(const Request& request, const SourceSpan& span, const std::string& name, std::string message,
                   Intent better, Translation& translation)
{
    const std::string hint(intentName(better));
    const auto& parameters = request.kernel.parameters;
    const auto parameter = std::find_if(parameters.begin(), parameters.end(),
                                        [&name](const ParameterInfo& info) { return info.name == name; });
    const SourceSpan fallback = parameter == parameters.end() ? request.kernel.span : parameter->span;
    translation.diagnostics.push_back(
        {.severity = Severity::Warning,
         .code = codes::kHintMismatch,
         .file = request.source.path,
         .span = span.line != 0 && span.file == 0 ? span : fallback,
         .message = std::move(message),
         .help = fmt::format("hint it '{}'", hint),
         .fixes = {{.title = fmt::format("Hint {} as {}", name, hint), .setupEdits = {{"hint:" + name, hint}}}}});
}
} // namespace

void chooseGeometry(const Request& request, const KernelFacts& facts, Launch& launch)
{
    // How much a row-per-block kernel covers depends on the block, so that is settled first.
    const Dim3 preferred = preferredBlock(facts);
    resolveGeometry(request, {}, launch, preferred);
    resolveGeometry(request, coverOf(facts, launch), launch, preferred);
    if (request.setup.geometry.grid.empty())
        launch.cover = coverRule(facts, launch);
    if (facts.kernel.maxThreads > 0 && launch.block.volume() > facts.kernel.maxThreads)
        throw Error(Fault::Usage, codes::kBadGeometry,
                    fmt::format("the block has {} threads, and the kernel's launch_bounds allow {}",
                                launch.block.volume(), facts.kernel.maxThreads),
                    "make the block smaller, or raise launch_bounds", request.source.path);
}

void adviseOnGrid(const Request& request, const KernelFacts& facts, const Launch& launch, Translation& translation)
{
    constexpr std::int64_t kLargeArray = std::int64_t{1} << 20;
    std::int64_t largest = 0;
    for (const std::size_t i : arraysByImportance(facts, launch)) {
        const Shape& shape = launch.arguments[i].layout.shape;
        largest = std::max(largest, elementCount(shape));
        const std::vector<ir::Dependence>& axes = facts.mapping.parameters[i].axes;
        for (std::size_t axis = 0; axis < axes.size() && !request.setup.geometry.grid.empty() && facts.uses[i].written;
             ++axis) {
            const std::int64_t threads =
                extentsOf(launch.grid)[axes[axis].axis] * extentsOf(launch.block)[axes[axis].axis];
            if (axes[axis].form != ir::Dependence::Form::Global || threads >= shape[axis] ||
                facts.mapping.readsGridSize)
                continue;
            const SourceSpan& write = facts.mapping.parameters[i].firstWrite;
            translation.diagnostics.push_back(
                {.severity = Severity::Warning,
                 .code = codes::kGridUncovered,
                 .file = request.source.path,
                 .span = write.line != 0 ? write : request.kernel.span,
                 .message =
                     fmt::format("the launch has {} threads along {}, so it reaches only part of the {} elements on "
                                 "axis {} of '{}'",
                                 threads, "xyz"[axes[axis].axis], shape[axis], axis, facts.kernel.variables[i].name),
                 .help = "use a larger grid, or loop with a stride of the grid's size",
                 .fixes = {automaticGridFix(facts, launch)}});
            return;
        }
    }
    const int multiprocessors = request.options.multiprocessors;
    if (largest < kLargeArray || launch.grid.volume() * 4 > multiprocessors)
        return;
    Diagnostic& idle = translation.diagnostics.emplace_back(
        Diagnostic{.severity = Severity::Warning,
                   .code = codes::kGridIdle,
                   .file = request.source.path,
                   .span = request.kernel.span,
                   .message = fmt::format("{} block{} can keep only that many of the GPU's {} multiprocessors busy",
                                          launch.grid.volume(), launch.grid.volume() == 1 ? "" : "s", multiprocessors),
                   .help = "split the work among more blocks"});
    if (facts.mapping.readsGridSize && !request.setup.geometry.grid.empty())
        idle.fixes.push_back(automaticGridFix(facts, launch));
}

void adviseOnHints(const Request& request, const KernelFacts& facts, const Launch& launch, Translation& translation)
{
    for (const std::size_t i : arraysByImportance(facts, launch)) {
        const Buffer& buffer = translation.plan.buffers[launch.arguments[i].buffer];
        const ir::ArrayUse& use = facts.uses[i];
        const ir::ArrayAccess& access = facts.mapping.parameters[i];
        const std::string& name = buffer.name;
        const std::int64_t count = elementCount(buffer.shape);
        const bool viewsAll = elementCount(launch.arguments[i].layout.shape) == count;
        if (buffer.intent == Intent::In && use.written)
            warnAboutHint(
                request, access.firstWrite, name,
                fmt::format("the kernel writes '{}', but it is hinted In, so the writes are not copied back", name),
                Intent::InOut, translation);
        else if (buffer.intent == Intent::Out && !use.written)
            warnAboutHint(
                request, access.firstRead, name,
                fmt::format("'{}' is hinted Out, but the kernel never writes it, so it comes back uninitialised", name),
                Intent::In, translation);
        else if (buffer.intent == Intent::Out && access.firstRead.line != 0)
            warnAboutHint(
                request, access.firstRead, name,
                fmt::format("the kernel reads '{}' before it writes it, but it is hinted Out, so it is not copied in",
                            name),
                Intent::InOut, translation);
        else if (buffer.intent == Intent::InOut && (!use.written || (!use.read && viewsAll)))
            translation.hints.push_back({name, use.written ? Intent::Out : Intent::In, count * buffer.element.size()});
    }
}
} // namespace ks::planning
