// promoteElements: moving elements of arrays into variables, where sums and scans can be recognised.
#include "core/ir/rewrite.h"
#include "core/passes/nest/lift.h"
#include "core/passes/nest/touches.h"

#include <algorithm>

namespace ks::passes::nest {
namespace {
class Promoter {
public:
    explicit Promoter(Nest& nest) : m_nest(nest) {}

    void run()
    {
        Block& body = m_nest.function.body;
        joinStores(body);
        if (ir::mayLeave(body))
            return;
        ir::Variables free = ir::assignedIn(body);
        for (const Axis& axis : m_nest.axes)
            free.insert(axis.variable);
        for (const auto& entry : touchesIn(m_nest, body)) {
            const Touches& touches = entry.second;
            const auto isOwn = [&](const Axis& axis) { return separates(m_nest, touches, axis.variable, free); };
            const auto isPlain = [](const Touch& touch) { return touch.kind != Touch::Kind::Atomic && touch.address; };
            // A variable hides the element from other points, so they must have no use for it.
            if (anyWrites(touches) && std::ranges::all_of(touches, isPlain) && std::ranges::all_of(m_nest.axes, isOwn))
                visit(body, entry.first);
        }
    }

private:
    [[nodiscard]] std::optional<Affine> storedAddress(const Stmt& stmt, int array) const
    {
        return stmt.kind == Kind::Store && flatArrayOf(m_nest, stmt.args[0]) == array && array != kOtherMemory
                   ? m_nest.symbols.affine(stmt.args[1])
                   : std::nullopt;
    }

    int addElement(int array, const std::string& suffix)
    {
        const ir::Variable owner = m_nest.function.variables[array];
        return ir::addVariable(m_nest.function, owner.name + suffix, ir::Type::scalar(owner.type.dtype));
    }

    static void becomeAssignment(Stmt& store, int variable)
    {
        store.kind = Kind::Assign;
        store.target = variable;
        store.args.erase(store.args.begin(), store.args.end() - 1);
        store.text.clear();
    }

    void joinStores(Block& block)
    {
        for (std::size_t i = 0; i < block.size(); ++i) {
            joinStores(block[i].body);
            joinStores(block[i].orElse);
            if (block[i].body.empty() || block[i].orElse.empty() || block[i].body.back().kind != Kind::Store)
                continue;
            Stmt& first = block[i].body.back();
            const int array = flatArrayOf(m_nest, first.args[0]);
            const std::optional<Affine> address = storedAddress(first, array);
            if (!address || address != storedAddress(block[i].orElse.back(), array))
                continue;
            Stmt joined = first;
            joined.args.back() = m_nest.variable(addElement(array, "_value"));
            becomeAssignment(first, joined.args.back().index);
            becomeAssignment(block[i].orElse.back(), joined.args.back().index);
            block.insert(block.begin() + static_cast<std::ptrdiff_t>(i) + 1, std::move(joined));
        }
    }

    void redirectLoads(Block& block, int array, const Affine& address, int variable) const
    {
        ir::forEachExpr(block, [&](Expr& expr) {
            if (expr.op == Op::Load && flatArrayOf(m_nest, expr.args[0]) == array &&
                m_nest.symbols.affine(expr.args[1]) == address)
                expr = m_nest.variable(variable);
        });
    }

    [[nodiscard]] bool isInside(int array, const Affine& address) const
    {
        const Interval range = m_nest.symbols.range(address);
        return range.low >= 0 && range.high < static_cast<double>(m_nest.flat.at(array));
    }

    void visit(Block& block, int array)
    {
        if (keepInVariables(block, array))
            return;
        for (std::size_t i = 0; i < block.size(); ++i) {
            visit(block[i].body, array);
            visit(block[i].orElse, array);
            i += carryPrevious(block, i, array);
        }
    }

    /// For a block that works on the same few elements throughout, and updates one in a loop.
    bool keepInVariables(Block& block, int array)
    {
        const Touches touches = touchesIn(m_nest, block)[array];
        const ir::Variables counters = ir::assignedIn(block);
        const auto updatesInLoop = [&](const Stmt& stmt) {
            return ir::containsLoop(ir::only(stmt)) && anyWrites(touchesIn(m_nest, stmt.body)[array]);
        };
        if (jumpsOut(block) || std::ranges::none_of(block, updatesInLoop))
            return false;
        std::map<std::int64_t, const Touch*> elements;
        for (const Touch& touch : touches) {
            const Affine& address = *touch.address;
            if (address.terms != touches[0].address->terms || !isInside(array, address) ||
                std::ranges::any_of(counters, [&](int counter) { return address.factor(counter) != 0; }))
                return false;
            if (touch.writes())
                elements[address.constant] = &touch;
        }
        for (const auto& entry : elements) {
            const Affine& address = *entry.second->address;
            const int variable = addElement(array, "_value");
            redirectLoads(block, array, address, variable);
            ir::forEachStmt(block, [&](Stmt& stmt) {
                if (storedAddress(stmt, array) == address)
                    becomeAssignment(stmt, variable);
            });
            const Expr index = m_nest.symbols.expr(address);
            block.insert(block.begin(), ir::assign(variable, ir::load(m_nest.variable(array), {index})));
            block.push_back(ir::store(m_nest.variable(array), {index}, m_nest.variable(variable)));
            block.front().span = block.back().span = entry.second->span;
        }
        m_nest.promoted = true;
        return true;
    }

    /// For a loop that ends in `out[i] = f(out[i - 1])`. Returns how many statements it put before the loop.
    std::size_t carryPrevious(Block& block, std::size_t position, int array)
    {
        Stmt& loop = block[position];
        const std::optional<Rounds> rounds = roundsOf(loop);
        const std::optional<Affine> address =
            rounds && !loop.body.empty() ? storedAddress(loop.body.back(), array) : std::nullopt;
        if (!rounds || !address || address->factor(loop.target) == 0 || jumpsOut(loop.body))
            return 0;
        const std::int64_t step = address->factor(loop.target);
        const Affine previous = *address + -step;
        const Affine first = previous - Affine::of(loop.target) * step + rounds->low * step;
        const Touches touches = touchesIn(m_nest, loop.body)[array];
        if (std::ranges::count_if(touches, &Touch::writes) != 1 || !isInside(array, first) ||
            std::ranges::count(touches, previous, &Touch::address) == 0)
            return 0;
        const int variable = addElement(array, "_last");
        redirectLoads(loop.body, array, previous, variable);
        const auto passThrough = [&](Block& owner, std::size_t at) {
            Stmt assignment = owner[at];
            becomeAssignment(assignment, variable);
            owner[at].args.back() = m_nest.variable(variable);
            owner.insert(owner.begin() + static_cast<std::ptrdiff_t>(at), std::move(assignment));
        };
        passThrough(loop.body, loop.body.size() - 1);
        if (position > 0 && storedAddress(block[position - 1], array) == first) {
            passThrough(block, position - 1);
        } else {
            Stmt start = ir::assign(variable, ir::load(m_nest.variable(array), {m_nest.symbols.expr(first)}));
            start.span = loop.span;
            block.insert(block.begin() + static_cast<std::ptrdiff_t>(position), std::move(start));
        }
        m_nest.promoted = true;
        return 1;
    }

    Nest& m_nest;
};
} // namespace

void promoteElements(Nest& nest)
{
    Promoter(nest).run();
}
} // namespace ks::passes::nest
