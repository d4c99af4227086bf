#include "core/passes/nest/work.h"

#include "core/passes/nest/apply.h"
#include "core/passes/nest/fold.h"
#include "core/passes/nest/lift.h"
#include "core/passes/nest/tiles.h"

#include <algorithm>
#include <cmath>

namespace ks::passes::nest {
namespace {
/// For a loop whose bounds come from data.
constexpr std::int64_t kGuessedRounds = 32;

double instructionsOf(const Nest& nest, const Expr& expr)
{
    if (expr.args.empty() || nest.symbols.affine(expr))
        return 0;
    const bool fuses = (expr.op == Op::Add || expr.op == Op::Subtract) &&
                       std::ranges::any_of(expr.args, [](const Expr& each) { return each.op == Op::Multiply; });
    double count = 1;
    if (expr.op == Op::Library || expr.op == Op::ComplexMath || expr.op == Op::Call)
        count = 14;
    else if (expr.op == Op::Divide || expr.op == Op::FloorDivide || expr.op == Op::FloorModulo ||
             expr.op == Op::Remainder)
        count = 8;
    else if (fuses || expr.op == Op::Load || expr.op == Op::TupleItem)
        count = 0;
    count *= expr.type.is(DType::F64) ? 2 : 1;
    for (const Expr& operand : expr.args)
        count += instructionsOf(nest, operand);
    return count;
}

Rounds usualRounds(const Nest& nest, const Stmt& loop)
{
    return nest.symbols.usual(nest.symbols.roundsOf(loop).value_or(Rounds{0, kGuessedRounds}));
}

/// Calls `visit` on the block's statements, but for those that enclose shared loops, in whose place it takes theirs.
void forEachStep(const Nest& nest, const Sharing& sharing, const Block& block, double repeats,
                 const std::function<void(const Stmt&, double repeats)>& visit)
{
    for (const Stmt& stmt : block) {
        if (!sharing.encloses(stmt)) {
            visit(stmt, repeats);
            continue;
        }
        const double rounds = stmt.kind == Kind::If ? 1 : static_cast<double>(usualRounds(nest, stmt).count());
        forEachStep(nest, sharing, stmt.body, repeats * rounds, visit);
        forEachStep(nest, sharing, stmt.orElse, repeats, visit);
    }
}

class StretchCounter {
public:
    StretchCounter(const Nest& nest, int counter) : m_nest(nest)
    {
        for (const Axis& axis : nest.axes)
            m_symbols.push_back(axis.variable);
        m_symbols.push_back(counter);
    }

    void count(ir::Statements block, double repeats, Stretch& stretch)
    {
        for (const Stmt& stmt : block) {
            const Stmt own{.kind = stmt.kind, .args = stmt.args};
            for (const Expr& operand : stmt.args)
                stretch.instructions += repeats * instructionsOf(m_nest, operand);
            for (const auto& [array, touches] : touchesIn(m_nest, ir::only(own))) {
                for (const Touch& touch : touches)
                    add(touch, repeats, stretch);
            }
            const double rounds = stmt.kind == Kind::If ? 1 : static_cast<double>(usualRounds(m_nest, stmt).count());
            count(stmt.body, repeats * rounds, stretch);
            count(stmt.orElse, repeats, stretch);
        }
    }

    void finish(Stretch& stretch, const Tiling& tiling) const
    {
        for (const auto& entry : m_found) {
            const Found& found = entry.second;
            Stream stream = found.stream;
            stream.accesses = static_cast<int>(found.constants.size());
            stream.tiled = stream.kind == Touch::Kind::Load &&
                           std::ranges::any_of(tiling.operands, [&](const TiledOperand& operand) {
                               return operand.array == stream.array && operand.address.terms == found.terms;
                           });
            std::vector<std::size_t> order(m_symbols.size());
            for (std::size_t i = 0; i < order.size(); ++i)
                order[i] = i;
            std::ranges::sort(order, std::greater(), [&stream](std::size_t i) { return stream.strides[i]; });
            std::vector<std::int64_t> rests(found.constants.begin(), found.constants.end());
            for (std::int64_t& rest : rests)
                rest -= *found.constants.begin();
            for (const std::size_t i : order) {
                const std::int64_t stride = stream.strides[i];
                std::set<std::int64_t> steps;
                for (std::int64_t& rest : rests) {
                    const std::int64_t step = stride == 0 ? 0 : (rest + (stride > 64 ? stride / 4 : 0)) / stride;
                    steps.insert(step);
                    rest -= step * stride;
                }
                stream.halos[i] = std::ssize(steps) - 1;
            }
            stream.width = std::ssize(std::set(rests.begin(), rests.end()));
            stretch.streams.push_back(std::move(stream));
        }
    }

private:
    struct Found {
        Stream stream;
        std::map<int, std::int64_t> terms;
        std::set<std::int64_t> constants;
    };

