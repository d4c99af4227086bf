#include "core/base/codes.h"
#include "core/frontend/python/sema/body/body.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/frontend/python/sema/body/sequence.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sema {
namespace {
constexpr int kMaxLoopRounds = 64;
constexpr std::size_t kMaxUnrolledItems = 256;

/// Puts each jump's code before it. Until then, a jump's `target` is its index.
template <class Jumps>
void patchJumps(ir::Block& block, Jumps& jumps)
{
    for (std::size_t i = 0; i < block.size(); ++i) {
        ir::Stmt& stmt = block[i];
        if (stmt.kind == ir::Stmt::Kind::If) {
            patchJumps(stmt.body, jumps);
            patchJumps(stmt.orElse, jumps);
        } else if ((stmt.kind == ir::Stmt::Kind::Break || stmt.kind == ir::Stmt::Kind::Continue) && stmt.target >= 0) {
            ir::Block& code = jumps[std::exchange(stmt.target, -1)].code;
            block.insert(block.begin() + static_cast<std::ptrdiff_t>(i), std::make_move_iterator(code.begin()),
                         std::make_move_iterator(code.end()));
            i += code.size();
        }
    }
}

DType rangeType(Emitter& out, const Value& range)
{
    const auto typeOf = [&](std::size_t i) {
        return isWhole(out.dtypeOf(range.items[i])) ? out.dtypeOf(range.items[i]) : DType::I64;
    };
    if (out.rules().fixesVariableTypes)
        return out.dialect() == Dialect::CupyCuda ? higherRanked(typeOf(1), DType::I8) : DType::I64;
    bool narrow = true;
    bool allUnsigned = true;
    for (std::size_t i = 0; i < 3; ++i) {
        // The bounds that range() supplied have no place in the source, and no say in the type.
        if (i != 1 && range.items[i].span.line == 0)
            continue;
        narrow = narrow && !ranksBelow(DType::I32, typeOf(i));
        allUnsigned = allUnsigned && isUnsigned(typeOf(i));
    }
    return allUnsigned ? DType::U64 : narrow ? DType::I32 : DType::I64;
}

bool needsUnrolling(Emitter& out, const Value& iterable)
{
    const auto type = out.typeOf(iterable);
    if (!type)
        return iterable.is(Value::Kind::Tuple);
    return type->isTuple() &&
           std::adjacent_find(type->items.begin(), type->items.end(), std::not_equal_to()) != type->items.end();
}

/// Whether a name's value means the same when the loop's body is typed again.
bool survivesRetyping(const Binding& binding)
{
    return binding.variable >= 0 || binding.state != Binding::State::Set || binding.fixed->isConstant();
}
} // namespace

void Body::jump(bool isBreak)
{
    if (m_loops.empty())
        m_out.refuse(codes::kSyntax, fmt::format("'{}' is outside any loop", isBreak ? "break" : "continue"),
                     "use return to leave the function");
    std::deque<Jump>& jumps = m_loops.back()->jumps;
    m_out.emit(
        {.kind = isBreak ? ir::Stmt::Kind::Break : ir::Stmt::Kind::Continue, .target = static_cast<int>(jumps.size())});
    jumps.push_back({m_names.path, {}, isBreak});
    m_names.path.reachable = false;
}

