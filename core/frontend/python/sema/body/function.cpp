// A function's edges: parameters, returns, comments and inner functions.
#include "core/base/codes.h"
#include "core/frontend/python/sema/body/advice.h"
#include "core/frontend/python/sema/body/body.h"

#include "core/frontend/python/sema/body/lost_work.h"
#include <algorithm>
#include <fmt/format.h>

namespace ks::sema {
namespace {
BindingCounts localsOf(const FunctionDef& function, std::span<const Parameter> parameters)
{
    BindingCounts counts;
    for (const Parameter& parameter : parameters)
        ++counts[parameter.name];
    countBindings(function.body, counts);
    return counts;
}

std::string docstringOf(const FunctionDef& function)
{
    if (function.body.empty() || function.body[0].kind != syntax::Stmt::Kind::Expression ||
        function.body[0].exprs[0].kind != syntax::Expr::Kind::String)
        return {};
    std::string text;
    std::string_view rest = function.body[0].exprs[0].text;
    while (rest.find_first_not_of(" \t\n") != std::string_view::npos) {
        rest.remove_prefix(rest.find_first_not_of(text.empty() ? " \t\n" : " \t"));
        const std::size_t end = std::min(rest.find('\n'), rest.size() - 1) + 1;
        text += rest.substr(0, end);
        rest.remove_prefix(end);
    }
    return text;
}

std::set<std::string> freeNames(const FunctionDef& function)
{
    std::set<std::string> names;
    collectNames(function.body, names);
    if (function.lambdaBody != nullptr)
        collectNames(*function.lambdaBody, names);
    BindingCounts own;
    countBindings(function.body, own);
    for (const auto& entry : own)
        names.erase(entry.first);
    for (const syntax::Expr& parameter : function.parameters)
        names.erase(parameter.text.substr(parameter.text.starts_with('*') ? 1 : 0));
    return names;
}

bool hasLocalArray(const ir::Function& function, const ir::Module& module)
{
    bool found = false;
    ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
        found = found || (expr.op == ir::Op::StaticArray && module.arrays[expr.index].space == ir::Space::Local);
    });
    return found;
}
} // namespace

Body::Body(Builder& builder, Instance& instance)
    : m_instance(instance), m_definition(*instance.definition), m_out(builder, instance),
      m_names(m_out, localsOf(m_definition, instance.parameters)), m_scope(m_definition.scope),
      m_commentLine(m_definition.span.line)
{
}

ir::Function Body::translate()
{
    ir::Function& function = m_out.function;
    const Decoration& decoration = m_definition.decoration;
    function.name = m_definition.name;
    function.comment = docstringOf(m_definition);
    function.isKernel = m_instance.isKernel;
    function.forceInline = decoration.forceInline;
    function.maxThreads = m_instance.isKernel ? decoration.maxThreads : 0;
    function.minBlocks = m_instance.isKernel ? decoration.minBlocks : 0;
    function.span = m_out.span = m_definition.span;
    if (!m_instance.result && m_definition.lambdaBody == nullptr && !returnsValue(m_definition.body))
        m_instance.result = ir::Type{};
    bindParameters();
    if (m_definition.lambdaBody != nullptr)
        attempt([this] { returnValue(evaluate(*m_definition.lambdaBody)); });
    else
        block(m_definition.body);
    m_out.span = m_definition.span;
    attempt([this] { settleReturns(); });
    adviseOnSharedOverlap(m_out);
    return std::move(function);
}

Value Body::flattenParameter(const std::string& name, const ir::Type& type)
{
    if (!type.isTuple())
        return Value::runtime(m_out.variable(ir::addVariable(m_out.function, name, type)));
    Value items = Value::tuple({});
    for (const ir::Type& item : type.items)
        items.items.add(flattenParameter(fmt::format("{}_{}", name, items.items.size()), item));
    return items;
}

