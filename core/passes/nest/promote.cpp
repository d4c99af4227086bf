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
            const auto isOwn = [&](const Axis& axis) {
                return axis.owns || separates(m_nest, touches, axis.variable, free);
            };
            const auto isPlain = [](const Touch& touch) { return touch.kind != Touch::Kind::Atomic && touch.address; };
            // A variable hides the element from other points, so they must have no use for it.
            if (!anyWrites(touches) || !std::ranges::all_of(touches, isPlain) ||
                !std::ranges::all_of(m_nest.axes, isOwn))
                continue;
            visit(body, entry.first);
            forwardStores(body, entry.first);
        }
    }

private:
    [[nodiscard]] std::optional<Address> storedAddress(const Stmt& stmt, int array) const
    {
        return stmt.kind == Kind::Store && followedArray(m_nest, stmt.args[0]) == array ? addressOf(m_nest, stmt.args)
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
            const int array = followedArray(m_nest, first.args[0]);
            const std::optional<Address> address = storedAddress(first, array);
            if (!address || address != storedAddress(block[i].orElse.back(), array))
                continue;
            Stmt joined = first;
            joined.args.back() = m_nest.variable(addElement(array, "_value"));
            becomeAssignment(first, joined.args.back().index);
            becomeAssignment(block[i].orElse.back(), joined.args.back().index);
            block.insert(block.begin() + static_cast<std::ptrdiff_t>(i) + 1, std::move(joined));
        }
    }

    void redirectLoads(std::span<Stmt> block, int array, const Address& address, int variable) const
    {
        ir::forEachExpr(block, [&](Expr& expr) {
            if (expr.op == Op::Load && followedArray(m_nest, expr.args[0]) == array &&
                addressOf(m_nest, expr.args) == address)
                expr = m_nest.variable(variable);
        });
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

    /// What is stored and read back before the array's next store comes from a variable, so that the store can wait
    /// for its neighbours and be one wide access with them.
    void forwardStores(Block& block, int array)
    {
        for (std::size_t i = 0; i < block.size(); ++i) {
            forwardStores(block[i].body, array);
            forwardStores(block[i].orElse, array);
            const std::optional<Address> address = storedAddress(block[i], array);
            if (!address)
                continue;
            const auto first = block.begin() + static_cast<std::ptrdiff_t>(i) + 1;
            const auto last = std::find_if(first, block.end(), [&](const Stmt& stmt) {
                return anyWrites(touchesIn(m_nest, ir::only(stmt))[array]);
            });
            if (std::ranges::count(touchesIn(m_nest, {first, last})[array], address, &Touch::address) == 0)
                continue;
            const int variable = addElement(array, "_value");
            redirectLoads({first, last}, array, *address, variable);
            passThrough(block, i++, variable);
        }
    }

    /// Has the store at that place set the variable first.
    void passThrough(Block& block, std::size_t place, int variable) const
    {
        Stmt assignment = block[place];
        becomeAssignment(assignment, variable);
        block[place].args.back() = m_nest.variable(variable);
        block.insert(block.begin() + static_cast<std::ptrdiff_t>(place), std::move(assignment));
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
        std::vector<const Touch*> elements;
        for (const Touch& touch : touches) {
            const Address& address = *touch.address;
            if (!std::ranges::equal(address, *touches[0].address, {}, &Affine::terms, &Affine::terms) ||
                !m_nest.isInside(array, address) ||
                std::ranges::any_of(counters, [&](int counter) { return follows(address, counter); }))
                return false;
            if (touch.writes() && std::ranges::count(elements, touch.address, &Touch::address) == 0)
                elements.push_back(&touch);
        }
        const Block original = block;
        for (const Touch* element : elements) {
            const Address& address = *element->address;
            const int variable = addElement(array, "_value");
            redirectLoads(block, array, address, variable);
            ir::forEachStmt(block, [&](Stmt& stmt) {
                if (storedAddress(stmt, array) == address)
                    becomeAssignment(stmt, variable);
            });
            const Exprs index = m_nest.indices(address);
            block.push_back(ir::store(m_nest.variable(array), index, m_nest.variable(variable)));
            // Check runs an open nest, and must not find a read or a write that the user's code would not have made.
            if (m_nest.open && ir::exposedIn(block).contains(variable)) {
                block = original;
                return false;
            }
            block.insert(block.begin(), ir::assign(variable, ir::load(m_nest.variable(array), index)));
            block.front().span = block.back().span = element->span;
        }
        m_nest.promoted = true;
        return true;
    }

    /// For a loop that ends in `out[i] = f(out[i - 1])`. Returns how many statements it put before the loop.
    std::size_t carryPrevious(Block& block, std::size_t position, int array)
    {
        Stmt& loop = block[position];
        const std::optional<Rounds> rounds = m_nest.symbols.roundsOf(loop);
        const std::optional<Address> address =
            rounds && !loop.body.empty() ? storedAddress(loop.body.back(), array) : std::nullopt;
        if (!rounds || !address || !follows(*address, loop.target) || jumpsOut(loop.body))
            return 0;
        const Address previous = at(*address, loop.target, Affine::of(loop.target) + -1);
        const Address first = at(previous, loop.target, {.constant = rounds->low});
        const bool justStored = position > 0 && storedAddress(block[position - 1], array) == first;
        const Touches touches = touchesIn(m_nest, loop.body)[array];
        if (std::ranges::count_if(touches, &Touch::writes) != 1 || (!justStored && !m_nest.isInside(array, first)) ||
            std::ranges::count(touches, previous, &Touch::address) == 0)
            return 0;
        const int variable = addElement(array, "_last");
        redirectLoads(loop.body, array, previous, variable);
        passThrough(loop.body, loop.body.size() - 1, variable);
        if (justStored) {
            passThrough(block, position - 1, variable);
        } else {
            Stmt start = ir::assign(variable, ir::load(m_nest.variable(array), m_nest.indices(first)));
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