/// False if the round showed that some name is wider at the head than was assumed.
bool Body::typeRound(Loop& loop, const Path& head, const std::function<void()>& round)
{
    std::vector<int> unsetReads;
    for (const auto& entry : loop.bound)
        unsetReads.push_back(m_names.unsetReads(m_names.slotOf(entry.first)));
    loop.jumps.clear();
    loop.body.clear();
    m_names.path = loop.exit = head;
    m_loops.push_back(&loop);
    m_out.into(loop.body, [&] {
        if (!attempt(round))
            m_names.poison(loop.bound);
    });
    m_loops.pop_back();

    ir::Block unused;
    std::vector<Edge> edges = {{&head, &unused}, {&m_names.path, &loop.body}};
    for (Jump& jump : loop.jumps) {
        if (loop.counterSlot >= 0)
            jump.path.bindings.edit(loop.counterSlot) = head.bindings[loop.counterSlot];
        if (!jump.isBreak)
            edges.push_back({&jump.path, &jump.code});
    }
    if (loop.counterSlot >= 0)
        m_names.path.bindings.edit(loop.counterSlot) = head.bindings[loop.counterSlot];
    m_out.span = loop.stmt.span;
    const Path again = m_names.join(edges);

    bool settled = true;
    auto reads = unsetReads.begin();
    for (const auto& entry : loop.bound) {
        const int slot = m_names.slotOf(entry.first);
        const Binding& assumed = head.bindings[slot];
        const Binding& found = again.bindings[slot];
        const bool isNew = assumed.state == Binding::State::Unset;
        const bool wasMissed =
            m_names.unsetReads(slot) != *reads++ && found.state == Binding::State::Set && survivesRetyping(found);
        if (isNew ? wasMissed : assumed.variable != found.variable || assumed.state != found.state) {
            m_heads[&loop.stmt][slot] = found;
            settled = false;
        }
        if (Binding& after = loop.exit.bindings.edit(slot);
            after.state == Binding::State::Unset || after.variable == found.variable)
            after = found;
        // A break that comes before the assignment may still follow an earlier round's.
        for (Jump& jump : loop.jumps) {
            if (jump.isBreak && jump.path.bindings[slot].state == Binding::State::Unset)
                jump.path.bindings.edit(slot) = found;
        }
    }
    return settled;
}

void Body::settleLoop(Loop& loop, const std::function<void()>& round)
{
    Path entry = m_names.path;
    for (const auto& name : loop.bound) {
        if (Binding& binding = entry.bindings.edit(m_names.slotOf(name.first)); binding.variable >= 0)
            binding.fixed.reset();
    }
    const std::size_t diagnostics = m_instance.diagnostics.size();
    const int commentLine = m_commentLine;
    for (int count = 1;; ++count) {
        Path widened = entry;
        for (const auto& [slot, binding] : m_heads[&loop.stmt]) {
            widened.bindings.edit(slot) = binding;
            widened.bindings.edit(slot).maybeUnset = false;
            if (binding.variable >= 0)
                widened.bindings.edit(slot).fixed.reset();
        }
        ir::Block conversions;
        ir::Block unused;
        const Edge edges[] = {{&entry, &conversions}, {&widened, &unused}};
        m_out.span = loop.stmt.span;
        if (typeRound(loop, m_names.join(edges), round)) {
            std::move(conversions.begin(), conversions.end(), std::back_inserter(m_out.block()));
            return;
        }
        if (count == kMaxLoopRounds)
            m_out.refuse(codes::kTooComplex, "the types of this loop's variables do not settle",
                         "give each its final type before the loop");
        m_instance.diagnostics.resize(diagnostics);
        m_commentLine = commentLine;
    }
}

/// Emits the loop and its `else`, and merges the ways out.
void Body::closeLoop(Loop& loop, ir::Stmt head)
{
    m_names.path = std::move(loop.exit);
    ir::Block ranOut = m_out.capture([&] { block(loop.stmt.orElse); });
    m_out.span = loop.stmt.span;
    std::vector<Edge> edges = {{&m_names.path, &ranOut}};
    for (Jump& jump : loop.jumps) {
        if (jump.isBreak)
            edges.push_back({&jump.path, &jump.code});
    }
    m_names.path = m_names.join(edges);
    const int finished =
        edges.size() > 1 && !ranOut.empty() ? m_out.newTemporary(ir::Type::scalar(DType::Bool), "finished") : -1;
    if (finished >= 0) {
        m_out.emit(ir::assign(finished, ir::boolean(true)));
        for (const Edge& edge : std::span(edges).subspan(1))
            m_out.into(*edge.code, [&] { m_out.emit(ir::assign(finished, ir::boolean(false))); });
    }
    patchJumps(loop.body, loop.jumps);
    head.body = std::move(loop.body);
    m_out.emit(std::move(head));
    if (finished >= 0)
        m_out.emit(ir::ifElse(m_out.variable(finished), std::move(ranOut)));
    else
        std::move(ranOut.begin(), ranOut.end(), std::back_inserter(m_out.block()));
}

