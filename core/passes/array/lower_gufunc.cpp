#include "core/passes/array/gufunc_points.h"
#include "core/passes/array/tuning.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::passes::array {
namespace {
/// Whether many items lie side by side in memory, so that a thread for each reads in a coalesced way.
bool itemsInterleave(const LoopNest& nest)
{
    const Operand* input = largestInput(nest);
    if (input == nullptr || input->core.shape.empty() || nest.shape.back() < 4096)
        return false;
    const bool smallOutputs = std::all_of(nest.operands.begin(), nest.operands.end(), [](const Operand& operand) {
        return operand.role != Role::Output || elementCount(operand.core.shape) == 1;
    });
    return smallOutputs && std::abs(input->strides.back()) == 1;
}

std::string describeThread(const std::string& why)
{
    return "A thread per item: " + why + ".";
}

std::string describeTeam(const GufuncNest& gufunc, const AxisSchedule& team)
{
    const std::string who = team.threads > kWarp    ? fmt::format("A block of {} threads", team.threads)
                            : team.threads == kWarp ? "A warp"
                                                    : fmt::format("A team of {} lanes", team.threads);
    std::set<int> lines;
    std::set<std::string> totals;
    std::set<std::string> scans;
    for (const nest::SharedLoop& loop : gufunc.sharing.loops) {
        lines.insert(loop.span.line);
        for (const nest::Accumulator& total : loop.totals)
            totals.insert("'" + gufunc.nest.function.variables[total.variable].name + "'");
        for (const nest::Accumulator& scan : loop.scans)
            scans.insert("'" + gufunc.nest.function.variables[scan.variable].name + "'");
    }
    std::string text = fmt::format("{} per item: the rounds of the {} {} are independent", who,
                                   lines.size() > 1 ? "loops on lines" : "loop on line", fmt::join(lines, ", "));
    if (!totals.empty())
        text += fmt::format(" but for reducing into {}", fmt::join(totals, ", "));
    if (!scans.empty())
        text += fmt::format(" {} a parallel scan for {}", totals.empty() ? "but for" : "and", fmt::join(scans, ", "));
    if (team.perThread() > 1)
        text += fmt::format("; each thread takes {} rounds at a time", team.perThread());
    return text + (team.run > 1 ? fmt::format(", {} of them in one access.", team.run) : ".");
}

/// The body stays a function of its own.
KernelLaunch writePerItem(ir::Module& module, int body, const LoopNest& items, const KernelStyle& style,
                          const Options& options)
{
    KernelBuilder kernel(module, options, style);
    const std::vector<Port> ports = kernel.ports(items);
    const auto shaped =
        std::find_if(ports.rbegin(), ports.rend(), [](const Port& port) { return port.value.type.isArray(); });
    const Exprs index = kernel.beginPlain(KernelBuilder::unraveller(*shaped, 0, items.rank()),
                                          options.threads > 0 ? options.threads : tuning::kItemThreads);
    Exprs arguments;
    for (const Port& port : ports)
        arguments.push_back(kernel.element(port, index));
    if (const Expr call = kernel.call(body, std::move(arguments)); call.op == ir::Op::Call)
        kernel.code().emit(ir::evaluate(call));
    return kernel.finishPlain(module, elementCount(items.shape));
}

/// Has each access take its item's part of the array first, so that a fault is told in the indices that the user wrote.
void indexWithinItems(ir::Function& kernel, ir::Block& block, int loopRank)
{
    ir::Block result;
    for (ir::Stmt& stmt : block) {
        const auto narrow = [&](Exprs& operands) {
            Expr view = operands[0];
            if (view.op != ir::Op::Variable || view.index >= kernel.parameterCount || view.type.rank == loopRank)
                return;
            const std::string name = kernel.variables[view.index].name;
            for (int axis = 1; axis <= loopRank; ++axis)
                view = ir::subarray(std::move(view), 0, std::move(operands[axis]));
            operands.erase(operands.begin() + 1, operands.begin() + 1 + loopRank);
            operands[0] = ir::variable(kernel, ir::addVariable(kernel, name, view.type));
            result.push_back(ir::assign(operands[0].index, std::move(view)));
            result.back().span = stmt.span;
        };
        for (Expr& operand : stmt.args) {
            ir::forEachNode(operand, [&narrow](Expr& expr) {
                if (expr.op == ir::Op::Load || expr.op == ir::Op::LoadVector || expr.op == ir::Op::Atomic)
                    narrow(expr.args);
            });
        }
        if (stmt.kind == ir::Stmt::Kind::Store)
            narrow(stmt.args);
        indexWithinItems(kernel, stmt.body, loopRank);
        indexWithinItems(kernel, stmt.orElse, loopRank);
        result.push_back(std::move(stmt));
    }
    block = std::move(result);
}

struct ItemKernel {
    Lowered lowered;
    std::int64_t itemsPerBlock = 0;
};

constexpr const char* kNoLongLoop = "it has no long loop to share";

/// Writes the body into the kernel. Gives nothing if it is better called, and throws nest::Refusal if it must be.
std::optional<ItemKernel> writeTeams(ir::Module& module, int body, const LoopNest& items, const CoreNames& symbols,
                                     const KernelStyle& style, const Options& options)
{
    GufuncNest gufunc = gufuncNest(module, body, items, symbols, {style}, options);
    if (!gufunc.sharing.obstacles.empty())
        throw nest::Refusal(gufunc.sharing.obstacles[0]);
    if (gufunc.nest.solitary && gufunc.sharing.loops.empty())
        throw nest::Refusal(*gufunc.nest.solitary);
    AxisSchedule team =
        teamFor(gufunc, options.threads > 0 ? options.threads : tuning::kMostTeamThreads, style.portable);
    if (team.threads <= 1 && (!gufunc.sharing.loops.empty() || style.portable))
        return std::nullopt;
    if (style.portable && (items.rank() > 1 || !gufunc.walksRows()))
        team.groups = 1;
    const Schedule schedule = withTeams(gufunc, team, options.threads);
    const std::string strategy =
        team.threads > 1 ? describeTeam(gufunc, schedule.axes[0]) : describeThread(kNoLongLoop);
    ItemKernel kernel{applyTo(module, std::move(gufunc.nest), schedule), schedule.along(kItemAxis).threads};
    kernel.lowered.strategy = strategy;
    if (ir::Function& written = module.functions[kernel.lowered.launches[0].function]; options.ownIndices)
        indexWithinItems(written, written.body, items.rank());
    return kernel;
}

/// Gives each item a team if that is possible and worth while, and otherwise a thread.
ItemKernel writeItems(ir::Module& module, int body, const LoopNest& items, const CoreNames& symbols,
                      const KernelStyle& style, const Options& options)
{
    std::string why = kNoLongLoop;
    try {
        if (!style.portable && itemsInterleave(items))
            why = "neighbouring items are neighbours in memory, so their accesses coalesce as they are";
        else if (std::optional<ItemKernel> kernel = writeTeams(module, body, items, symbols, style, options))
            return std::move(*kernel);
    } catch (const nest::Refusal& refusal) {
        why = fmt::format("on line {}, {}", refusal.obstacle.span.line, refusal.obstacle.text);
    }
    const KernelLaunch launch = writePerItem(module, body, items, style, options);
    return {{.launches = {launch}, .strategy = describeThread(why)}, launch.threads};
}
} // namespace

