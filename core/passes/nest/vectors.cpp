#include "core/passes/nest/vectors.h"

#include "core/passes/nest/placement.h"
#include "core/passes/nest/touches.h"

#include <algorithm>
#include <list>
#include <utility>

namespace ks::passes::nest {
namespace {
/// A thread starts loads ahead of their use only while they fit in this many bytes of registers.
constexpr int kEarlyBytes = 128;

/// An element's last index, as a sum of symbols and of terms that are not followed, and its other indices.
struct Index {
    Exprs leading;
    Affine sum;
    std::vector<std::pair<Expr, std::int64_t>> others;
};

/// Accesses to one array whose addresses differ only by constants.
struct Neighbours {
    struct Access {
        std::int64_t offset = 0;
        std::size_t statement = 0;
        Expr* load = nullptr;
        bool certain = true; ///< The element may be loaded even if the program would not have come to it.
    };
    Expr array;
    Index base;
    std::optional<Expr> condition; ///< Of stores that each stand alone in a branch.
    std::vector<Access> accesses;
    std::set<std::int64_t> overwritten;
    bool open = true;
};

bool hasLoad(const Expr& expr)
{
    return expr.op == Op::Load || expr.op == Op::LoadVector || std::ranges::any_of(expr.args, hasLoad);
}

bool indexLoads(const Exprs& operands)
{
    return std::any_of(operands.begin() + 1, operands.begin() + 1 + operands[0].type.rank, hasLoad);
}

class Joiner {
public:
    Joiner(Nest& nest, const Block& whole) : m_nest(nest)
    {
        for (const auto& [array, touches] : touchesIn(nest, whole)) {
            if (!anyWrites(touches))
                m_readOnly.insert(array);
        }
    }

    void run(Block& block)
    {
        // The second pass takes the loads whose indices were loads themselves.
        joinLoads(block, false);
        joinLoads(block, true);
        joinStores(block);
        for (Stmt& stmt : block) {
            if (stmt.kind == Kind::For)
                m_nest.symbols.enter(stmt);
            run(stmt.body);
            run(stmt.orElse);
        }
    }

private:
    [[nodiscard]] bool isFollowed(const Expr& array) const
    {
        return array.op == Op::StaticArray
                   ? array.type.rank == 1 && m_nest.module.arrays[array.index].alignment == kWidestAccess &&
                         m_nest.module.arrays[array.index].space == ir::Space::Shared
                   : followedArray(m_nest, array) != kOtherMemory;
    }

    void add(Index& address, const Expr& index, std::int64_t factor) const
    {
        if (const std::optional<Affine> sum = m_nest.symbols.affine(index)) {
            address.sum = address.sum + *sum * factor;
        } else if (index.exact && (index.op == Op::Add || index.op == Op::Subtract)) {
            add(address, index.args[0], factor);
            add(address, index.args[1], index.op == Op::Add ? factor : -factor);
        } else if (index.exact && index.op == Op::Multiply && index.args[1].op == Op::Constant) {
            add(address, index.args[0], factor * index.args[1].value.integer);
        } else {
            address.others.emplace_back(index, factor);
        }
    }

    /// The address in the operands of a load or store without its constant, and that constant.
    [[nodiscard]] std::pair<Index, std::int64_t> split(const Exprs& operands) const
    {
        const int rank = operands[0].type.rank;
        Index address{{operands.begin() + 1, operands.begin() + rank}};
        add(address, operands[rank], 1);
        const std::int64_t offset = std::exchange(address.sum.constant, 0);
        return {std::move(address), offset};
    }

    static bool sameBase(const Index& a, const Index& b)
    {
        return a.sum == b.sum && std::ranges::equal(a.leading, b.leading, ir::sameExpr) &&
               std::ranges::equal(a.others, b.others, [](const auto& x, const auto& y) {
                   return x.second == y.second && ir::sameExpr(x.first, y.first);
               });
    }

    static bool dependsOn(const Neighbours& group, const ir::Variables& variables)
    {
        return std::ranges::any_of(variables, [&group](int variable) {
            return group.base.sum.factor(variable) != 0 ||
                   std::ranges::any_of(group.base.leading,
                                       [variable](const Expr& index) { return ir::mentions(index, variable); }) ||
                   (group.condition && ir::mentions(*group.condition, variable)) ||
                   std::ranges::any_of(group.base.others,
                                       [variable](const auto& term) { return ir::mentions(term.first, variable); });
        });
    }