void Body::whileLoop(const syntax::Stmt& stmt)
{
    Loop loop{stmt};
    countBindings(stmt.body, loop.bound);
    countWalruses(stmt.exprs[0], loop.bound);
    ir::Expr test;
    settleLoop(loop, [&] {
        test = {.op = ir::Op::Special, .type = ir::Type::scalar(DType::Bool)};
        attempt([&] { test = condition(stmt.exprs[0]); });
        const auto certain = ir::constantInteger(test);
        loop.exit = m_names.path;
        loop.exit.reachable = certain != 1;
        m_out.span = stmt.span;
        if (!m_out.block().empty() && certain != 1)
            m_out.emit(ir::ifElse(negation(std::exchange(test, ir::boolean(true))),
                                  m_out.capture([this] { m_out.emit({.kind = ir::Stmt::Kind::Break}); })));
        block(stmt.body);
    });
    closeLoop(loop, ir::statement(ir::Stmt::Kind::While, ir::operands(std::move(test))));
}

void Body::keepThroughLoop(const Loop& loop, Value& value)
{
    for (Value& item : value.items.editEach())
        keepThroughLoop(loop, item);
    if (!value.is(Value::Kind::Runtime))
        return;
    bool changes = readsMemory(*value.expr);
    ir::forEachNode(*value.expr, [&](const ir::Expr& part) {
        if (part.op == ir::Op::Variable && !m_out.function.variables[part.index].temporary)
            changes = changes || loop.bound.contains(m_out.function.variables[part.index].name);
    });
    if (changes)
        value.expr = m_out.temporary(std::move(*value.expr), value.isScalar() ? "limit" : "items");
}

bool Body::outlivesLoop(const std::string& name, const syntax::Stmt& loop)
{
    if (!m_mentions)
        m_mentions = lastLooseMentions(m_definition.body);
    const auto last = m_mentions->find(name);
    return last != m_mentions->end() && last->second >= (m_loops.empty() ? loop : m_loops.front()->stmt).span.line;
}

void Body::countedLoop(Loop& loop, ir::Stmt head, const std::function<void()>& round)
{
    settleLoop(loop, round);
    closeLoop(loop, std::move(head));
}

void Body::rangeLoop(Loop& loop, const Value& range)
{
    const syntax::Expr& target = loop.stmt.exprs[0];
    const DType dtype = rangeType(m_out, range);
    const Value& step = range.items[2];
    if (step.integer() == 0)
        m_out.refuseAt(step.span, codes::kTypeError, "a range's step cannot be 0", "use a positive or a negative step");
    const bool mayDescend = !(step.integer() > 0) && !isUnsigned(m_out.dtypeOf(step));
    const DType counted = isUnsigned(dtype) && mayDescend ? DType::I64 : sizeOf(dtype) < 4 ? DType::I32 : dtype;
    std::vector<ir::Expr> bounds;
    for (std::size_t i = 0; i < 3; ++i) {
        Value bound = Value::runtime(ir::cast(m_out.lowerInteger(range.items[i]), counted));
        if (i > 0)
            keepThroughLoop(loop, bound);
        bounds.push_back(std::move(*bound.expr));
    }
    const bool isName = target.kind == syntax::Expr::Kind::Name;
    const bool direct =
        isName && counted == dtype && loop.bound[target.text] == 1 && !outlivesLoop(target.text, loop.stmt);
    // The start is read after the conversions that precede the loop, which write other variables than those it reads.
    const int counter =
        ir::addVariable(m_out.function, direct ? target.text : "next", ir::Type::scalar(counted), !direct);
    if (direct) {
        loop.counterSlot = m_names.slotOf(target.text);
        if (target.span.file == 0)
            m_out.builder.noteType(target.span, std::string(dtypeName(dtype)));
    }
    ir::Stmt head = ir::forRange(counter, std::move(bounds[0]), std::move(bounds[1]), std::move(bounds[2]), {});
    head.text = range.items.size() > 3 ? range.items[3].text : "";
    countedLoop(loop, std::move(head), [&] {
        if (direct)
            m_names.path.bindings.edit(loop.counterSlot) = {
                .state = Binding::State::Set, .variable = counter, .origin = target.span};
        else
            assign(target, Value::runtime(ir::cast(m_out.variable(counter), dtype)));
        block(loop.stmt.body);
    });
}

