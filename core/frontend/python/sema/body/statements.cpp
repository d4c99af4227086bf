#include "core/base/codes.h"
#include "core/frontend/python/sema/body/body.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/frontend/python/sema/body/sequence.h"
#include "core/frontend/python/sema/host/evaluator.h"

#include "core/frontend/python/sema/body/array_expressions.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/body/fields.h"
#include "core/frontend/python/sema/body/lost_work.h"
#include "core/frontend/python/sema/body/meanings.h"
#include <algorithm>
#include <fmt/format.h>

namespace ks::sema {
namespace {
using StmtKind = syntax::Stmt::Kind;

bool isTargetList(const syntax::Expr& target)
{
    return target.kind == syntax::Expr::Kind::Tuple || target.kind == syntax::Expr::Kind::List;
}

void pairTargets(Emitter& out, const syntax::Expr& target, Value value,
                 std::vector<std::pair<const syntax::Expr*, Value>>& pairs)
{
    if (!isTargetList(target)) {
        pairs.emplace_back(&target, std::move(value));
        return;
    }
    std::vector<Value> items = unpack(out, std::move(value), target.items.size());
    for (std::size_t i = 0; i < items.size(); ++i)
        pairTargets(out, target.items[i], std::move(items[i]), pairs);
}

/// Whether assigning to `target` could change what `value` computes.
bool disturbs(const Emitter& out, const syntax::Expr& target, const Value& value)
{
    bool found = std::any_of(value.items.begin(), value.items.end(),
                             [&](const Value& item) { return disturbs(out, target, item); });
    if (found || !value.is(Value::Kind::Runtime))
        return found;
    if (target.kind != syntax::Expr::Kind::Name)
        return readsMemory(*value.expr);
    ir::forEachNode(*value.expr, [&](const ir::Expr& part) {
        found = found || (part.op == ir::Op::Variable && out.function.variables[part.index].name == target.text);
    });
    return found;
}

[[noreturn]] void refuseStatement(Emitter& out, const syntax::Stmt& stmt)
{
    const auto refuse = [&out](const char* what, const char* help) {
        out.refuse(codes::kUnsupported, fmt::format("{} is not supported in device code", what), help);
    };
    switch (stmt.kind) {
    case StmtKind::Try: refuse("try", "test for the condition with if; a kernel cannot catch exceptions"); break;
    case StmtKind::With: refuse("with", "remove it and keep its body"); break;
    case StmtKind::Match: refuse("match", "write if and elif"); break;
    case StmtKind::Class: refuse("a class definition", "define it outside the kernel"); break;
    case StmtKind::Global:
    case StmtKind::Nonlocal:
        refuse("assigning to an outer variable", "return the value, or store it in an array");
        break;
    case StmtKind::Invalid: out.refuse(codes::kSyntax, "this statement has a syntax error", "correct it");
    default: refuse("this statement", "remove it");
    }
    throw Refusal();
}

std::string exceptionText(const syntax::Expr& raised)
{
    const bool called = raised.kind == syntax::Expr::Kind::Call;
    std::string text = called ? raised.items[0].text : raised.text;
    if (called && raised.items.size() > 1 && raised.items[1].kind == syntax::Expr::Kind::String)
        text += ": " + raised.items[1].text;
    return text.empty() ? "raise" : text;
}
} // namespace

void Body::block(std::span<const syntax::Stmt> statements)
{
    constexpr std::size_t kMaxDiagnostics = 500;
    for (const syntax::Stmt& stmt : statements) {
        if (!m_names.path.reachable ||
            (m_instance.diagnostics.size() > kMaxDiagnostics && hasErrors(m_instance.diagnostics)))
            break;
        emitComments(stmt);
        const std::size_t before = m_out.block().size();
        m_out.span = stmt.span;
        if (!attempt([&] { statement(stmt); })) {
            BindingCounts bound;
            countBindings(std::span(&stmt, 1), bound);
            m_names.poison(bound);
        }
        // A comment at the end of a line that became nothing must not move to the next line's end.
        if (ir::Block& emitted = m_out.block();
            before > 0 && emitted.size() == before && emitted.back().kind == ir::Stmt::Kind::Comment)
            emitted.back().target = -1;
    }
    skipComments(statements);
}

void Body::statement(const syntax::Stmt& stmt)
{
    switch (stmt.kind) {
    case StmtKind::Pass:
    case StmtKind::Delete: return;
    case StmtKind::Expression:
        if (auto effect = stmt.exprs[0].kind == syntax::Expr::Kind::String ? std::nullopt
                                                                           : m_out.reclaim(evaluate(stmt.exprs[0])))
            m_out.emit(ir::evaluate(std::move(*effect)));
        return;
    case StmtKind::Assign:
    case StmtKind::AnnotatedAssign: return assignment(stmt);
    case StmtKind::AugmentedAssign: return augmentedAssignment(stmt);
    case StmtKind::If: return branch(stmt);
    case StmtKind::While: return whileLoop(stmt);
    case StmtKind::For: return forLoop(stmt);
    case StmtKind::Break:
    case StmtKind::Continue: return jump(stmt.kind == StmtKind::Break);
    case StmtKind::Return: return returnValue(stmt.exprs.empty() ? Value::none() : evaluate(stmt.exprs[0]));
    case StmtKind::Raise:
    case StmtKind::Assert: return fail(stmt);
    case StmtKind::Function:
        if (!stmt.decorators.empty() || stmt.isAsync)
            m_out.refuse(codes::kUnsupported, "a function inside device code cannot be decorated or async",
                         "define it outside the kernel");
        skipComments(stmt.body);
        return m_names.bindFixed(m_names.slotOf(stmt.text), defineInner(functionOf(stmt, *m_scope)));
    case StmtKind::Import:
    case StmtKind::ImportFrom:
        m_scope = &m_out.builder.world().newScope(m_out.unit(), m_scope);
        return host::Evaluator(m_out.builder.world()).import(stmt, *m_scope);
    case StmtKind::Global:
    case StmtKind::Nonlocal:
        if (std::none_of(stmt.names.begin(), stmt.names.end(), [this](const auto& named) {
                BindingCounts bound;
                countBindings(m_definition.body, bound);
                return bound.contains(named.name);
            }))
            return;
        [[fallthrough]];
    default: refuseStatement(m_out, stmt);
    }
}

void Body::assignment(const syntax::Stmt& stmt)
{
    if (stmt.exprs.back().kind == syntax::Expr::Kind::Absent)
        return;
    const std::size_t targets = stmt.kind == StmtKind::Assign ? stmt.exprs.size() - 1 : 1;
    const bool stores = targets == 1 && stmt.exprs[0].kind == syntax::Expr::Kind::Subscript;
    const int slot =
        targets == 1 && stmt.exprs[0].kind == syntax::Expr::Kind::Name ? m_names.slotOf(stmt.exprs[0].text) : -1;
    // A name that holds a number stays one, and a name that may be None stays so, for the paths to agree where they
    // meet.
    const FieldNames held = slot >= 0 ? m_names.path.bindings[slot].fieldNames : nullptr;
    if (slot >= 0 && (m_names.path.bindings[slot].variable < 0 || mayBeNone(held)))
        m_mayBeNone = &stmt.exprs.back();
    Value value = stores ? evaluateLazily(stmt.exprs.back()) : evaluate(stmt.exprs.back());
    if (targets > 1)
        m_out.pin(value);
    if (mayBeNone(held) && value.isScalar())
        value = {.kind = Value::Kind::Tuple, .items = {value, Value::ofBool(true)}, .fieldNames = held};
    for (std::size_t i = 0; i + 1 < targets; ++i)
        assign(stmt.exprs[i], value);
    const bool computedAside = value.is(Value::Kind::Runtime) && value.expr->op == ir::Op::Variable && !value.nominal &&
                               m_out.function.variables[value.expr->index].temporary;
    const Value aside = computedAside && slot >= 0 ? value : Value{};
    assign(stmt.exprs[targets - 1], std::move(value));
    // `t = effect(); x = t` becomes `x = effect()`.
    if (ir::Block& emitted = m_out.block(); aside.expr && !emitted.empty() &&
                                            emitted.back().kind == ir::Stmt::Kind::Assign &&
                                            emitted.back().args[0].op == ir::Op::Variable) {
        ir::Stmt copy = std::move(emitted.back());
        emitted.pop_back();
        if (auto effect = m_out.reclaim(aside))
            copy.args[0] = std::move(*effect);
        emitted.push_back(std::move(copy));
    }
}

Place Body::locateTarget(const syntax::Expr& target)
{
    if (target.kind != syntax::Expr::Kind::Subscript && target.kind != syntax::Expr::Kind::Attribute)
        m_out.refuseAt(target.span, codes::kUnsupported, "this cannot be assigned to in a kernel",
                       "assign to a name or to an array's element");
    std::vector<Value> parts = evaluateAll(target.items);
    m_out.span = target.span;
    if (isFieldPath(parts[0]))
        return locateOnPath(m_out, parts[0], parts.size() == 1 ? Value::ofText(target.text) : parts[1]);
    if (!parts[0].isRuntimeArray() && !parts[0].is(Value::Kind::Array))
        m_out.refuse(codes::kTypeError, fmt::format("{} cannot be changed in a kernel", describe(parts[0])),
                     parts[0].isScalar() ? "if it is a parameter, make the argument an array"
                                         : "use an array, such as cuda.local.array(n, dtype), or build a new tuple");
    ir::Expr array = m_out.lower(std::move(parts[0]));
    Place place = parts.size() == 1 ? locateField(m_out, std::move(array), target.text)
                                    : locate(m_out, std::move(array), parts[1]);
    if (target.span.file == 0)
        m_out.builder.noteType(
            target.span, ir::typeName(place.isElement ? ir::Type::scalar(place.array.type.dtype) : place.array.type));
    return place;
}

void Body::assign(const syntax::Expr& target, Value value)
{
    if (isTargetList(target))
        return assignSeveral(target, std::move(value));
    if (target.kind == syntax::Expr::Kind::Name) {
        const int slot = m_names.slotOf(target.text);
        if (slot < 0)
            m_out.refuseAt(target.span, codes::kUnsupported, "this name cannot be assigned here",
                           "use a def rather than a lambda");
        adviseOnRebinding(m_out, target, value, m_loops.empty() ? nullptr : &m_loops.front()->stmt);
        m_names.assign(slot, std::move(value));
        if (const int variable = m_names.path.bindings[slot].variable; variable >= 0 && target.span.file == 0)
            m_out.builder.noteType(target.span, ir::typeName(m_out.function.variables[variable].type));
        return;
    }
    const Emitter::Mark computed = m_out.mark();
    const SourceSpan whole = m_out.span;
    Place place = locateTarget(target);
    m_out.keepBefore(value, computed);
    write(m_out, std::move(place), std::move(value));
    m_out.span = whole;
}

void Body::assignSeveral(const syntax::Expr& target, Value value)
{
    std::vector<std::pair<const syntax::Expr*, Value>> pairs;
    pairTargets(m_out, target, std::move(value), pairs);
    for (auto pair = pairs.begin(); pair != pairs.end(); ++pair) {
        if (std::any_of(pairs.begin(), pair,
                        [&](const auto& earlier) { return disturbs(m_out, *earlier.first, pair->second); }))
            m_out.pin(pair->second);
    }
    for (auto& [single, item] : pairs)
        assign(*single, std::move(item));
}

void Body::augmentedAssignment(const syntax::Stmt& stmt)
{
    const syntax::Expr& target = stmt.exprs[0];
    std::optional<Place> place;
    if (target.kind != syntax::Expr::Kind::Name) {
        place = locateTarget(target);
        place->array = m_out.share(std::move(place->array));
        for (ir::Expr& index : place->indices)
            index = m_out.share(std::move(index));
    }
    Value old = place ? readMeant(m_out, *place) : evaluate(target);
    old.span = target.span;
    if (place && old.expr)
        old.expr->span = target.span;
    const Emitter::Mark before = m_out.mark();
    Value operand = old.isRuntimeArray() ? evaluateLazily(stmt.exprs[1]) : evaluate(stmt.exprs[1]);
    m_out.keepBefore(old, before);
    m_out.span = stmt.span;
    if (old.isRuntimeArray() || old.is(Value::Kind::Array)) {
        const ir::Expr array = m_out.lower(std::move(old));
        return mapInto(
            m_out, array, {std::move(operand)},
            [&](std::vector<Value> items) {
                return binaryOperator(m_out, stmt.text, std::move(items[1]), std::move(items[0]));
            },
            true);
    }
    if (old.isScalar())
        m_out.settleLiteral(operand, m_out.dtypeOf(old));
    Value result = materialised(m_out, binaryOperator(m_out, stmt.text, std::move(old), std::move(operand)));
    result.span = stmt.exprs[1].span;
    if (result.provenance.literal == stmt.span)
        result.provenance.literal = result.span;
    if (place)
        write(m_out, std::move(*place), std::move(result));
    else
        assign(target, std::move(result));
}

void Body::branch(const syntax::Stmt& stmt)
{
    ir::Expr test{.op = ir::Op::Special, .type = ir::Type::scalar(DType::Bool)};
    attempt([&] { test = condition(stmt.exprs[0]); });
    if (const auto certain = ir::constantInteger(test)) {
        if (*certain == 0)
            skipComments(stmt.body);
        block(*certain != 0 ? stmt.body : stmt.orElse);
        return skipComments(stmt.orElse);
    }
    Path first = m_names.path;
    ir::Block body = m_out.capture([&] { block(stmt.body); });
    std::swap(first, m_names.path);
    ir::Block orElse = m_out.capture([&] { block(stmt.orElse); });
    m_out.span = stmt.span;
    const Edge edges[] = {{&first, &body}, {&m_names.path, &orElse}};
    m_names.path = m_names.join(edges);
    m_out.emit(ir::ifElse(std::move(test), std::move(body), std::move(orElse)));
}

void Body::fail(const syntax::Stmt& stmt)
{
    if (stmt.kind == StmtKind::Raise) {
        m_names.path.reachable = false;
        return m_out.emitFailure(ir::boolean(true), exceptionText(stmt.exprs[0]));
    }
    ir::Expr holds = condition(stmt.exprs[0]);
    const bool hasMessage = stmt.exprs.size() > 1 && stmt.exprs[1].kind == syntax::Expr::Kind::String;
    const std::string_view reason = hasMessage ? stmt.exprs[1].text : m_out.unit().textOf(stmt.exprs[0].span);
    m_out.span = stmt.span;
    m_out.emitFailure(negation(std::move(holds)),
                      fmt::format("AssertionError{}{}", reason.empty() ? "" : ": ", reason));
}
} // namespace ks::sema
