#include "core/frontend/python/sema/body/calls.h"

#include "core/base/codes.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"
#include "core/frontend/python/sema/name_use.h"
#include "core/frontend/python/sema/support_library.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sema {
namespace {
/// The arguments in the order of the parameters, defaults filled in.
std::vector<Value> bindArguments(Emitter& out, const FunctionDef& function, Arguments arguments)
{
    std::vector<Value> values;
    std::size_t position = 0;
    for (const syntax::Expr& parameter : function.parameters) {
        const std::string& name = parameter.text;
        if (name.starts_with("**"))
            out.refuseAt(parameter.span, codes::kUnsupported, "**keywords are not supported in device code",
                         "name each parameter");
        const auto keyword = std::find_if(arguments.keywords.begin(), arguments.keywords.end(),
                                          [&name](const auto& given) { return given.first == name; });
        if (name.starts_with('*')) {
            values.push_back(Value::tuple(std::vector(
                arguments.positional.begin() + static_cast<std::ptrdiff_t>(position), arguments.positional.end())));
            position = arguments.positional.size();
        } else if (position < arguments.positional.size()) {
            values.push_back(std::move(arguments.positional[position++]));
        } else if (keyword != arguments.keywords.end()) {
            values.push_back(std::move(keyword->second));
            arguments.keywords.erase(keyword);
        } else if (const auto fallback = function.defaults.find(name); fallback != function.defaults.end()) {
            values.push_back(onDevice(out, fallback->second, name));
        } else {
            out.refuse(codes::kBadCall, fmt::format("{}() is given no value for '{}'", function.name, name),
                       "pass one");
        }
    }
    if (position < arguments.positional.size())
        out.refuse(codes::kBadCall,
                   fmt::format("{}() takes {} arguments, but is given {}", function.name, function.parameters.size(),
                               arguments.positional.size()),
                   "remove the extra ones");
    if (!arguments.keywords.empty())
        out.refuse(
            codes::kBadCall,
            fmt::format("{}() has no parameter '{}' that is still free", function.name, arguments.keywords[0].first),
            "check the spelling, and pass each parameter once");
    return values;
}

/// 0 for an exact fit, more for each conversion, and nothing if the value cannot be passed.
std::optional<int> costOfPassing(const ir::Type& given, const Value& declared)
{
    if (!declared.type) {
        if (!given.isTuple() || given.items.size() != declared.items.size())
            return std::nullopt;
        int total = 0;
        for (std::size_t i = 0; i < given.items.size(); ++i) {
            const auto cost = costOfPassing(given.items[i], declared.items[i]);
            if (!cost)
                return std::nullopt;
            total += *cost;
        }
        return total;
    }
    const DType dtype = declared.type->element.dtype;
    if (declared.type->rank >= 0 || dtype == DType::Record)
        return given.isArray() && given.dtype == dtype && given.rank == std::max(declared.type->rank, 0)
                   ? std::optional(0)
                   : std::nullopt;
    if (!given.isScalar() || (isComplex(given.dtype) && !isComplex(dtype)))
        return std::nullopt;
    return given.dtype == dtype ? 0 : canCastSafely(given.dtype, dtype) ? 1 : 100;
}

/// The scalars take the declared types; an array keeps what is known of its layout.
ir::Type declaredType(ir::Type given, const Value& declared)
{
    if (given.isScalar())
        given.dtype = declared.type->element.dtype;
    for (std::size_t i = 0; i < given.items.size(); ++i)
        given.items[i] = declaredType(given.items[i], declared.items[i]);
    return given;
}

std::optional<ir::Type> declaredResult(const Value& declared)
{
    if (!declared.is(Value::Kind::Type))
        return std::nullopt;
    if (declared.type)
        return declared.type->rank < 0 && declared.type->element.dtype != DType::Record
                   ? std::optional(ir::Type::scalar(declared.type->element.dtype))
                   : std::nullopt;
    ir::Type type = declared.items.empty() ? ir::Type{} : ir::Type::tuple({});
    for (const Value& item : declared.items) {
        auto itemType = declaredResult(item);
        if (!itemType)
            return std::nullopt;
        type.items.push_back(std::move(*itemType));
    }
    return type;
}

/// Converts the values for the signature that fits them best, and gives its result type.
std::optional<ir::Type> applySignature(Emitter& out, const FunctionDef& function, std::vector<Value>& values)
{
    const Value* best = nullptr;
    int bestCost = 0;
    ir::Type types = ir::Type::tuple({});
    for (const Value& value : values)
        types.items.push_back(out.typeOf(value).value_or(ir::Type{}));
    for (const Value& signature : function.decoration.signatures) {
        const auto total =
            costOfPassing(types, Value::tuple(std::vector(signature.items.begin() + 1, signature.items.end())));
        if (total && (best == nullptr || *total < bestCost)) {
            best = &signature;
            bestCost = *total;
        }
    }
    if (best == nullptr) {
        std::string given;
        for (const Value& value : values)
            given += (given.empty() ? "" : ", ") + describe(value);
        out.refuse(codes::kBadCall, fmt::format("no signature of {}() takes ({})", function.name, given),
                   "change the arguments' types or the signature, or remove the signature");
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
        const ir::Type type = declaredType(*out.typeOf(values[i]), best->items[i + 1]);
        values[i] = Value::runtime(out.lowerAs(std::move(values[i]), type));
    }
    return declaredResult(best->items[0]);
}

/// With `literally`, a constant is compiled into the callee even if it could be passed.
void addParameter(Emitter& out, Instance& request, std::vector<ir::Expr>& passed, std::string name, Value value,
                  bool literally)
{
    Parameter& parameter =
        request.parameters.emplace_back(Parameter{.name = std::move(name), .fieldNames = value.fieldNames});
    if (literally && value.known)
        value = Value(*value.known);
    if (out.typeOf(value) && !(literally && value.isConstant())) {
        const bool literal = value.is(Value::Kind::Number) && value.number.python;
        parameter.provenance = literal ? Provenance{.literal = value.span} : value.provenance;
        passed.push_back(out.lower(std::move(value)));
        parameter.type = passed.back().type;
    } else if (value.isConstant()) {
        parameter.fixed = std::make_shared<Value>(std::move(value));
    } else {
        out.refuseValue(value, "a number, an array, a tuple of those, a type or a function");
    }
}

/// A recursive call goes by the returns seen so far; Builder::translate checks that afterwards.
void noteRecursion(Emitter& out, Instance& callee)
{
    callee.recursive = true;
    callee.assumedResults.push_back(callee.result);
    if (!callee.result)
        out.refuse(codes::kRecursion,
                   fmt::format("nothing tells the result type of the recursive function {}()", callee.definition->name),
                   "add a return that does not recurse, or give the function a signature");
}
} // namespace

