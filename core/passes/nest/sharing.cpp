#include "core/passes/nest/sharing.h"

#include "core/passes/nest/fold.h"
#include "core/passes/nest/touches.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::passes::nest {
namespace {
bool usesAtomicResult(ir::Statements block)
{
    bool found = false;
    ir::forEachStmt(block, [&found](const Stmt& stmt) {
        found = found || (stmt.kind == Kind::Assign && stmt.args[0].op == Op::Atomic);
    });
    return found;
}

class SharingFinder {
public:
    SharingFinder(const Nest& nest, bool regroup) : m_nest(nest), m_body(nest.function.body), m_regroup(regroup) {}

    Sharing run()
    {
        for (std::size_t i = 0; i < m_body.size(); ++i) {
            m_touches.push_back(touchesIn(m_nest, ir::only(m_body[i])));
            try {
                if (ir::containsLoop(ir::only(m_body[i])))
                    m_sharing.loops[i] = examine(i);
            } catch (const Refusal& refusal) {
                m_sharing.obstacles.push_back(refusal.obstacle);
            }
        }
        if (m_sharing.loops.empty())
            return m_sharing;
        for (std::size_t i = 0; i < m_body.size(); ++i) {
            if (!m_sharing.loops.contains(i) && !mayBeRepeated(i)) {
                m_sharing.obstacles.push_back(
                    {"this reads back what it writes, so a team of threads cannot repeat it", m_body[i].span});
                return {.obstacles = m_sharing.obstacles};
            }
        }
        placeBarriers();
        return m_sharing;
    }

private:
    [[nodiscard]] std::string nameOf(int variable) const { return m_nest.function.variables[variable].name; }

    SharedLoop examine(std::size_t position)
    {
        const Stmt& loop = m_body[position];
        const auto refuse = [&loop](std::string why) { throw Refusal({std::move(why), loop.span}); };
        if (loop.kind != Kind::For)
            refuse(loop.kind == Kind::If ? "only some points run the loop under this test"
                                         : "a while loop's rounds are not known ahead");
        if (jumpsOut(loop.body))
            refuse("a break or continue makes the loop's rounds depend on each other");
        if (!roundsOf(loop) && (ir::constantInteger(loop.args[2]) != 1 || !isSigned(loop.args[0].type.dtype)))
            refuse("the loop's bounds vary, and its step is not 1");
        if (loop.target != m_nest.threadLoop) {
            if (const std::optional<Obstacle> dependence = memoryDependence(m_nest, loop, false))
                throw Refusal(*dependence);
        }
        SharedLoop shared;
        ir::Variables running;
        ir::Variables settled;
        for (const int variable : carriedBy(loop)) {
            if (std::optional<Accumulator> total = array::findAccumulator(loop.body, variable)) {
                settled.insert(total->companions.begin(), total->companions.end());
                settled.insert(variable);
                shared.totals.push_back(std::move(*total));
            } else {
                running.insert(variable);
            }
        }
        std::erase_if(running, [&settled](int variable) { return settled.contains(variable); });
        if (!running.empty())
            findScans(loop, running, shared);
        const ir::Variables later = ir::exposedIn(ir::Statements(m_body).subspan(position + 1));
        for (const int variable : ir::assignedIn(loop.body)) {
            if (later.contains(variable) && !settled.contains(variable) && !running.contains(variable))
                refuse(fmt::format("'{}' keeps the value of the loop's last round", nameOf(variable)));
            m_scanOutlives = m_scanOutlives || (later.contains(variable) && running.contains(variable));
        }
        for (const std::vector<Accumulator>* list : {&shared.totals, &shared.scans}) {
            for (const Accumulator& total : *list) {
                if (total.idempotent() || isWhole(m_nest.variable(total.variable).type.dtype))
                    continue;
                if (!m_regroup)
                    refuse(fmt::format("sharing the loop would round '{}' differently, which this level forbids",
                                       nameOf(total.variable)));
                m_sharing.longestSum = std::max(m_sharing.longestSum, roundsOf(loop).value_or(Rounds{0, 1024}).count());
            }
        }
        return shared;
    }

    void findScans(const Stmt& loop, const ir::Variables& running, SharedLoop& shared) const
    {
        shared.scanUpdates = loop.body;
        dropWrites(shared.scanUpdates);
        dropUnused(m_nest, shared.scanUpdates, running);
        const ir::Variables needed = ir::exposedIn(shared.scanUpdates);
        bool possible = roundsOf(loop) && !usesAtomicResult(loop.body) &&
                        std::ranges::none_of(shared.totals,
                                             [&](const Accumulator& total) { return needed.contains(total.variable); });
        // The updates are worked out twice, so they must not read what the round has stored by then.
        const std::map<int, Touches> all = touchesIn(m_nest, loop.body);
        for (const auto& [array, touches] : touchesIn(m_nest, shared.scanUpdates))
            possible = possible &&
                       std::ranges::none_of(std::span(all.at(array)).first(all.at(array).size() - 1), &Touch::writes);
        for (const int variable : running) {
            const std::optional<Accumulator> scan = array::findAccumulator(shared.scanUpdates, variable);
            if (!possible || !scan || !scan->companions.empty())
                throw Refusal({fmt::format("each round needs '{}' from the one before, and it is not a sum, a "
                                           "product or an extreme",
                                           nameOf(variable)),
                               loop.span});
            shared.scans.push_back(*scan);
        }
    }

