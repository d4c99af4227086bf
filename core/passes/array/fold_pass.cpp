#include "core/passes/array/fold_pass.h"

#include "core/passes/nest/fold.h"

#include <algorithm>
#include <numeric>

namespace ks::passes::array {
namespace {
class FoldWriter {
public:
    FoldWriter(const ir::Module& module, const FoldPass& pass, const FoldLayout& layout, const KernelStyle& style,
               const Options& options)
        : m_kernel(module, options, style), m_code(m_kernel.code()), m_calls(m_kernel, module, pass.fold), m_pass(pass),
          m_layout(layout), m_portable(style.portable)
    {
        const LoopNest inputs = pass.byColumns ? withKeptAxesLast(pass.inputs, pass.keptRank) : pass.inputs;
        LoopNest results = pass.output;
        if (pass.result)
            results.operands.push_back(*pass.result);
        if (pass.byColumns)
            results = withKeptAxesLast(results, pass.keptRank);
        // A FoldKernel has no parameters for a Role::Position, which is the place in the row.
        for (const Operand& operand : inputs.operands) {
            const bool implied = pass.result && operand.role == Role::Position;
            m_inputs.push_back(implied ? std::nullopt : std::optional(m_kernel.port(inputs, operand)));
        }
        m_outputs = m_kernel.ports(results);
        const auto shaped = std::ranges::find(inputs.operands, Role::Input, &Operand::role) - inputs.operands.begin();
        const int first = pass.byColumns ? 0 : pass.keptRank;
        m_folded = m_kernel.fastUnraveller(m_inputs[shaped].value_or(Port()), inputs.shape, first,
                                           first + inputs.rank() - pass.keptRank);
        m_span = layout.span == 0 || (m_portable && !pass.result)
                     ? m_kernel.index(layout.span)
                     : m_kernel.scalar("span", m_kernel.indexType(), layout.span);
    }

    /// With several folded axes, a round is a whole group, so that its place is worked out once.
    [[nodiscard]] int operandsPerRound() const
    {
        return !m_pass.byColumns && m_folded.extents.size() > 1 ? m_layout.vector : 1;
    }

    nest::Nest write()
    {
        const Expr rounds = locate();
        m_kernel.beginBody();
        m_total = m_code.declare("total", m_calls.type());
        m_seen = m_code.let("started", ir::boolean(false));
        const Expr whole = m_pass.result ? atMost(segments(), m_kernel.index(1)) : ir::boolean(true);
        // One thread can start from the leftmost operand, as a strict order needs. A team adds it at the end.
        const std::optional<Expr> leftmost = m_calls.leftmost();
        if (leftmost && m_layout.lanes == 1) {
            m_code.set(m_total, *leftmost);
            m_code.set(m_seen, whole);
        }
        m_code.loop("k", m_kernel.index(0), rounds, 1, [this](const Expr& k) { foldRound(k); });
        m_place.insert(m_pass.byColumns ? m_place.begin() : m_place.end(), m_segment);
        const auto finish = [&] {
            if (leftmost && m_layout.lanes > 1)
                m_code.set(m_total, m_calls.combine(*leftmost, m_total));
            m_kernel.write(m_outputs.back(), m_place, m_calls.finish(m_total));
        };
        m_code.when(whole, finish, [&] { m_kernel.write(m_outputs[0], m_place, m_total); });
        nest::Nest nest = m_kernel.takeNest();
        nest.fold = {.variable = m_total.index,
                     .op = ir::Op::Call,
                     .companions = {m_seen.index},
                     .function = m_pass.fold.combine,
                     .ordered = m_pass.ordered};
        nest::foldAndCount(nest, nest.function.body);
        return nest;
    }

private:
    [[nodiscard]] Expr segments() const
    {
        return ir::extent(m_outputs[0].value, m_pass.byColumns ? 0 : m_pass.keptRank);
    }