Value callFunction(Emitter& out, const FunctionDef& function, Arguments arguments, const Captures& captures)
{
    const Decoration& decoration = function.decoration;
    if (!decoration.problems.empty()) {
        std::copy(decoration.problems.begin(), decoration.problems.end(), std::back_inserter(out.instance.diagnostics));
        throw Refusal();
    }
    if (decoration.kind == KernelKind::Gufunc || decoration.kind == KernelKind::Reduction)
        out.refuse(codes::kUnsupported,
                   fmt::format("{}() works on whole arrays and cannot be called from device code", function.name),
                   "move its body to a device function and call that");
    if (!out.builder.mayCall())
        out.refuse(codes::kTooComplex,
                   fmt::format("device functions call each other more than {} deep, or in more than {} ways",
                               kMaxCallDepth, kMaxInstances),
                   "flatten the calls; in a recursive function, keep the arguments' types the same");
    std::vector<Value> values = bindArguments(out, function, std::move(arguments));
    Instance request{
        .definition = &function, .dialect = decoration.dialect.value_or(out.dialect()), .caller = out.span};
    request.mayGiveNone = anyExpression(out.instance.definition->body, false, [](const syntax::Expr& expr) {
        return expr.kind == syntax::Expr::Kind::Compare && expr.operators[0].starts_with("is") &&
               expr.items[1].kind == syntax::Expr::Kind::None;
    });
    if (function.scope->unit == out.builder.world().support) {
        request.dialect = Dialect::Numba;
        request.caller = function.scope->unit == &out.unit() ? out.instance.caller : out.span;
    }
    if (!decoration.signatures.empty())
        request.declaredResult = applySignature(out, function, values);
    Captures named;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::string& name = function.parameters[i].text;
        named.emplace_back(name.substr(name.starts_with('*') ? 1 : 0), std::move(values[i]));
    }
    named.insert(named.end(), captures.begin(), captures.end());
    // What a closure holds goes in parameters of its own, from which Body::bindParameters puts it together again.
    for (std::size_t i = 0; i < named.size(); ++i) {
        const auto [name, value] = named[i];
        if (!value.isObject(kClosure))
            continue;
        named[i].second.items = {};
        for (std::size_t k = 0; k < value.items.size(); ++k)
            named.emplace_back(name + "." + value.fieldNames->at(k), value.items[k]);
    }
    std::vector<ir::Expr> passed;
    const auto instantiate = [&](bool literally) -> Instance& {
        Instance attempt = request;
        passed.clear();
        for (const auto& [name, value] : named)
            addParameter(out, attempt, passed, name, value, literally);
        return out.builder.instantiate(std::move(attempt));
    };
    // As in Numba, a function that cannot be typed for its arguments' types gets another try with their values.
    Instance* typed = &instantiate(false);
    const auto isLiteral = [](const auto& given) {
        return given.second.known ||
               (given.second.isConstant() && (given.second.isScalar() || given.second.is(Value::Kind::Tuple)));
    };
    if (typed->failed && std::ranges::any_of(named, isLiteral)) {
        Instance& literal = instantiate(true);
        typed = literal.failed && literal.diagnostics.size() >= typed->diagnostics.size() ? typed : &literal;
    }
    Instance& callee = *typed;
    if (!callee.finished) {
        noteRecursion(out, callee);
    } else {
        for (const Diagnostic& found : callee.diagnostics) {
            if (std::find(out.instance.diagnostics.begin(), out.instance.diagnostics.end(), found) ==
                out.instance.diagnostics.end())
                out.report(found);
        }
        if (callee.failed)
            throw Refusal();
    }
    ir::Expr call = ir::node(ir::Op::Call, *callee.result, std::move(passed), callee.function);
    const bool pure = callee.finished && !callee.hasEffects && !call.type.isVoid();
    Value result = pure ? Value::runtime(std::move(call)) : out.effect(std::move(call));
    result.fieldNames = callee.resultNames;
    result.provenance = callee.resultProvenance;
    return result;
}