std::vector<ir::Type> gufuncParameters(const LoopNest& nest, bool portable)
{
    const LoopNest items = collapsedItems(nest);
    const bool wide = portable || isWide(items);
    std::vector<ir::Type> types;
    for (const Operand& operand : items.operands) {
        const auto rank = static_cast<int>(operand.core.shape.size());
        const bool dense = !portable && isDense(layoutOf(items, operand), Order::C);
        types.push_back(rank == 0 ? ir::Type::scalar(operand.dtype)
                                  : ir::Type::array(operand.dtype, rank, dense ? Layout::C : Layout::Any, wide));
    }
    return types;
}

Lowered lowerGufunc(ir::Module& module, int body, LoopNest nest, const std::vector<std::vector<std::string>>& symbols,
                    const Options& options)
{
    nest = collapsedItems(std::move(nest));
    return writeItems(module, body, nest, symbols, {.wide = isWide(nest)}, options).lowered;
}

Lowered lowerPerItem(ir::Module& module, int body, LoopNest nest, const Options& options)
{
    nest = collapsedItems(std::move(nest));
    return {.launches = {writePerItem(module, body, nest, {.wide = isWide(nest)}, options)}};
}

bool gufuncSuitsModel(const ir::Module& module, int body, const LoopNest& nest,
                      const std::vector<std::vector<std::string>>& symbols, const Options& options)
{
    const LoopNest items = collapsedItems(nest);
    const std::int64_t count = elementCount(items.shape);
    std::int64_t core = 1;
    for (const Operand& operand : items.operands)
        core = std::max(core, elementCount(operand.core.shape));
    const Operand* input = largestInput(items);
    if (input == nullptr || count * core < tuning::kOptimisedElements)
        return false;
    const bool rowsAreDense = input->core.strides == Shape{1} && std::ranges::count(input->strides, 0) == 0;
    try {
        return !rowsAreDense || count < tuning::kLeastTeams ||
               !gufuncNest(module, body, items, symbols, {{.wide = isWide(items)}}, options).walksRows();
    } catch (const nest::Refusal&) {
        return false;
    }
}

bool hasTunedGufunc(const LoopNest& nest)
{
    const LoopNest items = collapsedItems(nest);
    return items.rank() == 1 && items.shape[0] > 1 &&
           std::all_of(items.operands.begin(), items.operands.end(), [](const Operand& operand) {
               return operand.offset == 0 && elementCount(operand.core.shape) > 0;
           });
}

PortableKernel tunedGufunc(ir::Module& module, int body, LoopNest nest,
                           const std::vector<std::vector<std::string>>& symbols, const Options& options)
{
    nest = collapsedItems(std::move(nest));
    const ItemKernel written = writeItems(module, body, nest, symbols, {"_tuned", isWide(nest)}, options);
    const KernelLaunch& launch = written.lowered.launches[0];
    PortableKernel kernel{launch.function, 1, 1, isWide(nest), launch.threads, written.itemsPerBlock};
    for (const Operand& operand : nest.operands)
        kernel.tunedFor.push_back(operand.role == Role::Scalar ? ArrayLayout{} : layoutOf(nest, operand));
    return kernel;
}

std::vector<PortableKernel> portableGufunc(ir::Module& module, int body, const LoopNest& nest,
                                           const std::vector<std::vector<std::string>>& symbols, const Options& options)
{
    std::vector<PortableKernel> kernels = specialGufuncs(module, body, nest, symbols, options);
    for (const int rank : {1, tuning::kPortableRank}) {
        const KernelStyle style{rank == 1 ? "_flat" : "_general", true, true, 1};
        const ItemKernel written = writeItems(module, body, portableNest(nest, rank), symbols, style, options);
        const KernelLaunch& launch = written.lowered.launches[0];
        kernels.push_back({launch.function, rank, 1, true, launch.threads, written.itemsPerBlock});
    }
    return kernels;
}
} // namespace ks::passes::array