void Body::bindParameters()
{
    std::vector<std::pair<int, Value>> tuples;
    for (std::size_t i = 0; i < m_instance.parameters.size(); ++i) {
        const Parameter& parameter = m_instance.parameters[i];
        const int slot = m_names.slotOf(parameter.name);
        const SourceSpan span = i < m_definition.parameters.size() ? m_definition.parameters[i].span : SourceSpan{};
        if (span.file == 0 && span.line != 0 && !parameter.fixed)
            m_out.builder.noteType(span, ir::typeName(parameter.type));
        if (!m_names.namesOneArray(slot) && !parameter.fixed)
            m_out.reassignedParameters.insert(static_cast<int>(m_out.function.variables.size()));
        if (parameter.fixed && !m_names.isBoundOnce(slot) && m_out.typeOf(*parameter.fixed))
            tuples.emplace_back(slot, *parameter.fixed);
        else if (parameter.fixed)
            m_names.bindFixed(slot, *parameter.fixed);
        else if (m_instance.isKernel && parameter.type.isTuple())
            tuples.emplace_back(slot, flattenParameter(parameter.name, parameter.type));
        else
            m_names.path.bindings.edit(slot) = {.state = Binding::State::Set,
                                                .variable = m_names.variableFor(slot, parameter.type),
                                                .fieldNames = parameter.fieldNames,
                                                .provenance = parameter.provenance,
                                                .origin = span};
    }
    m_out.function.parameterCount = static_cast<int>(m_out.function.variables.size());
    for (const Parameter& parameter : m_instance.parameters) {
        if (!parameter.fixed || !parameter.fixed->isObject(kClosure))
            continue;
        Value closure = *parameter.fixed;
        for (const std::string& name : *closure.fieldNames)
            closure.items.add(m_names.read(m_names.slotOf(parameter.name + "." + name)));
        m_names.bindFixed(m_names.slotOf(parameter.name), std::move(closure));
    }
    for (auto& [slot, value] : tuples) {
        if (m_names.isBoundOnce(slot))
            m_names.bindFixed(slot, std::move(value));
        else
            m_names.assign(slot, std::move(value));
    }
}

void Body::returnValue(Value value)
{
    m_names.path.reachable = false;
    const std::optional<ir::Type>& declared = m_instance.declaredResult;
    if (value.is(Value::Kind::None) || (declared && declared->isVoid()))
        return m_out.emit(ir::statement(ir::Stmt::Kind::Return));
    if (m_instance.isKernel)
        m_out.refuse(codes::kTypeError, "a kernel cannot return a value", "store the result in an array argument");
    const bool first = !m_instance.result;
    if (value.isScalar() && !declared) {
        const Provenance provenance = ingredientOf(m_out, value).provenance;
        m_instance.resultProvenance = {.literal = first && !provenance.holdsSingle ? provenance.literal : SourceSpan{},
                                       .holdsSingle =
                                           provenance.holdsSingle || m_instance.resultProvenance.holdsSingle};
    }
    m_instance.resultNames = value.fieldNames;
    ir::Expr result = !declared              ? m_out.lower(std::move(value))
                      : declared->isScalar() ? m_out.lowerImplicitly(std::move(value), declared->dtype)
                                             : m_out.lowerAs(std::move(value), *declared);
    const auto type = first ? result.type : unify(*m_instance.result, result.type);
    if (!type)
        m_out.refuse(codes::kTypeError,
                     fmt::format("this returns {}, but another return gives {}", ir::typeName(result.type),
                                 ir::typeName(*m_instance.result)),
                     "return the same kind of value on every path");
    m_instance.result = type;
    m_out.emit(ir::statement(ir::Stmt::Kind::Return, ir::operands(std::move(result))));
}