    static Neighbours& groupFor(std::list<Neighbours>& groups, const Expr& array, Index base,
                                const std::optional<Expr>& condition = {})
    {
        const auto found = std::ranges::find_if(groups, [&](const Neighbours& group) {
            return group.open && ir::sameExpr(group.array, array) && sameBase(group.base, base) &&
                   group.condition.has_value() == condition.has_value() &&
                   (!condition || ir::sameExpr(*group.condition, *condition));
        });
        return found != groups.end() ? *found : groups.emplace_back(Neighbours{array, std::move(base), condition});
    }

    /// How many of `offsets`, from `first`, make one aligned access.
    [[nodiscard]] int widthAt(const Neighbours& group, const std::map<std::int64_t, std::size_t>& offsets,
                              std::int64_t first) const
    {
        int width = kWidestAccess / sizeOf(group.array.type.dtype);
        if (group.array.op == Op::Variable)
            width = std::min(width, m_nest.arrays.at(group.array.index).vector);
        for (; width > 1; width /= 2) {
            if (m_nest.symbols.divides(width, group.base.sum + first) &&
                std::distance(offsets.find(first), offsets.lower_bound(first + width)) == width &&
                std::ranges::all_of(group.base.others, [width](const auto& term) { return term.second % width == 0; }))
                break;
        }
        return width;
    }

    [[nodiscard]] Exprs indexOf(const Neighbours& group, std::int64_t offset) const
    {
        Expr index = m_nest.symbols.expr(group.base.sum + offset);
        for (const auto& [term, factor] : group.base.others)
            index = term * factor + std::move(index);
        Exprs indices = group.base.leading;
        indices.push_back(std::move(index));
        return indices;
    }

    Expr addValue(const Expr& array, const ir::Type& type)
    {
        const std::string name = array.op == Op::Variable ? m_nest.function.variables[array.index].name
                                                          : m_nest.module.arrays[array.index].name;
        return m_nest.variable(ir::addVariable(m_nest.function, name + "_" + std::to_string(m_numbers[name]++), type));
    }

    /// Whether others may see or change memory across the statement, or the block may end there.
    static bool interrupts(const Stmt& stmt)
    {
        bool found = jumpsOut(ir::only(stmt)) || ir::mayLeave(ir::only(stmt));
        const ir::Statements whole = ir::only(stmt);
        ir::forEachExpr(whole, [&found](const Expr& expr) { found = found || expr.op == Op::Barrier; });
        return found;
    }

    using Visit = std::function<void(const Exprs& operands, int count, bool writes)>;
    static void forEachAccess(const Stmt& stmt, const Visit& visit)
    {
        const ir::Statements whole = ir::only(stmt);
        const auto countOf = [](const ir::Type& type) { return std::max(static_cast<int>(type.items.size()), 1); };
        ir::forEachExpr(whole, [&](const Expr& expr) {
            if (expr.op == Op::Load || expr.op == Op::LoadVector || expr.op == Op::Atomic)
                visit(expr.args, countOf(expr.type), expr.op == Op::Atomic);
        });
        ir::forEachStmt(whole, [&](const Stmt& inner) {
            if (inner.kind == Kind::Store)
                visit(inner.args, countOf(inner.args.back().type), true);
        });
    }

    struct LoadSearch {
        std::list<Neighbours> groups;
        std::size_t statement = 0;
        ir::Variables assigned; ///< Inside that statement.
        bool indirect = false;
    };