    [[nodiscard]] bool mayBeRepeated(std::size_t position) const
    {
        if (m_touches[position].contains(kOtherMemory) || usesAtomicResult(ir::only(m_body[position])))
            return false;
        Block repeated{m_body[position]};
        dropWrites(repeated);
        return std::ranges::none_of(touchesIn(m_nest, repeated),
                                    [&](const auto& entry) { return anyWrites(m_touches[position].at(entry.first)); });
    }

    /// The address with the statement's counter as symbol -1, if all of its touches have the same one.
    [[nodiscard]] std::optional<Affine> soleAddress(std::size_t position, int array) const
    {
        const Touches& touches = m_touches[position].at(array);
        const std::optional<Affine> address = touches[0].address;
        if (!address || std::ranges::count(touches, address, &Touch::address) != std::ssize(touches))
            return std::nullopt;
        const int counter = m_body[position].target;
        return *address + (Affine::of(-1) - Affine::of(counter)) * address->factor(counter);
    }

    [[nodiscard]] bool mustWait(std::size_t earlier, std::size_t later, int array) const
    {
        Touches both = m_touches[earlier].at(array);
        both.insert(both.end(), m_touches[later].at(array).begin(), m_touches[later].at(array).end());
        const bool firstShared = m_sharing.loops.contains(earlier);
        const bool secondShared = m_sharing.loops.contains(later);
        if (!anyWrites(both) || commonUpdate(both) ||
            (!firstShared && !secondShared && isWrite(m_body[earlier]) && isWrite(m_body[later])))
            return false;
        if (firstShared && secondShared) {
            // Loops over the same rounds give each round to the same thread.
            const std::optional<Affine> address = soleAddress(earlier, array);
            return !(roundsOf(m_body[earlier]) && roundsOf(m_body[earlier]) == roundsOf(m_body[later]) && address &&
                     address->factor(-1) != 0 && address == soleAddress(later, array));
        }
        const auto mayMeet = [&](const Touch& a, const Touch& b) {
            if (!a.address || !b.address)
                return true;
            const Interval apart = m_nest.symbols.range(*a.address - *b.address);
            return apart.low <= 0 && apart.high >= 0;
        };
        return std::ranges::any_of(m_touches[earlier].at(array), [&](const Touch& a) {
            return std::ranges::any_of(m_touches[later].at(array), [&](const Touch& b) { return mayMeet(a, b); });
        });
    }

    void placeBarriers()
    {
        m_sharing.splits = !m_scanOutlives;
        for (std::size_t later = 0; later < m_body.size(); ++later) {
            for (std::size_t earlier = 0; earlier < later; ++earlier) {
                for (const auto& [array, touches] : m_touches[later]) {
                    if (!m_touches[earlier].contains(array) || !mustWait(earlier, later, array))
                        continue;
                    if (m_sharing.barriers.upper_bound(earlier) == m_sharing.barriers.end())
                        m_sharing.barriers.insert(later);
                    if (m_sharing.loops.contains(earlier) || m_sharing.loops.contains(later))
                        m_sharing.splits = false;
                }
            }
        }
        for (const auto& [position, loop] : m_sharing.loops) {
            // A scan over several blocks reads its loop's operands in two launches.
            if (!roundsOf(m_body[position]) || (!loop.scans.empty() && !loop.totals.empty()))
                m_sharing.splits = false;
        }
    }

    const Nest& m_nest;
    const Block& m_body;
    bool m_regroup;
    std::vector<std::map<int, Touches>> m_touches; ///< Of each statement of the body.
    Sharing m_sharing;
    bool m_scanOutlives = false;
};
} // namespace

bool isWrite(const Stmt& stmt)
{
    return stmt.kind == Kind::Store || (stmt.kind == Kind::Evaluate && stmt.args[0].op == Op::Atomic);
}

void dropWrites(Block& block)
{
    std::erase_if(block, isWrite);
    for (Stmt& stmt : block) {
        dropWrites(stmt.body);
        dropWrites(stmt.orElse);
    }
}

Sharing findSharing(const Nest& nest, bool regroup)
{
    if (nest.blockwise || nest.solitary)
        return {};
    return SharingFinder(nest, regroup).run();
}
} // namespace ks::passes::nest
