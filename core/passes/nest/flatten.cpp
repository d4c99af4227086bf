// flatten: one array for each buffer, with the launch's shapes, strides and integers as constants.
#include "core/ir/analysis/def_use.h"
#include "core/ir/rewrite.h"
#include "core/passes/nest/lift.h"

#include <algorithm>
#include <cstring>

namespace ks::passes::nest {
namespace {

struct View {
    int buffer = -1;
    ArrayLayout layout;
    Exprs offsets; ///< Added to the layout's own.
};

std::int64_t lastElement(const ArrayLayout& layout)
{
    std::int64_t last = layout.offset;
    for (std::size_t axis = 0; axis < layout.shape.size(); ++axis)
        last += std::max<std::int64_t>((layout.shape[axis] - 1) * layout.strides[axis], 0);
    return last;
}

/// Applies a slice with constant bounds and a positive step. Returns false for any other.
bool slice(ArrayLayout& layout, const Expr& expr)
{
    const std::optional<std::int64_t> start = ir::constantInteger(expr.args[1]);
    const std::optional<std::int64_t> stop = ir::constantInteger(expr.args[2]);
    const std::int64_t step = ir::constantInteger(expr.args[3]).value_or(0);
    if (!start || !stop || step < 1 || step > kNarrowLimit)
        return false;
    std::int64_t& extent = layout.shape[expr.index];
    const auto clipped = [extent](std::int64_t end) {
        return std::clamp<std::int64_t>(end < 0 ? end + extent : end, 0, extent);
    };
    layout.offset += clipped(*start) * layout.strides[expr.index];
    layout.strides[expr.index] *= step;
    extent = std::max<std::int64_t>((clipped(*stop) - clipped(*start) + step - 1) / step, 0);
    return true;
}

class Flattener {
public:
    /// The buffers in `whole` keep their parameters.
    Flattener(Nest& nest, std::set<int> whole)
        : m_nest(nest), m_function(nest.function), m_facts(ir::variableFacts(nest.function)), m_whole(std::move(whole))
    {
    }

    /// Returns the buffers that must keep their parameters. The nest is spoilt if they are more than were given.
    std::set<int> run()
    {
        Block body;
        for (int i = 0; i < m_function.parameterCount; ++i)
            bind(i, m_nest.written.arguments[i], body);
        for (const auto& [buffer, variable] : m_arrays) {
            const std::int64_t size = m_lengths[variable];
            const int vector = kWidestAccess / sizeOf(m_function.variables[variable].type.dtype);
            m_nest.arrays[variable] = {{{.constant = size}}, {1}, vector};
            m_function.variables[variable].type.wide = size > kNarrowLimit;
            std::ranges::find(m_nest.parameters, variable, &Parameter::variable)->argument = {buffer, {{size}, {1}}};
        }
        visit(m_function.body);
        append(body, std::move(m_function.body));
        m_function.body = std::move(body);
        return m_whole;
    }

private:
    void bind(int index, const KernelArgument& argument, Block& start)
    {
        const ir::Variable parameter = m_function.variables[index];
        if (parameter.type.isScalar()) {
            // An integer becomes a constant, unless it stands for an operand of an export, which may have any value.
            const int given = ir::addVariable(m_function, parameter.name, parameter.type);
            m_nest.parameters.push_back({given, argument});
            std::int64_t bits = 0;
            std::memcpy(&bits, argument.value.data(), std::min(argument.value.size(), sizeof bits));
            Expr value = isWhole(parameter.type.dtype) && argument.buffer < 0 ? ir::integer(bits, parameter.type.dtype)
                                                                              : m_nest.variable(given);
            if (m_facts[index].assignments == 1)
                m_scalars[index] = std::move(value);
            else
                start.push_back(ir::assign(index, std::move(value)));
            return;
        }
        if (m_facts[index].assignments > 1)
            throw Refusal({"the kernel assigns to its array '" + parameter.name + "'", m_function.span});
        m_views[index] = {argument.buffer, argument.layout};
        if (parameter.type.dtype == DType::Record)
            m_whole.insert(argument.buffer);
        if (m_whole.contains(argument.buffer)) {
            m_nest.parameters.push_back({index, argument});
            return;
        }
        const auto [found, isNew] = m_arrays.emplace(argument.buffer, 0);
        if (isNew) {
            found->second = ir::addVariable(m_function, parameter.name, ir::Type::array(parameter.type.dtype, 1));
            m_nest.parameters.push_back({found->second});
        }
        if (m_function.variables[found->second].type.dtype != parameter.type.dtype)
            m_whole.insert(argument.buffer);
        m_lengths[found->second] = std::max(m_lengths[found->second], lastElement(argument.layout) + 1);
    }