/// Items of different types each get their own copy of the body.
void Body::unrolledLoop(Loop& loop, Value items)
{
    keepThroughLoop(loop, items);
    const std::vector<Value> values = *m_out.tupleItems(items);
    if (values.size() > kMaxUnrolledItems)
        m_out.refuseValue(items, "a tuple whose items have one type, or one of up to 256 items");
    const int counter = m_out.newTemporary(ir::Type::scalar(DType::I32), "position");
    ir::Stmt head = ir::forRange(counter, ir::integer(0, DType::I32), ir::integer(std::ssize(values), DType::I32),
                                 ir::integer(1, DType::I32), {});
    head.text = "unroll";
    countedLoop(loop, std::move(head), [&] {
        const Path start = m_names.path;
        std::deque<Jump> copies;
        std::vector<Edge> edges;
        for (const Value& value : values) {
            m_names.path = start;
            ir::Block code = m_out.capture([&] {
                assign(loop.stmt.exprs[0], value);
                block(loop.stmt.body);
            });
            Jump& copy = copies.emplace_back(Jump{m_names.path, std::move(code)});
            edges.push_back({&copy.path, &copy.code});
        }
        m_out.span = loop.stmt.span;
        m_names.path = edges.empty() ? start : m_names.join(edges);
        for (std::size_t i = 0; i < copies.size(); ++i)
            m_out.emit(ir::ifElse(ir::binary(ir::Op::Equal, m_out.variable(counter),
                                             ir::integer(static_cast<std::int64_t>(i), DType::I32)),
                                  std::move(copies[i].code)));
    });
}

void Body::forLoop(const syntax::Stmt& stmt)
{
    Loop loop{stmt};
    countTargets(stmt.exprs[0], loop.bound);
    const BindingCounts targets = loop.bound;
    countBindings(stmt.body, loop.bound);
    const Path entry = m_names.path;
    const bool typed = attempt([&] {
        Value iterable = evaluate(stmt.exprs[1]);
        m_out.span = stmt.span;
        if (iterable.isObject("range"))
            return rangeLoop(loop, iterable);
        if (needsUnrolling(m_out, iterable))
            return unrolledLoop(loop, std::move(iterable));
        const Sequence sequence =
            sequenceOf(m_out, std::move(iterable), [&](Value& part) { keepThroughLoop(loop, part); });
        const int counter = m_out.newTemporary(ir::Type::scalar(DType::I64), "position");
        countedLoop(loop, ir::forRange(counter, ir::integer(0), sequence.length, ir::integer(1), {}), [&] {
            assign(stmt.exprs[0], sequence.item(m_out.variable(counter)));
            block(stmt.body);
        });
    });
    if (typed)
        return;
    // The body may have mistakes of its own to report.
    m_names.path = entry;
    loop.counterSlot = -1;
    countedLoop(loop, {.kind = ir::Stmt::Kind::While}, [&] {
        m_names.poison(targets);
        block(stmt.body);
    });
}
} // namespace ks::sema