/// Converts each returned value to the type that all of them unify to.
void Body::settleReturns()
{
    ir::Function& function = m_out.function;
    if (!m_instance.result && hasErrors(m_instance.diagnostics))
        return;
    function.result = m_instance.result.value_or(ir::Type{});
    m_instance.result = function.result;
    if (m_instance.recursive && hasLocalArray(function, m_out.builder.module()))
        m_out.refuse(codes::kUnsupported, "a recursive function cannot have a local array",
                     "declare the array in the caller and pass it in");
    if (function.result.isVoid())
        return;
    if (m_names.path.reachable)
        m_out.emit(ir::statement(ir::Stmt::Kind::Return));
    bool givesNone = false;
    ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
        givesNone = givesNone || (stmt.kind == ir::Stmt::Kind::Return && stmt.args.empty());
    });
    const ir::Type number = function.result;
    const bool isOptional = givesNone && m_instance.mayGiveNone && number.isScalar() && !m_instance.recursive;
    if (isOptional) {
        m_instance.result = function.result = ir::Type::tuple({number, ir::Type::scalar(DType::Bool)});
        m_instance.resultNames = std::make_shared<const std::vector<std::string>>(1, kMaybeNone);
    }
    const std::function<void(ir::Block&)> settle = [&](ir::Block& statements) {
        ir::Block settled = m_out.capture([&] {
            for (ir::Stmt& stmt : statements) {
                settle(stmt.body);
                settle(stmt.orElse);
                m_out.span = stmt.span;
                if (stmt.kind == ir::Stmt::Kind::Return && isOptional)
                    stmt.args = ir::operands(
                        ir::tuple(ir::operands(m_out.convert(stmt.args.empty() ? ir::integer(0) : stmt.args[0], number),
                                               ir::boolean(!stmt.args.empty()))));
                else if (stmt.kind == ir::Stmt::Kind::Return && stmt.args.empty())
                    stmt = {.kind = ir::Stmt::Kind::Fail,
                            .text = fmt::format("TypeError: {}() returns nothing on this path", function.name)};
                else if (stmt.kind == ir::Stmt::Kind::Return)
                    stmt.args[0] = m_out.convert(std::move(stmt.args[0]), function.result);
                m_out.emit(std::move(stmt));
            }
        });
        statements = std::move(settled);
    };
    settle(function.body);
}

void Body::emitComments(const syntax::Stmt& stmt)
{
    const std::vector<syntax::Comment>& comments = m_out.unit().tree.comments;
    auto next = std::partition_point(comments.begin(), comments.end(), [this](const syntax::Comment& comment) {
        return comment.span.line <= m_commentLine;
    });
    const int last = stmt.body.empty() ? stmt.span.endLine : stmt.span.line;
    for (; next != comments.end() && next->span.line <= last; ++next)
        m_out.block().push_back({.kind = ir::Stmt::Kind::Comment,
                                 .target = !next->ownLine && next->span.line == stmt.span.line ? 1 : -1,
                                 .text = next->text,
                                 .span = next->span});
    m_commentLine = std::max(m_commentLine, last);
}

void Body::skipComments(std::span<const syntax::Stmt> block)
{
    if (!block.empty())
        m_commentLine = std::max(m_commentLine, block.back().span.endLine);
}

Value Body::defineInner(FunctionDef function)
{
    function.enclosing = &m_definition;
    for (const std::string& name : freeNames(function))
        function.capturesVariables = function.capturesVariables || m_names.slotOf(name) >= 0;
    for (const syntax::Expr& parameter : function.parameters) {
        if (parameter.items[0].kind == syntax::Expr::Kind::Absent)
            continue;
        const Value& value = function.defaults[parameter.text] = evaluate(parameter.items[0]);
        if (!value.isConstant())
            m_out.refuseValue(value, "a constant default");
    }
    return {.kind = Value::Kind::Function,
            .function = &m_out.builder.world().functions.emplace_back(std::move(function))};
}

/// The outer variables that an inner function reads, itself or through the inner functions that it calls.
Captures Body::capturesOf(const FunctionDef& function)
{
    std::set<std::string> names = freeNames(function);
    std::vector<std::string> pending(names.begin(), names.end());
    Captures captures;
    while (!pending.empty()) {
        const std::string name = std::move(pending.back());
        pending.pop_back();
        const int slot = m_names.slotOf(name);
        if (slot < 0)
            continue;
        const Value& value = captures.emplace_back(name, m_names.read(slot)).second;
        if (!value.is(Value::Kind::Function) || !value.function->capturesVariables)
            continue;
        for (const std::string& further : freeNames(*value.function)) {
            const auto hides = [&further](const syntax::Expr& parameter) { return parameter.text == further; };
            if (m_names.slotOf(further) >= 0 &&
                std::any_of(function.parameters.begin(), function.parameters.end(), hides))
                m_out.refuse(codes::kUnsupported,
                             fmt::format("{}() hides the outer '{}' from the inner function that it calls",
                                         function.name, further),
                             "rename its parameter");
            if (names.insert(further).second)
                pending.push_back(further);
        }
    }
    return captures;
}
} // namespace ks::sema