    void visit(Block& block)
    {
        Block result;
        for (Stmt& stmt : block) {
            const bool namesView = stmt.kind == Kind::Assign && m_facts[stmt.target].isFixed();
            if (std::optional<View> view = namesView ? flatView(stmt.args[0]) : std::nullopt) {
                // What the offsets are made from may change before the view is used.
                for (Expr& offset : view->offsets) {
                    const int kept = ir::addVariable(m_function, m_function.variables[stmt.target].name + "_start",
                                                     offset.type, true);
                    result.push_back(ir::assign(kept, std::exchange(offset, m_nest.variable(kept))));
                    result.back().span = stmt.span;
                }
                m_views[stmt.target] = std::move(*view);
                continue;
            }
            visitOperands(stmt.args, stmt.kind == Kind::Store && !stmt.args.back().type.isTuple());
            visit(stmt.body);
            visit(stmt.orElse);
            result.push_back(std::move(stmt));
        }
        block = std::move(result);
    }

    void visit(Expr& expr)
    {
        if (expr.op == Op::Extent || expr.op == Op::Stride) {
            if (const std::optional<View> view = viewOf(expr.args[0])) {
                const Shape& numbers = expr.op == Op::Extent ? view->layout.shape : view->layout.strides;
                expr = ir::integer(numbers[expr.index], expr.type.dtype);
                return;
            }
        }
        if (expr.op == Op::Variable && m_scalars.contains(expr.index))
            expr = m_scalars.at(expr.index);
        else if (expr.op == Op::Variable && m_views.contains(expr.index))
            m_whole.insert(m_views.at(expr.index).buffer);
        else
            visitOperands(expr.args, expr.op == Op::Load || expr.op == Op::Atomic);
    }

    /// With `indexes`, the operands start with an array and its indices.
    void visitOperands(Exprs& operands, bool indexes)
    {
        const std::optional<View> view = indexes ? flatView(operands[0]) : std::nullopt;
        for (std::size_t i = view ? 1 : 0; i < operands.size(); ++i)
            visit(operands[i]);
        if (!view)
            return;
        const Expr flat = m_nest.variable(m_arrays.at(view->buffer));
        Expr address = ir::integer(0, flat.type.indexType());
        for (const Expr& offset : view->offsets)
            address = std::move(address) + offset;
        const Shape& strides = view->layout.strides;
        for (std::size_t axis = 0; axis < strides.size(); ++axis)
            address = std::move(address) + ir::cast(operands[axis + 1], flat.type.indexType()) * strides[axis];
        operands.erase(operands.begin(), operands.begin() + std::ssize(strides) + 1);
        operands.insert(operands.begin(), {flat, std::move(address) + view->layout.offset});
    }

    std::optional<View> flatView(const Expr& expr)
    {
        std::optional<View> view = viewOf(expr);
        return view && m_arrays.contains(view->buffer) ? view : std::nullopt;
    }

    std::optional<View> viewOf(Expr expr)
    {
        if (expr.op == Op::Variable)
            return m_views.contains(expr.index) ? std::optional(m_views.at(expr.index)) : std::nullopt;
        const bool followed = expr.op == Op::Subarray || expr.op == Op::Transpose || expr.op == Op::Slice ||
                              (expr.op == Op::Cast && expr.type.isArray());
        std::optional<View> view = followed ? viewOf(expr.args[0]) : std::nullopt;
        if (!view)
            return std::nullopt;
        for (std::size_t i = 1; i < expr.args.size(); ++i) {
            visit(expr.args[i]);
            ir::simplify(expr.args[i]);
        }
        ArrayLayout& layout = view->layout;
        if (expr.op == Op::Transpose) {
            std::ranges::reverse(layout.shape);
            std::ranges::reverse(layout.strides);
        } else if (expr.op == Op::Subarray) {
            const auto flat = m_arrays.find(view->buffer);
            const DType dtype = flat == m_arrays.end() ? DType::I64 : m_nest.variable(flat->second).type.indexType();
            view->offsets.push_back(ir::cast(expr.args[1], dtype) * layout.strides[expr.index]);
            layout.shape.erase(layout.shape.begin() + expr.index);
            layout.strides.erase(layout.strides.begin() + expr.index);
        } else if (expr.op == Op::Slice && !slice(layout, expr)) {
            return std::nullopt;
        }
        return view;
    }

    Nest& m_nest;
    ir::Function& m_function;
    std::vector<ir::VariableFacts> m_facts;
    std::set<int> m_whole;
    std::map<int, int> m_arrays;           ///< The flat array's variable, by buffer.
    std::map<int, std::int64_t> m_lengths; ///< Of the flat arrays, by variable.
    std::map<int, View> m_views;           ///< By variable.
    ir::Substitution m_scalars;
};
} // namespace

void flatten(Nest& nest)
{
    for (std::set<int> whole;;) {
        Nest attempt = nest;
        std::set<int> needed = Flattener(attempt, whole).run();
        if (needed == whole) {
            nest = std::move(attempt);
            return;
        }
        whole = std::move(needed);
    }
}
} // namespace ks::passes::nest
