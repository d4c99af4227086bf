#include "core/passes/nest/sharing.h"

#include "core/ir/analysis/effects.h"
#include "core/passes/nest/fold.h"
#include "core/passes/nest/touches.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::passes::nest {
namespace {
/// A whole team can take this step without overflow.
constexpr std::int64_t kLongestStep = 1 << 16;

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
    SharingFinder(const Nest& nest, bool regroup) : m_nest(nest), m_regroup(regroup) {}

    Sharing run()
    {
        m_sharing.nested = m_nest.solitary.has_value();
        visit(m_nest.function.body, {}, {});
        if (m_sharing.loops.empty())
            return m_sharing;
        for (const Step& step : m_steps) {
            if (!step.shared && !mayBeRepeated(step)) {
                m_sharing.obstacles.push_back(
                    {step.touches.contains(kOtherMemory)
                         ? "this uses a local array, a record or a view that is not followed"
                         : "this reads back what it writes, so a team of threads cannot repeat it",
                     step.stmt.span});
                return {.obstacles = m_sharing.obstacles};
            }
        }
        placeBarriers();
        return m_sharing;
    }

private:
    struct Place {
        bool nested = false;
        const Stmt* repeater = nullptr; ///< The outermost sequential loop around it.
    };

    /// A shared loop, a statement that has none, or the test or bounds of one that encloses some.
    struct Step {
        Stmt stmt;
        Place place;
        bool shared = false;
        std::map<int, Touches> touches;
    };

    [[nodiscard]] std::string nameOf(int variable) const { return m_nest.function.variables[variable].name; }

    void add(const Stmt& stmt, Place place, bool shared = false)
    {
        m_steps.push_back({stmt, place, shared, touchesIn(m_nest, ir::only(stmt))});
    }

    /// `live` may be read after the block.
    void visit(ir::Statements block, const ir::Variables& live, Place place)
    {
        for (std::size_t i = 0; i < block.size(); ++i) {
            const Stmt& stmt = block[i];
            if (!ir::containsLoop(ir::only(stmt))) {
                noteHiddenLoops(stmt);
                add(stmt, place);
                continue;
            }
            ir::Variables later = ir::exposedIn(block.subspan(i + 1));
            later.insert(live.begin(), live.end());
            if (crossesRows(stmt) && !shareWithin(stmt, later, place))
                continue;
            try {
                m_sharing.loops.push_back(examine(stmt, later));
                m_sharing.nested = m_sharing.nested || place.nested;
                add(stmt, place, true);
            } catch (const Refusal& refusal) {
                if (const std::optional<Obstacle> inner = shareWithin(stmt, later, place)) {
                    m_sharing.obstacles.push_back(stmt.kind == Kind::If ? *inner : refusal.obstacle);
                    add(stmt, place);
                }
            }
        }
    }

    void noteHiddenLoops(const Stmt& stmt)
    {
        const ir::Statements whole = ir::only(stmt);
        ir::forEachExpr(whole, [&](const Expr& expr) {
            if (expr.op == Op::Call && !m_nest.fold && ir::hasLoops(m_nest.module, expr.index))
                m_sharing.obstacles.push_back({fmt::format("the loop is inside '{}', which cannot be inlined",
                                                           m_nest.module.functions[expr.index].name),
                                               stmt.span});
        });
    }

    /// Whether the loop's rounds go to different rows of an array, so that a loop inside it is the better one to share.
    [[nodiscard]] bool crossesRows(const Stmt& loop) const
    {
        for (const auto& [array, touches] : touchesIn(m_nest, loop.body)) {
            for (const Touch& touch : touches) {
                if (loop.kind == Kind::For && touch.address &&
                    follows({touch.address->begin(), touch.address->end() - 1}, loop.target))
                    return true;
            }
        }
        return false;
    }

    /// Shares all the loops inside the statement, or else none, and then says why.
    std::optional<Obstacle> shareWithin(const Stmt& stmt, ir::Variables live, Place place)
    {
        const Stmt opening{.kind = stmt.kind, .target = stmt.target, .args = stmt.args, .span = stmt.span};
        if (stmt.kind == Kind::While && !touchesIn(m_nest, ir::only(opening)).empty())
            return Obstacle{"the loop's test reads memory", stmt.span};
        const Sharing before = m_sharing;
        const std::size_t steps = m_steps.size();
        add(opening, place);
        if (stmt.kind != Kind::If) {
            live.merge(ir::exposedIn(ir::only(stmt)));
            live.merge(ir::exposedIn(stmt.body));
            place.repeater = place.repeater != nullptr ? place.repeater : &stmt;
        }
        place.nested = true;
        visit(stmt.body, live, place);
        visit(stmt.orElse, live, place);
        const bool failed = m_sharing.obstacles.size() > before.obstacles.size();
        if (!failed && m_sharing.loops.size() > before.loops.size())
            return std::nullopt;
        const Obstacle why = failed ? m_sharing.obstacles.back() : Obstacle{"there is no loop to share", stmt.span};
        m_sharing = before;
        m_steps.resize(steps);
        return why;
    }

