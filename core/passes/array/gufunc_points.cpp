#include "core/passes/array/gufunc_points.h"

#include "core/passes/array/tuning.h"
#include "core/passes/nest/touches.h"

#include <algorithm>
#include <cctype>

namespace ks::passes::array {
namespace {
/// For a loop whose bounds come from data.
constexpr std::int64_t kGuessedRounds = 256;

std::vector<const ir::Stmt*> sharedLoops(const GufuncNest& gufunc)
{
    std::vector<const ir::Stmt*> loops;
    ir::forEachStmt(gufunc.nest.function.body, [&](const ir::Stmt& stmt) {
        if (gufunc.sharing.find(stmt) != nullptr)
            loops.push_back(&stmt);
    });
    return loops;
}

/// What the shared loops ask of a team.
struct Rows {
    std::int64_t length = 0;
    int vector = kWidestAccess;
    int size = 4; ///< Of the widest element. One that is narrower than a register still takes one.
    std::set<int> arrays;
    bool nested = false; ///< A round is itself a loop.
};

Rows rowsOf(const GufuncNest& gufunc)
{
    const nest::Nest& nest = gufunc.nest;
    std::int64_t longest = 0;
    for (const auto& [variable, array] : nest.arrays) {
        for (auto extent = array.extents.begin() + array.ownAxes; extent != array.extents.end(); ++extent)
            longest = std::max(longest, nest.symbols.usual(*extent));
    }
    Rows rows;
    for (const ir::Stmt* loop : sharedLoops(gufunc)) {
        const std::optional<nest::Rounds> rounds = nest.symbols.roundsOf(*loop);
        const std::int64_t end = rounds ? nest.symbols.usual(*rounds).high : std::min(longest, kGuessedRounds);
        rows.length = std::max(rows.length, end);
        rows.nested = rows.nested || ir::containsLoop(loop->body);
        while (end % rows.vector != 0 || (!rounds && rows.vector > 1))
            rows.vector /= 2;
        for (const auto& [array, touches] : nest::touchesIn(nest, loop->body)) {
            const auto moves = [loop](const nest::Touch& touch) {
                return !touch.address || follows(*touch.address, loop->target);
            };
            if (std::ranges::none_of(touches, moves))
                continue;
            rows.arrays.insert(array);
            rows.vector = std::min(rows.vector, nest.arrays.at(array).vector);
            rows.size = std::max(rows.size, sizeOf(nest.variable(array).type.dtype));
        }
    }
    rows.vector = rows.arrays.empty() ? 1 : rows.vector;
    return rows;
}
} // namespace

bool GufuncNest::walksRows() const
{
    return !sharing.loops.empty() && sharing.obstacles.empty() &&
           std::ranges::all_of(sharedLoops(*this), [this](const ir::Stmt* loop) {
               return nest.symbols.roundsOf(*loop) && !ir::containsLoop(loop->body) &&
                      sharing.find(*loop)->scans.empty();
           });
}

GufuncNest gufuncNest(const ir::Module& module, int body, const LoopNest& items, const CoreNames& symbols,
                      const GufuncForm& form, const Options& options)
{
    KernelBuilder kernel(module, options, form.style);
    const std::vector<Port> ports = kernel.ports(items);
    GufuncNest gufunc;
    const auto extent = [&](const std::string& name, int operand, int axis, Bounds bounds) {
        bounds.usual = layoutOf(items, items.operands[operand]).shape[axis];
        Affine size = kernel.size(name, ir::extent(ports[operand].value, axis), bounds);
        gufunc.extents[size.terms.begin()->first] = {operand, axis};
        return size;
    };
    std::map<std::string, Affine> sizes;
    for (int k = 0; k < std::ssize(ports) && form.style.portable; ++k) {
        for (int axis = 0; axis < std::ssize(symbols[k]); ++axis) {
            const std::string& name = symbols[k][axis];
            if (std::isdigit(static_cast<unsigned char>(name[0])) != 0)
                continue;
            if (!sizes.contains(name))
                sizes[name] = extent(name, k, items.rank() + axis, form.cores);
            kernel.nest().arrays.at(ports[k].value.index).extents[items.rank() + axis] = sizes.at(name);
        }
    }
    const int output = static_cast<int>(ports.size()) - 1;
    Exprs index;
    for (int axis = 0; axis < items.rank() && form.lifts; ++axis) {
        const std::string number = items.rank() > 1 ? std::to_string(axis) : "";
        index.push_back(
            kernel.axis(kItemAxis + number, extent("count" + number, output, axis, {.most = form.mostItems})));
    }
    if (!form.lifts) {
        index = kernel.items(KernelBuilder::unraveller(ports[output], 0, items.rank()), elementCount(items.shape));
        gufunc.extents[kernel.nest().axes[0].points.end().terms.begin()->first] = {output, 0};
    }
    kernel.beginBody();
    Exprs arguments;
    for (const Port& port : ports)
        arguments.push_back(kernel.element(port, index));
    kernel.code().emit(ir::evaluate(kernel.call(body, std::move(arguments))));
    gufunc.nest = kernel.takeNest();
    nest::openUp(gufunc.nest, form.lifts);
    gufunc.sharing = nest::findSharing(gufunc.nest, !options.strictOrder);
    return gufunc;
}

AxisSchedule teamFor(const GufuncNest& gufunc, int mostThreads, bool portable)
{
    const Rows rows = rowsOf(gufunc);
    AxisSchedule team{std::string(kLoopsAxis)};
    if (rows.nested) {
        team.threads = powerOfTwoFor(rows.length, std::min(mostThreads, tuning::kUsualTeamThreads));
        return team;
    }
    team.run = rows.vector;
    const std::int64_t groups = divideUp(rows.length, team.run);
    const std::int64_t wanted = divideUp(rows.length, std::max(tuning::kRowBytesPerThread / rows.size, team.run));
    // Two neighbours make a whole 32-byte sector of each access.
    team.threads = powerOfTwoFor(std::max<std::int64_t>(wanted, team.run > 1 && groups > 1 ? 2 : 1), mostThreads);
    const auto arrays = static_cast<int>(std::max<std::size_t>(rows.arrays.size(), 2));
    const auto groupsIn = [&](int bytes) { return std::max(2 * bytes / (arrays * rows.size * team.run), 1); };
    // Each group of a scan costs its own exchange among the team.
    const bool scans = std::ranges::any_of(gufunc.sharing.loops, [](const auto& loop) { return !loop.scans.empty(); });
    const int mostGroups = scans ? tuning::kStreamUnroll : groupsIn(tuning::kWholeRowBytesPerThread);
    // Smaller blocks share a multiprocessor, so that one loads while another computes.
    while (!portable && team.threads > tuning::kUsualTeamThreads && divideUp(groups, team.threads / 2) <= mostGroups)
        team.threads /= 2;
    if (!portable && divideUp(groups, team.threads) <= mostGroups)
        team.groups = static_cast<int>(std::max<std::int64_t>(divideUp(groups, team.threads), 1));
    else if (!portable && !scans && gufunc.sharing.loops.size() > 1)
        team.groups = groupsIn(tuning::kPartRowBytesPerThread);
    else
        team.groups = tuning::kStreamUnroll;
    return team;
}

Schedule withTeams(const GufuncNest& gufunc, AxisSchedule team, int threads)
{
    // The teams that the last block has too many repeat the last item. If they cannot, each team is a block.
    if (team.threads > 1 && !nest::mayRepeatPoints(gufunc.nest))
        threads = team.threads = std::max(team.threads, kWarp);
    const int block = team.threads > kWarp ? team.threads : threads > 0 ? threads : tuning::kItemThreads;
    return {.axes = {team, {kItemAxis, block / team.threads}}, .regroup = gufunc.sharing.longestSum > 0};
}
} // namespace ks::passes::array
