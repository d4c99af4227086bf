#include "tests/arrays/special_launches.h"

#include <algorithm>

namespace ks::test {
namespace {
/// The buffer with the kernel's loop axes, and then its core axes.
ArrayLayout viewOf(const Buffer& buffer, std::size_t coreRank, const Shape& loop)
{
    const ArrayLayout whole = denseLayout(buffer.shape, buffer.order);
    const std::size_t own = whole.shape.size() - coreRank;
    ArrayLayout view{loop, Shape(loop.size())};
    for (std::size_t axis = 0; axis < whole.shape.size(); ++axis) {
        if (axis >= own) {
            view.shape.push_back(whole.shape[axis]);
            view.strides.push_back(whole.strides[axis]);
        } else if (whole.shape[axis] > 1) {
            view.strides[loop.size() - own + axis] = whole.strides[axis];
        }
    }
    return view;
}

/// Nothing if the kernel does not take the call.
std::optional<LaunchPlan> planFor(const api::Translation& exported, const PortableKernel& kernel,
                                  std::vector<Buffer> buffers)
{
    const std::vector<PortableOperand>& operands = exported.portable.operands;
    const SpecialLaunch& special = kernel.special;
    buffers.resize(operands.size());
    Shape loop = buffers.back().shape;
    loop.resize(loop.size() - operands.back().core.size());
    loop.insert(loop.begin(), kernel.rank - loop.size(), 1);
    if (special.mostItems > 0 && elementCount(loop) > special.mostItems)
        return std::nullopt;
    Launch launch{.entry = kernel.entry, .grid = {1}, .block = {kernel.threads}};
    for (int k = 0; k < std::ssize(operands); ++k) {
        ArrayLayout view = viewOf(buffers[k], operands[k].core.size(), loop);
        if (special.longest > 0 && std::any_of(view.shape.begin() + kernel.rank, view.shape.end(),
                                               [&special](std::int64_t extent) { return extent > special.longest; }))
            return std::nullopt;
        const int rank = exported.plan.programs[0].entries[kernel.entry].parameters[k].rank;
        view.shape.resize(rank, 1);
        view.strides.resize(rank, 1);
        launch.arguments.push_back({k, view});
    }
    for (const SpecialLaunch::Side& side : special.cover) {
        const std::int64_t extent = side.operand < 0 ? 0 : launch.arguments[side.operand].layout.shape[side.axis];
        launch.grid.x *= (std::max<std::int64_t>(extent + side.added, 0) + side.perBlock - 1) / side.perBlock;
    }
    for (const std::int64_t bytes : special.scratchBytes) {
        const ElementType element = exported.plan.programs[0].entries[kernel.entry].parameters[buffers.size()].element;
        const Shape shape{bytes / element.size()};
        launch.arguments.push_back({static_cast<int>(buffers.size()), {shape, {1}}});
        buffers.push_back(
            {.name = std::to_string(buffers.size()), .element = element, .shape = shape, .scratch = true});
    }
    LaunchPlan plan{exported.plan.programs, std::move(buffers)};
    for (const SpecialLaunch::Pass& pass :
         special.passes.empty() ? std::vector<SpecialLaunch::Pass>{{kernel.entry}} : special.passes) {
        plan.launches.push_back(launch);
        plan.launches.back().entry = pass.entry;
        plan.launches.back().grid.x *= std::max<std::int64_t>(pass.split / elementCount(loop), 1);
    }
    return plan;
}
} // namespace

QString trySpecialKernels(const api::Translation& exported, const Call& direct, std::set<int>& launched)
{
    for (const PortableKernel& kernel : exported.portable.kernels) {
        const std::optional<LaunchPlan> plan =
            kernel.isSpecial() ? planFor(exported, kernel, direct.translation.plan.buffers) : std::nullopt;
        if (!plan)
            continue;
        launched.insert(kernel.entry);
        std::map<std::string, HostArray> buffers;
        QString complaint = simulateChecked(*plan, buffers, direct.meant);
        complaint += difference(buffers["out"], direct.result(), 1e-4);
        if (!complaint.isEmpty())
            return QString::fromStdString(exported.plan.programs[0].entries[kernel.entry].name + " on " +
                                          formatShape(direct.result().shape) + ": ") +
                   complaint;
    }
    return {};
}
} // namespace ks::test