    void findLoads(Expr& expr, bool certain, LoadSearch& search)
    {
        if (expr.op != Op::Load || !isFollowed(expr.args[0]) || !expr.text.empty() || indexLoads(expr.args)) {
            const bool conditional = expr.op == Op::And || expr.op == Op::Or || expr.op == Op::Select;
            for (std::size_t i = 0; i < expr.args.size(); ++i)
                findLoads(expr.args[i], certain && (i == 0 || !conditional), search);
            return;
        }
        auto [base, offset] = split(expr.args);
        const int array = followedArray(m_nest, expr.args[0]);
        if (base.others.empty() == search.indirect ||
            (!certain && (!m_readOnly.contains(array) || dependsOn({.base = base}, search.assigned))))
            return;
        const std::optional<Address> address = certain ? std::nullopt : addressOf(m_nest, expr.args);
        certain = certain || (address && m_nest.isInside(array, *address));
        if (Neighbours& group = groupFor(search.groups, expr.args[0], base); group.overwritten.contains(offset))
            group.open = false;
        groupFor(search.groups, expr.args[0], base).accesses.push_back({offset, search.statement, &expr, certain});
    }

    /// A branch on symbols is mostly an edge, where nothing is gained by loading for it.
    void findLoadsInBranch(Stmt& stmt, LoadSearch& search)
    {
        bool onData = false;
        ir::forEachNode(stmt.args[0], [&](const Expr& expr) {
            onData = onData || (expr.op == Op::Variable && !m_nest.symbols.has(expr.index));
        });
        if (!onData || ir::containsLoop(ir::only(stmt)))
            return;
        for (Block* side : {&stmt.body, &stmt.orElse}) {
            ir::forEachStmt(*side, [&](Stmt& inner) {
                for (Expr& operand : inner.args)
                    findLoads(operand, false, search);
            });
        }
    }

    void joinLoads(Block& block, bool indirect)
    {
        LoadSearch search{.indirect = indirect};
        for (; search.statement < block.size(); ++search.statement) {
            Stmt& stmt = block[search.statement];
            search.assigned = ir::assignedIn(ir::only(stmt));
            for (std::size_t i = 0; i < stmt.args.size() && stmt.kind != Kind::While; ++i)
                findLoads(stmt.args[i], true, search);
            if (stmt.kind == Kind::If)
                findLoadsInBranch(stmt, search);
            const bool interrupted = interrupts(stmt);
            for (Neighbours& group : search.groups) {
                const bool keeps = m_readOnly.contains(followedArray(m_nest, group.array)) && !m_nest.solitary &&
                                   !jumpsOut(ir::only(stmt));
                group.open = group.open && !dependsOn(group, search.assigned) && (!interrupted || keeps);
            }
            forEachAccess(stmt, [&](const Exprs& operands, int, bool writes) {
                for (Neighbours& group : search.groups) {
                    if (!writes || !group.open || !ir::sameExpr(group.array, operands[0]))
                        continue;
                    const auto [base, offset] = split(operands);
                    group.open = sameBase(base, group.base);
                    group.overwritten.insert(offset);
                }
            });
        }
        std::multimap<std::size_t, Stmt> loads;
        for (const Neighbours& group : search.groups)
            hoist(group, loads);
        Block result;
        for (std::size_t i = 0; i < block.size(); ++i) {
            for (auto [load, end] = loads.equal_range(i); load != end; ++load)
                result.push_back(std::move(load->second));
            result.push_back(std::move(block[i]));
        }
        block = std::move(result);
    }

    void hoist(const Neighbours& group, std::multimap<std::size_t, Stmt>& loads)
    {
        std::map<std::int64_t, std::size_t> firstUses;
        for (const Neighbours::Access& access : group.accesses) {
            if (access.certain)
                firstUses.emplace(access.offset, access.statement);
        }
        if (firstUses.empty() || group.accesses.size() == 1)
            return;
        const bool early = std::ssize(firstUses) * sizeOf(group.array.type.dtype) <= kEarlyBytes;
        const std::size_t earliest = std::ranges::find(group.accesses, true, &Neighbours::Access::certain)->statement;
        std::map<std::int64_t, std::pair<Expr, std::size_t>> values;
        for (auto use = firstUses.begin(); use != firstUses.end();) {
            const std::int64_t first = use->first;
            const int width = widthAt(group, firstUses, first);
            std::size_t position = early ? earliest : use->second;
            for (int i = 0; i < width; ++i, ++use)
                position = std::min(position, use->second);
            Expr load = width == 1 ? ir::load(group.array, indexOf(group, first))
                                   : loadVector(group.array, indexOf(group, first), width);
            load.span = std::ranges::find(group.accesses, first, &Neighbours::Access::offset)->load->span;
            const Expr value = addValue(group.array, load.type);
            for (int i = 0; i < width; ++i)
                values[first + i] = {width == 1 ? value : ir::tupleItem(value, i), position};
            loads.emplace(position, ir::assign(value.index, std::move(load)));
        }
        for (const Neighbours::Access& access : group.accesses) {
            const auto found = values.find(access.offset);
            if (found != values.end() && found->second.second <= access.statement)
                *access.load = found->second.first;
        }
    }

