#include "core/passes/array/gufunc_body.h"
#include "core/passes/array/kernel_builder.h"
#include "core/passes/array/tuning.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::passes::array {
namespace {
std::int64_t rowLength(const LoopNest& nest, const BodyAnalysis& analysis)
{
    return analysis.rowParameter < 0 ? 0 : nest.operands[analysis.rowParameter].core.shape[0];
}

bool walksRows(const BodyAnalysis& analysis)
{
    return analysis.refusal.empty() && std::ranges::all_of(analysis.loops, [](const auto& entry) {
               return entry.second.alongRow && !entry.second.nested;
           });
}

int widestHeldSize(const LoopNest& nest, const BodyAnalysis& analysis)
{
    int size = analysis.held.empty() ? 4 : 1;
    for (const HeldRow& row : analysis.held)
        size = std::max(size, sizeOf(nest.operands[row.parameter].dtype));
    return size;
}

int rowVector(const LoopNest& nest, const BodyAnalysis& analysis)
{
    // A store that bypasses the registers is coalesced only if neighbouring threads have neighbouring elements.
    ir::Variables unheld = analysis.written;
    for (const HeldRow& row : analysis.held)
        unheld.erase(row.parameter);
    for (const auto& [loop, shared] : analysis.loops) {
        for (const int array : unheld) {
            if (shared.alongRow && ir::storesTo(loop->body, array))
                return 1;
        }
    }
    int vector = analysis.held.empty() ? 1 : 16 / widestHeldSize(nest, analysis);
    for (const HeldRow& row : analysis.held) {
        const ArrayLayout layout = layoutOf(nest, nest.operands[row.parameter]);
        while (vector > 1 && (layout.shape.back() % vector != 0 || !allowsVectors(layout, vector)))
            vector /= 2;
    }
    return vector;
}

TeamSchedule scheduleTeam(const LoopNest& nest, const BodyAnalysis& analysis, int mostThreads, bool portable)
{
    TeamSchedule team{.vector = portable ? 1 : rowVector(nest, analysis)};
    // An element narrower than a register still takes one.
    const int size = std::max(widestHeldSize(nest, analysis), 4);
    const int share = std::max(tuning::kRowBytesPerThread / size, team.vector);
    std::int64_t wanted = 1;
    for (const auto& [loop, shared] : analysis.loops)
        wanted = std::max(wanted,
                          shared.nested ? std::min<std::int64_t>(shared.rounds, 256) : divideUp(shared.rounds, share));
    const std::int64_t groups = divideUp(rowLength(nest, analysis), team.vector);
    // Two neighbours make a whole 32-byte sector of each access.
    if (team.vector > 1 && groups > 1)
        wanted = std::max<std::int64_t>(wanted, 2);
    team.threads = powerOfTwoFor(wanted, mostThreads);

    const auto arrays = static_cast<int>(std::max<std::size_t>(analysis.held.size(), 2));
    const auto groupsIn = [&](int bytes) { return std::max(2 * bytes / (arrays * size * team.vector), 1); };
    const auto fits = [&](int threads) {
        return divideUp(groups, threads) <= groupsIn(tuning::kWholeRowBytesPerThread);
    };
    // Smaller blocks share a multiprocessor, so that one loads while another computes.
    while (!portable && groups > 0 && team.threads > tuning::kUsualTeamThreads && fits(team.threads / 2))
        team.threads /= 2;
    team.streams = portable || !fits(team.threads);
    if (!team.streams)
        team.heldGroups = static_cast<int>(divideUp(groups, team.threads));
    else if (!portable && analysis.loops.size() > 1)
        team.heldGroups = groupsIn(tuning::kPartRowBytesPerThread);
    return team;
}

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

std::string describeTeam(const LoopNest& nest, const BodyAnalysis& analysis, const TeamSchedule& team)
{
    const std::string who = team.threads > tuning::kWarp    ? fmt::format("A block of {} threads", team.threads)
                            : team.threads == tuning::kWarp ? "A warp"
                            : team.threads > 1              ? fmt::format("A team of {} lanes", team.threads)
                                                            : "A thread";
    std::set<int> lines;
    std::set<std::string> totals;
    for (const auto& [loop, shared] : analysis.loops) {
        lines.insert(loop->span.line);
        for (const Accumulator& accumulator : shared.accumulators)
            totals.insert("'" + analysis.function.variables[accumulator.variable].name + "'");
    }
    std::string text =
        fmt::format("{} per item: the rounds of the {}", who, lines.size() > 1 ? "loops on lines " : "loop on line ");
    for (const int line : lines)
        text += (line == *lines.begin() ? "" : ", ") + std::to_string(line);
    text += totals.empty() ? " are independent" : " are independent but for reducing into ";
    for (const std::string& total : totals)
        text += (total == *totals.begin() ? "" : ", ") + total;
    if (!analysis.held.empty() && team.heldGroups > 0) {
        const std::int64_t held = std::int64_t{team.heldGroups} * team.threads * team.vector;
        text += team.streams ? fmt::format("; the first {} elements of each row stay in registers", held)
                             : "; each row stays in registers";
    }
    if (team.vector > 1)
        text += fmt::format("; accesses are {} bytes wide", team.vector * widestHeldSize(nest, analysis));
    return text + ".";
}

/// Rewrites the body for a team if that is possible and worth while. Returns the team's size.
int spreadIfPossible(ir::Module& module, int body, const LoopNest& nest,
                     const std::vector<std::vector<std::string>>& symbols, const Options& options, bool portable,
                     std::string& strategy)
{
    const BodyAnalysis analysis = analyseBody(module, body, nest, symbols, options.strictOrder);
    std::string refusal = analysis.refusal;
    if (refusal.empty() && !portable && itemsInterleave(nest))
        refusal = "neighbouring items are neighbours in memory, so their accesses coalesce as they are";
    if (refusal.empty()) {
        const TeamSchedule team =
            scheduleTeam(nest, analysis, options.threads > 0 ? options.threads : tuning::kMostTeamThreads, portable);
        if (team.threads > 1 || team.vector > 1) {
            strategy = describeTeam(nest, analysis, team);
            module.functions[body] = spreadBody(module, analysis, team);
            return team.threads;
        }
        refusal = "its loops are too short to share";
    }
    strategy = "A thread per item: " + refusal + ".";
    return 1;
}

KernelLaunch writeItemKernel(ir::Module& module, int body, const LoopNest& nest, int team, KernelStyle style,
                             const Options& options)
{
    style.threads = team > tuning::kWarp ? team : options.threads > 0 ? options.threads : tuning::kItemThreads;
    const int itemsPerBlock = style.threads / team;
    KernelBuilder kernel(module, options, style);
    Emitter& code = kernel.code();
    std::vector<Port> ports;
    for (const Operand& operand : nest.operands)
        ports.push_back(kernel.port(nest, operand));
    const auto shaped =
        std::find_if(ports.rbegin(), ports.rend(), [](const Port& port) { return port.value.type.isArray(); });
    const Unraveller axes = KernelBuilder::unraveller(*shaped, 0, nest.rank());

    const Expr item =
        code.let("item", itemsPerBlock == 1 ? kernel.blockIndex()
                                            : kernel.blockIndex() * itemsPerBlock + quotient(threadIndex(), team));
    // Threads that have ended hold up no shuffle, even if its mask names them.
    if (itemsPerBlock > 1)
        code.when(atMost(kernel.product(axes.extents), item),
                  [&] { code.emit(ir::statement(ir::Stmt::Kind::Return)); });
    const Exprs index = kernel.unravel(axes, item);
    Exprs arguments;
    for (const Port& port : ports)
        arguments.push_back(kernel.element(port, index));
    const Expr call = kernel.call(body, std::move(arguments));
    if (call.op == ir::Op::Call)
        code.emit(ir::evaluate(call));
    return kernel.finish(divideUp(elementCount(nest.shape), itemsPerBlock));
}

/// For a body that walks along rows: kernels whose teams hold a whole row of up to four times the one before.
std::vector<PortableKernel> rowKernels(ir::Module& module, int body, const LoopNest& nest,
                                       const std::vector<std::vector<std::string>>& symbols, const Options& options)
{
    constexpr int kHeld = 16;
    const BodyAnalysis analysis = analyseBody(module, body, nest, symbols, options.strictOrder);
    if (!walksRows(analysis) || analysis.rowParameter < 0 || options.threads > 0)
        return {};
    const int most = analysis.held.size() * widestHeldSize(nest, analysis) > 16 ? kHeld / 2 : kHeld;
    // With a stride that is known, a thread's accesses need no arithmetic of their own.
    KernelStyle style{.wide = true, .portable = true, .dense = {nest.operands[analysis.rowParameter].name}};
    for (const Operand& operand : nest.operands) {
        if (operand.role == Role::Output)
            style.dense.push_back(operand.name);
    }
    std::vector<PortableKernel> kernels;
    const std::pair<int, int> sizes[] = {{2, 4}, {8, 4}, {8, most}, {32, most}, {128, most}, {256, most}, {512, most}};
    for (const auto& [threads, held] : sizes) {
        const TeamSchedule team{.threads = threads, .heldGroups = held, .streams = threads == 512};
        module.functions.push_back(spreadBody(module, analysis, team));
        style.suffix = team.streams ? "_long" : fmt::format("_upto{}", threads * held);
        const KernelLaunch launch = writeItemKernel(module, static_cast<int>(module.functions.size()) - 1,
                                                    portableNest(nest, 1), threads, style, options);
        kernels.push_back({.entry = launch.function,
                           .wide = true,
                           .threads = launch.threads,
                           .itemsPerBlock = launch.threads / threads,
                           .rowOperand = analysis.rowParameter,
                           .longestRow = team.streams ? kNarrowLimit : std::int64_t{threads} * held});
    }
    return kernels;
}

LoopNest collapsedItems(LoopNest nest)
{
    if (collapseAxes(nest, 0, nest.rank()) == 0)
        insertUnitAxis(nest, 0);
    return nest;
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
    Lowered lowered;
    const int team = spreadIfPossible(module, body, nest, symbols, options, false, lowered.strategy);
    lowered.launches.push_back(writeItemKernel(module, body, nest, team, {.wide = isWide(nest)}, options));
    return lowered;
}

Lowered lowerPerItem(ir::Module& module, int body, LoopNest nest, const Options& options)
{
    nest = collapsedItems(std::move(nest));
    return {.launches = {writeItemKernel(module, body, nest, 1, {.wide = isWide(nest)}, options)}};
}

bool gufuncSuitsOptimiser(const ir::Module& module, int body, const LoopNest& nest,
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
    const BodyAnalysis analysis = analyseBody(module, body, items, symbols, options.strictOrder);
    const bool rowsAreDense = input->core.strides == Shape{1} && std::ranges::count(input->strides, 0) == 0;
    return !walksRows(analysis) || !rowsAreDense || count < tuning::kLeastTeams;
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
    std::string strategy;
    const int team = spreadIfPossible(module, body, nest, symbols, options, false, strategy);
    const KernelLaunch launch =
        writeItemKernel(module, body, nest, team, {.suffix = "_tuned", .wide = isWide(nest)}, options);
    PortableKernel kernel{launch.function, 1, 1, isWide(nest), launch.threads, launch.threads / team};
    for (const Operand& operand : nest.operands)
        kernel.tunedFor.push_back(operand.role == Role::Scalar ? ArrayLayout{} : layoutOf(nest, operand));
    return kernel;
}

std::vector<PortableKernel> portableGufunc(ir::Module& module, int body, const LoopNest& nest,
                                           const std::vector<std::vector<std::string>>& symbols, const Options& options)
{
    std::vector<PortableKernel> kernels = rowKernels(module, body, nest, symbols, options);
    std::string strategy;
    const int team = spreadIfPossible(module, body, nest, symbols, options, true, strategy);
    for (const int rank : {1, tuning::kPortableRank}) {
        const KernelStyle style{.suffix = rank == 1 ? "_flat" : "_general", .wide = true, .portable = true};
        const KernelLaunch launch = writeItemKernel(module, body, portableNest(nest, rank), team, style, options);
        kernels.push_back({launch.function, rank, 1, true, launch.threads, launch.threads / team});
    }
    return kernels;
}
} // namespace ks::passes::array