    /// Returns the number of rounds in the point's segment.
    Expr locate()
    {
        const bool cut = m_layout.span > 0;
        const int firstKept = m_pass.byColumns ? 1 : 0;
        Unraveller places = KernelBuilder::unraveller(m_outputs[0], firstKept, firstKept + m_pass.keptRank);
        if (cut)
            places.extents.insert(places.extents.begin(), segments());
        m_place = m_kernel.items(places, m_pass.rows() * m_layout.segments, m_pass.byColumns ? m_layout.vector : 1);
        m_segment = m_begin = m_kernel.index(0);
        Expr length = m_kernel.product(m_folded.extents);
        const int width = operandsPerRound();
        const int run = m_pass.byColumns ? 1 : m_layout.vector;
        if (cut) {
            m_segment = m_place.front();
            m_place.erase(m_place.begin());
            m_begin = m_kernel.own("begin", m_segment * m_span, {.least = 0, .multiple = run});
            length = ir::binary(ir::Op::Minimum, m_span, std::move(length) - m_begin);
        }
        const std::int64_t chunk = std::int64_t{m_layout.lanes} * run * m_layout.unroll;
        const bool isShort = !m_portable && !m_pass.byColumns && !cut && m_pass.length() <= chunk;
        const bool even = !m_portable && m_pass.length() % run == 0;
        return m_kernel.own("rounds", width > 1 ? std::move(length) / m_kernel.index(width) : std::move(length),
                            {.least = 0, .most = isShort ? chunk / width : 0, .multiple = even ? run / width : 1});
    }

    void foldRound(const Expr& round)
    {
        const int width = operandsPerRound();
        const Expr position = m_begin + round * width;
        const Exprs along = m_kernel.unravel(m_folded, position, "k", width);
        for (int offset = 0; offset < width; ++offset) {
            Exprs index = along;
            index.back() = index.back() + offset;
            index.insert(m_pass.byColumns ? index.end() : index.begin(), m_place.begin(), m_place.end());
            Exprs items;
            for (const std::optional<Port>& port : m_inputs)
                items.push_back(port ? m_kernel.element(*port, index) : position + offset);
            const Expr operand = m_code.let("operand", m_calls.operand(std::move(items)));
            m_code.when(
                m_seen, [&] { m_code.set(m_total, m_calls.combine(m_total, operand)); },
                [&] { m_code.set(m_total, operand); });
            m_code.set(m_seen, ir::boolean(true));
        }
    }

    KernelBuilder m_kernel;
    Emitter& m_code;
    FoldCalls m_calls;
    const FoldPass& m_pass;
    const FoldLayout& m_layout;
    bool m_portable;
    std::vector<std::optional<Port>> m_inputs;
    std::vector<Port> m_outputs; ///< The pass's, and then a FoldKernel's result.
    Unraveller m_folded;
    Exprs m_place; ///< Along the kept axes.
    Expr m_span, m_segment, m_begin, m_total, m_seen;
};
} // namespace

LoopNest withKeptAxesLast(LoopNest nest, int keptRank)
{
    std::vector<int> order(nest.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin(), order.begin() + keptRank, order.end());
    permuteAxes(nest, order);
    return nest;
}

KernelLaunch writeFold(ir::Module& module, const FoldPass& pass, const FoldLayout& layout, const KernelStyle& style,
                       const Options& options)
{
    FoldWriter writer(module, pass, layout, style, options);
    AxisSchedule loops{std::string(kLoopsAxis), layout.lanes,
                       pass.byColumns ? 1 : layout.vector / writer.operandsPerRound()};
    (pass.ordered && layout.lanes > 1 ? loops.run : loops.groups) *= layout.unroll;
    Schedule schedule{{loops, {kItemAxis, layout.threads / layout.lanes}}};
    if (pass.byColumns && layout.vector > 1)
        schedule.axes.insert(schedule.axes.begin(), {kAcrossAxis, 1, layout.vector});
    return applyTo(module, writer.write(), schedule).launches[0];
}

FoldCalls::FoldCalls(KernelBuilder& kernel, const ir::Module& module, const Fold& fold)
    : m_kernel(kernel), m_fold(fold), m_type(module.functions[fold.combine].result)
{
    if (fold.initial)
        m_initial = ir::cast(kernel.port({}, *fold.initial).value, m_type.dtype);
    for (const Operand& size : fold.sizes)
        m_sizes.push_back(kernel.port({}, size).value);
}

Expr FoldCalls::operand(Exprs items)
{
    items.insert(items.end(), m_sizes.begin(), m_sizes.end());
    return ir::cast(m_fold.map < 0 ? std::move(items[0]) : m_kernel.call(m_fold.map, std::move(items)), m_type.dtype);
}

Expr FoldCalls::combine(Expr left, Expr right)
{
    return m_kernel.call(m_fold.combine, ir::operands(std::move(left), std::move(right)));
}

std::optional<Expr> FoldCalls::leftmost()
{
    return m_initial || m_fold.identity < 0 ? m_initial : m_kernel.call(m_fold.identity, {});
}

Expr FoldCalls::finish(Expr total)
{
    if (m_fold.finish < 0)
        return total;
    Exprs arguments = m_sizes;
    arguments.insert(arguments.begin(), std::move(total));
    return m_kernel.call(m_fold.finish, std::move(arguments));
}
} // namespace ks::passes::array