    static Stmt& storeIn(Stmt& stmt)
    {
        return stmt.kind == Kind::If && stmt.body.size() == 1 && stmt.orElse.empty() && !hasLoad(stmt.args[0])
                   ? stmt.body[0]
                   : stmt;
    }

    void joinStores(Block& block)
    {
        std::list<Neighbours> groups;
        for (std::size_t i = 0; i < block.size(); ++i) {
            const Stmt& stmt = block[i];
            const bool interrupted = interrupts(stmt);
            const ir::Variables assigned = ir::assignedIn(ir::only(stmt));
            for (Neighbours& group : groups)
                group.open = group.open && !interrupted && !dependsOn(group, assigned);
            forEachAccess(stmt, [&](const Exprs& operands, int count, bool) {
                for (Neighbours& group : groups) {
                    if (!group.open || !ir::sameExpr(group.array, operands[0]))
                        continue;
                    const auto [base, offset] = split(operands);
                    group.open = sameBase(base, group.base) &&
                                 group.overwritten.lower_bound(offset) == group.overwritten.lower_bound(offset + count);
                }
            });
            const Stmt& store = storeIn(block[i]);
            if (store.kind != Kind::Store || !isFollowed(store.args[0]) || !store.text.empty() ||
                store.args.back().type.isTuple() || indexLoads(store.args))
                continue;
            const auto [base, offset] = split(store.args);
            Neighbours& group =
                groupFor(groups, store.args[0], base, &store != &stmt ? std::optional(stmt.args[0]) : std::nullopt);
            group.accesses.push_back({offset, i});
            group.overwritten.insert(offset);
        }
        std::vector<Block> replaced(block.size());
        for (std::size_t i = 0; i < block.size(); ++i)
            replaced[i].push_back(std::move(block[i]));
        for (const Neighbours& group : groups) {
            std::map<std::int64_t, std::size_t> stores;
            for (const Neighbours::Access& access : group.accesses)
                stores[access.offset] = access.statement;
            for (auto store = stores.begin(); store != stores.end();) {
                const std::int64_t first = store->first;
                std::vector<std::size_t> positions(widthAt(group, stores, first));
                for (std::size_t& position : positions)
                    position = (store++)->second;
                if (positions.size() > 1)
                    sink(group, first, positions, replaced);
            }
        }
        block.clear();
        for (Block& part : replaced)
            append(block, std::move(part));
    }

    /// Makes one store, at the last of the positions. Values are kept in variables if anything stands between them.
    void sink(const Neighbours& group, std::int64_t first, const std::vector<std::size_t>& positions,
              std::vector<Block>& replaced)
    {
        const auto [earliest, latest] = std::ranges::minmax(positions);
        const bool adjacent = latest - earliest + 1 == positions.size();
        const SourceSpan span = storeIn(replaced[latest][0]).span;
        Exprs values;
        for (const std::size_t position : positions) {
            Stmt& store = storeIn(replaced[position][0]);
            values.push_back(std::move(store.args.back()));
            if (adjacent) {
                replaced[position].clear();
            } else {
                const Expr kept = addValue(group.array, values.back().type);
                store = ir::assign(kept.index, std::exchange(values.back(), kept));
                store.span = span;
            }
        }
        Stmt joined = ir::store(group.array, indexOf(group, first), ir::tuple(std::move(values)));
        joined.span = span;
        replaced[latest].push_back(group.condition ? ir::ifElse(*group.condition, {joined}) : joined);
    }

    Nest& m_nest;
    ir::Variables m_readOnly;
    std::map<std::string, int> m_numbers; ///< Of the values named after each array so far.
};
} // namespace

void joinAccesses(Nest& nest, Block& block)
{
    Joiner(nest, block).run(block);
}
} // namespace ks::passes::nest