    SharedLoop examine(const Stmt& loop, const ir::Variables& later)
    {
        const auto refuse = [&loop](std::string why) { throw Refusal({std::move(why), loop.span}); };
        if (loop.kind != Kind::For)
            refuse("a while loop's rounds are not known ahead");
        if (ir::mayLeave(loop.body))
            refuse("a round can end the thread, so the later ones depend on it");
        if (jumpsOut(loop.body))
            refuse("a break or continue makes the loop's rounds depend on each other");
        const std::optional<Rounds> rounds = m_nest.symbols.roundsOf(loop);
        const std::int64_t step = ir::constantInteger(loop.args[2]).value_or(0);
        const DType dtype = loop.args[0].type.dtype;
        if (!rounds && (step == 0 || std::abs(step) > kLongestStep || !isSigned(dtype) || sizeOf(dtype) < 4))
            refuse("the loop's bounds vary, and its step is not a small constant");
        if (loop.target != m_nest.threadLoop) {
            if (const std::optional<Obstacle> dependence = memoryDependence(m_nest, loop, false))
                throw Refusal(*dependence);
        }
        SharedLoop shared{loop.target, loop.span};
        ir::Variables running;
        ir::Variables settled;
        for (const int variable : carriedBy(loop)) {
            const bool declared = m_nest.fold && m_nest.fold->variable == variable;
            if (m_nest.fold && m_nest.fold->companions[0] == variable)
                continue;
            if (std::optional<Accumulator> total = declared ? m_nest.fold : findAccumulator(loop.body, variable)) {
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
        for (const int variable : ir::assignedIn(loop.body)) {
            if (later.contains(variable) && !settled.contains(variable) && !running.contains(variable)) {
                // A flag is never read in its loop.
                const std::optional<Accumulator> flag = findAccumulator(loop.body, variable);
                if (!flag)
                    throw Refusal(
                        {fmt::format("'{}' keeps the value of the loop's last round", nameOf(variable)), loop.span});
                shared.totals.push_back(*flag);
            }
            m_scanOutlives = m_scanOutlives || (later.contains(variable) && running.contains(variable));
        }
        for (const std::vector<Accumulator>* list : {&shared.totals, &shared.scans}) {
            for (const Accumulator& total : *list) {
                if (total.idempotent() || isWhole(m_nest.variable(total.variable).type.dtype))
                    continue;
                if (!m_regroup)
                    refuse(fmt::format(
                        "sharing the loop would round '{}' differently, which 'exact' and a strict order forbid",
                        nameOf(total.variable)));
                m_sharing.longestSum =
                    std::max(m_sharing.longestSum,
                             std::max<std::int64_t>(m_nest.symbols.usual(rounds.value_or(Rounds{0, 1024})).count(), 1));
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
        bool possible = m_nest.symbols.roundsOf(loop) && !usesAtomicResult(loop.body) &&
                        std::ranges::none_of(shared.totals,
                                             [&](const Accumulator& total) { return needed.contains(total.variable); });
        // The updates are worked out twice, so they must not read what the round has stored by then.
        const std::map<int, Touches> all = touchesIn(m_nest, loop.body);
        for (const auto& [array, touches] : touchesIn(m_nest, shared.scanUpdates))
            possible = possible &&
                       std::ranges::none_of(std::span(all.at(array)).first(all.at(array).size() - 1), &Touch::writes);
        for (const int variable : running) {
            const std::optional<Accumulator> scan = findAccumulator(shared.scanUpdates, variable);
            if (!possible || !scan || !scan->companions.empty())
                throw Refusal({fmt::format("each round needs '{}' from the one before, and it is not a sum, a "
                                           "product or an extreme",
                                           nameOf(variable)),
                               loop.span});
            shared.scans.push_back(*scan);
        }
    }

    [[nodiscard]] bool mayBeRepeated(const Step& step) const
    {
        if (step.touches.contains(kOtherMemory) || usesAtomicResult(ir::only(step.stmt)))
            return false;
        Block repeated{step.stmt};
        dropWrites(repeated);
        return std::ranges::none_of(touchesIn(m_nest, repeated),
                                    [&](const auto& entry) { return anyWrites(step.touches.at(entry.first)); });
    }

    /// The address with the loop's counter as symbol -1, if all of its touches have that one in every pass.
    [[nodiscard]] static std::optional<Address> soleAddress(const Step& loop, int array)
    {
        const Touches& touches = loop.touches.at(array);
        const std::optional<Address>& address = touches[0].address;
        if (!address || std::ranges::count(touches, address, &Touch::address) != std::ssize(touches))
            return std::nullopt;
        const Address general = at(*address, loop.stmt.target, Affine::of(-1));
        const Stmt& outermost = loop.place.repeater != nullptr ? *loop.place.repeater : loop.stmt;
        const bool moves = std::ranges::any_of(ir::assignedIn(ir::only(outermost)),
                                               [&general](int counter) { return follows(general, counter); });
        return moves ? std::nullopt : std::optional(general);
    }

    [[nodiscard]] bool mustWait(const Step& earlier, const Step& later, int array) const
    {
        Touches both = earlier.touches.at(array);
        both.insert(both.end(), later.touches.at(array).begin(), later.touches.at(array).end());
        if (!anyWrites(both) || commonUpdate(both) || (isWrite(earlier.stmt) && isWrite(later.stmt)))
            return false;
        if (earlier.shared && later.shared) {
            // Loops over the same rounds give each round to the same thread.
            const std::optional<Address> address = soleAddress(earlier, array);
            const std::optional<Rounds> rounds = m_nest.symbols.roundsOf(earlier.stmt);
            return !(rounds && rounds == m_nest.symbols.roundsOf(later.stmt) && address && follows(*address, -1) &&
                     address == soleAddress(later, array));
        }
        const auto mayMeet = [&](const Touch& a, const Touch& b) {
            const auto mayEqual = [this](const Affine& x, const Affine& y) {
                const Interval apart = m_nest.symbols.range(x - y);
                return apart.low <= 0 && apart.high >= 0;
            };
            return !a.address || !b.address || later.place.repeater != nullptr ||
                   std::ranges::equal(*a.address, *b.address, mayEqual);
        };
        return std::ranges::any_of(earlier.touches.at(array), [&](const Touch& a) {
            return std::ranges::any_of(later.touches.at(array), [&](const Touch& b) { return mayMeet(a, b); });
        });
    }

    void placeBarriers()
    {
        m_sharing.splits =
            !m_scanOutlives && !m_sharing.nested && !m_nest.fold && (!m_nest.open || m_nest.axes.size() == 1);
        for (std::size_t later = 0; later < m_steps.size(); ++later) {
            const Step& step = m_steps[later];
            for (std::size_t earlier = 0; earlier < m_steps.size(); ++earlier) {
                const Step& other = m_steps[earlier];
                // In a sequential loop, what comes later in one pass comes before the next pass.
                if (earlier >= later && (step.place.repeater == nullptr || other.place.repeater != step.place.repeater))
                    break;
                const bool waits = std::ranges::any_of(step.touches, [&](const auto& entry) {
                    return other.touches.contains(entry.first) && mustWait(other, step, entry.first);
                });
                if (!waits)
                    continue;
                if (std::none_of(m_sharing.barriers.upper_bound(earlier), m_sharing.barriers.end(),
                                 [this](std::size_t barrier) { return !m_steps[barrier].place.nested; }))
                    m_sharing.barriers.insert(later);
                m_sharing.splits = m_sharing.splits && !other.shared && !step.shared;
            }
            // A scan over several blocks reads its loop's operands in two launches.
            const SharedLoop* loop = step.shared ? m_sharing.find(step.stmt) : nullptr;
            if (loop != nullptr &&
                (!m_nest.symbols.roundsOf(step.stmt) || (!loop->scans.empty() && !loop->totals.empty())))
                m_sharing.splits = false;
        }
    }

    const Nest& m_nest;
    bool m_regroup;
    std::vector<Step> m_steps;
    Sharing m_sharing;
    bool m_scanOutlives = false;
};
} // namespace

const SharedLoop* Sharing::find(const Stmt& stmt) const
{
    const auto found = std::ranges::find(loops, stmt.target, &SharedLoop::counter);
    return stmt.kind == Kind::For && found != loops.end() ? &*found : nullptr;
}

bool Sharing::encloses(const Stmt& stmt) const
{
    const auto holds = [this](const Stmt& inner) { return find(inner) != nullptr || encloses(inner); };
    return std::ranges::any_of(stmt.body, holds) || std::ranges::any_of(stmt.orElse, holds);
}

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
    if (!nest.allowsTeams())
        return {};
    return SharingFinder(nest, regroup).run();
}
} // namespace ks::passes::nest