Value callSupport(Emitter& out, const std::string& name, std::vector<Value> arguments)
{
    return callFunction(out, supportFunction(out.builder.world(), name), {std::move(arguments)});
}

Value callValue(Emitter& out, Value callee, Arguments arguments)
{
    if (callee.isObject(kClosure)) {
        Captures captures;
        for (const Value& item : callee.items)
            captures.emplace_back(callee.fieldNames->at(captures.size()), item);
        return callFunction(out, *callee.function, std::move(arguments), captures);
    }
    if (callee.isObject("declared function"))
        return callDeclared(out, *callee.function, std::move(arguments.positional));
    if (callee.is(Value::Kind::Function) || (callee.is(Value::Kind::Symbol) && findIntrinsic(callee.text) == nullptr))
        callee = resolveOverload(out, std::move(callee), arguments);
    if (callee.is(Value::Kind::Function)) {
        if (callee.function->capturesVariables)
            out.refuse(codes::kUnsupported,
                       "an inner function that reads outer variables can only be passed as a positional argument",
                       "pass those variables to it as arguments");
        return callFunction(out, *callee.function, std::move(arguments));
    }
    if (const auto element = callee.is(Value::Kind::Type) ? callee.elementType() : std::nullopt) {
        if (arguments.positional.size() != 1 || !arguments.keywords.empty())
            out.refuse(codes::kBadCall, fmt::format("{}() takes one number", dtypeName(element->dtype)),
                       "for a complex number, write complex64(complex(re, im))");
        // CuPy drops a cast to the type that a value nominally has, so its C int lives on.
        return arguments.positional[0].nominal == element->dtype && out.rules().computesAsCpp
                   ? std::move(arguments.positional[0])
                   : explicitCast(out, std::move(arguments.positional[0]), element->dtype);
    }
    if (callee.is(Value::Kind::Symbol))
        return callIntrinsic(out, std::move(callee), std::move(arguments));
    if (callee.isObject("decorator"))
        out.refuse(codes::kNotConstant,
                   "this function is made by a call whose result is not known without running the file",
                   "define it with def");
    Value made = callee.isObject("namedtuple") ? host::call(callee, arguments) : Value{};
    if (made.is(Value::Kind::Unknown))
        out.refuse(codes::kBadCall, fmt::format("{} cannot be called like this in a kernel", describe(callee)),
                   "call a device function, or give a named tuple all its fields");
    return made;
}
} // namespace ks::sema