    void add(const Touch& touch, double repeats, Stretch& stretch)
    {
        if (touch.array == kOtherMemory) {
            stretch.instructions += 2 * repeats;
            return;
        }
        const Affine address = m_nest.offsetOf(touch.array, touch.address.value_or(Address()));
        Found& found = m_found[{touch.array, touch.kind, touch.address.has_value(), address.terms}];
        found.terms = address.terms;
        found.constants.insert(touch.address ? address.constant : std::ssize(found.constants));
        const int bytes = sizeOf(m_nest.variable(touch.array).type.dtype);
        found.stream = {.kind = touch.kind,
                        .array = touch.array,
                        .bytes = bytes,
                        .widest = bytes * m_nest.arrays.at(touch.array).vector,
                        .arrayBytes = static_cast<double>(m_nest.lengthOf(touch.array) * bytes),
                        .irregular = !touch.address,
                        .inBlock = m_nest.privateArrays.contains(touch.array),
                        .halos = std::vector<std::int64_t>(m_symbols.size()),
                        .repeats = std::max(repeats, found.stream.repeats)};
        for (const int symbol : m_symbols)
            found.stream.strides.push_back(std::abs(address.factor(symbol)));
    }

    const Nest& m_nest;
    std::vector<int> m_symbols;
    std::map<std::tuple<int, Touch::Kind, bool, std::map<int, std::int64_t>>, Found> m_found;
};
} // namespace

Work measureWork(Nest nest, const Sharing& sharing)
{
    Work work{.axes = nest.axes,
              .splits = sharing.splits,
              .nested = sharing.nested,
              .mayRepeatPoints = mayRepeatPoints(nest),
              .solitary = nest.solitary.has_value(),
              .gathered = nest.threadLoop >= 0,
              .blockThreads = nest.blockwise ? nest.written.block.volume() : 0};
    for (Axis& axis : work.axes)
        axis.points = nest.symbols.usual(axis.points);
    for (const auto& [array, op] : nest.privateArrays)
        work.privateBytes += nest.lengthOf(array) * sizeOf(nest.variable(array).type.dtype);
    const Tiling tiling = findTiling(nest, -1);
    // Nearly all points lie away from the edges, where clamps and wraps no longer hide the addresses.
    const std::vector<Rounds> interior = interiorOf(nest);
    for (std::size_t i = 0; i < interior.size() && !nest.blockwise; ++i)
        nest.resize(nest.axes[i], interior[i]);
    const Block body = nest.function.body;
    Stretch between{.tiled = !tiling.loop};
    StretchCounter outside(nest, -1);
    forEachStep(nest, sharing, body, 1, [&](const Stmt& written, double repeats) {
        Block folded{written};
        fold(nest, folded);
        const Stmt& stmt = folded.size() == 1 ? folded[0] : written;
        if (written.kind != Kind::For || stmt.kind != Kind::For)
            return outside.count(folded, repeats, between);
        const bool isOuter = std::ranges::any_of(body, [&written](const Stmt& each) { return &each == &written; });
        const SharedLoop* shared = sharing.find(written);
        Stretch loop{.rounds = usualRounds(nest, stmt),
                     .isLoop = true,
                     .shared = shared != nullptr,
                     .unrolls =
                         isOuter && nest.symbols.roundsOf(stmt) && !jumpsOut(stmt.body) && !ir::containsLoop(stmt.body),
                     .tiled = tiling.loop && &body[*tiling.loop] == &written};
        if (shared != nullptr) {
            loop.totals = static_cast<int>(shared->totals.size());
            loop.scans = static_cast<int>(shared->scans.size());
        }
        StretchCounter inside(nest, stmt.target);
        inside.count(stmt.body, repeats, loop);
        inside.finish(loop, loop.tiled ? tiling : Tiling());
        work.stretches.push_back(std::move(loop));
    });
    outside.finish(between, between.tiled ? tiling : Tiling());
    work.stretches.push_back(std::move(between));
    return work;
}
} // namespace ks::passes::nest
