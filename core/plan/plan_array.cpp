// Ufuncs and reductions with Python bodies.
#include "core/base/codes.h"
#include "core/plan/array_plan.h"

#include "core/ir/analysis/effects.h"
#include "core/ir/build.h"
#include <algorithm>
#include <fmt/format.h>

namespace ks::planning {
namespace {
struct ScalarSignature {
    std::vector<DType> parameters;
    std::optional<DType> result; ///< Unset if the body decides.
};

ScalarSignature scalarSignature(ArrayPlan& plan, const std::vector<const BoundArgument*>& inputs)
{
    ScalarSignature chosen;
    const std::vector<const Signature*> declared = declaredSignatures(plan, inputs.size());
    if (declared.empty()) {
        for (const BoundArgument* input : inputs)
            chosen.parameters.push_back(dtypeOf(*input));
        // In a fused function, as in NumPy, a Python number takes the type of the arrays that it meets.
        for (std::size_t k = 0; plan.request().kernel.texts.contains("fused") && k < inputs.size(); ++k) {
            for (const BoundArgument* other : inputs) {
                if (inputs[k]->bare && !other->bare && kindOf(dtypeOf(*other)) >= kindOf(dtypeOf(*inputs[k])))
                    chosen.parameters[k] = dtypeOf(*other);
            }
        }
        chosen.result = plan.request().python().result;
        return chosen;
    }
    const Signature& signature = chooseSignature(plan, declared, inputs);
    for (const DeclaredType& parameter : signature.parameters)
        chosen.parameters.push_back(parameter.element.dtype);
    if (signature.result)
        chosen.result = signature.result->element.dtype;
    return chosen;
}

/// Returns -1 if the body has errors.
int specialiseScalarBody(ArrayPlan& plan, const ScalarSignature& signature, Translation& translation)
{
    std::vector<ir::Type> parameters;
    std::string text;
    for (const DType dtype : signature.parameters) {
        parameters.push_back(ir::Type::scalar(dtype));
        text += (text.empty() ? "" : ", ") + std::string(dtypeName(dtype));
    }
    const int body = plan.specialise(
        std::move(parameters), signature.result ? std::optional(ir::Type::scalar(*signature.result)) : std::nullopt);
    if (body < 0)
        return body;
    const ir::Type& result = plan.module().functions[body].result;
    if (!result.isScalar())
        plan.fail(codes::kBadResult,
                  fmt::format("'{}' returns {}, and a ufunc must return one number", plan.request().kernel.name,
                              result.isVoid() ? "nothing" : ir::typeName(result)),
                  "return a number; for several outputs, use @guvectorize");
    translation.signature = fmt::format("{}({})", dtypeName(result.dtype), text);
    return body;
}

/// "out", unless an input has that name.
std::string resultName(const KernelInfo& kernel)
{
    const bool taken = std::any_of(kernel.parameters.begin(), kernel.parameters.end(),
                                   [](const ParameterInfo& parameter) { return parameter.name == "out"; });
    return taken ? "result" : "out";
}

/// cupy.vectorize hands an excluded array to each call whole.
bool isExcluded(const Request& request, const BoundArgument& input)
{
    const std::vector<ParameterInfo>& parameters = request.kernel.parameters;
    const auto position = std::ranges::find(parameters, input.name, &ParameterInfo::name) - parameters.begin();
    return input.kind == BoundArgument::Kind::Array &&
           (request.kernel.texts.contains("excluded:" + input.name) ||
            request.kernel.texts.contains("excluded:" + std::to_string(position)));
}

/// That makes the function a gufunc's body, but for returning its result, so it gets a caller that stores that.
void planWithExcluded(ArrayPlan& plan, const std::vector<const BoundArgument*>& inputs, array::LoopNest nest,
                      Translation& translation)
{
    const Request& request = plan.request();
    if (request.options.portable)
        plan.fail(codes::kNotExportable, "a vectorized function with excluded arrays cannot be exported",
                  "write it with @guvectorize");
    for (const BoundArgument* input : inputs)
        nest.operands.push_back(
            plan.input(*input, dtypeOf(*input), nest.shape, isExcluded(request, *input) ? shapeOf(*input).size() : 0));
    const std::vector<ir::Type> types = array::gufuncParameters(nest, false);
    const std::optional<DType> declared = request.python().result;
    const int body = plan.specialise(types, declared ? std::optional(ir::Type::scalar(*declared)) : std::nullopt);
    if (body < 0)
        return;
    const ir::Type result = plan.module().functions[body].result;
    if (!result.isScalar())
        plan.fail(codes::kBadResult, fmt::format("'{}' must return one number", request.kernel.name),
                  "return a number");
    nest.operands.push_back(plan.output(resultName(request.kernel), result.dtype, nest.shape));
    nest.operands.back().core = {{1}, {1}};
    ir::Function caller{.name = request.kernel.name + "_item",
                        .parameterCount = static_cast<int>(nest.operands.size()),
                        .span = request.kernel.span};
    std::vector<ir::Expr> passed;
    for (const ir::Type& type : array::gufuncParameters(nest, false)) {
        passed.push_back(ir::variable(caller, ir::addVariable(caller, nest.operands[passed.size()].name, type)));
        translation.signature += (passed.size() == 1 ? "(" : ", ") + ir::typeName(type);
    }
    translation.signature += ")";
    std::vector<std::vector<std::string>> symbols;
    for (const array::Operand& operand : nest.operands) {
        symbols.emplace_back();
        for (std::size_t axis = 0; operand.role != array::Role::Output && axis < operand.core.shape.size(); ++axis)
            symbols.back().push_back(fmt::format("{}{}", operand.name, axis));
    }
    const ir::Expr output = passed.back();
    passed.pop_back();
    const int value = ir::addVariable(caller, "value", result);
    caller.body = {ir::assign(value, ir::node(ir::Op::Call, result, std::move(passed), body)),
                   ir::store(output, {ir::integer(0)}, ir::variable(caller, value))};
    plan.module().functions.push_back(std::move(caller));
    plan.add(array::lowerGufunc(plan.module(), static_cast<int>(plan.module().functions.size()) - 1, nest, symbols,
                                plan.options()));
    plan.finish();
}

/// Gives the operands the signature's dtypes, as a portable kernel's arrays have them.
void adoptSignature(array::LoopNest& nest, const ir::Function& body)
{
    for (std::size_t k = 0; k < nest.operands.size(); ++k) {
        array::Operand& operand = nest.operands[k];
        operand.dtype = operand.role == array::Role::Output ? body.result.dtype : body.variables[k].type.dtype;
    }
}

/// The first parameter's argument if that is an array, or else the set-up's first array.
const BoundArgument& arrayToReduce(const ArrayPlan& plan)
{
    const Request& request = plan.request();
    const BoundArgument* found = nullptr;
    for (const BoundArgument& argument : request.arguments) {
        const bool candidate =
            argument.kind == BoundArgument::Kind::Array && argument.name != resultName(request.kernel);
        if (candidate && (found == nullptr || argument.name == request.kernel.parameters[0].name))
            found = &argument;
    }
    if (found == nullptr)
        throw Error(Fault::Usage, codes::kMissingArgument, "there is no array to reduce",
                    fmt::format("give one, such as --arg {}=data.npy", request.kernel.parameters[0].name),
                    request.source.path);
    return plan.argument(found->name);
}

/// The type that the function takes twice and returns.
DType foldType(ArrayPlan& plan, const BoundArgument& input)
{
    std::vector<const Signature*> closed = declaredSignatures(plan, 2);
    const bool untouched = elementCount(input.layout.shape) == 1 && plan.request().setup.initial.empty();
    if (closed.empty() || (untouched && !plan.request().options.portable))
        return dtypeOf(input);
    std::erase_if(closed, [](const Signature* signature) {
        return signature->parameters[0] != signature->parameters[1] ||
               (signature->result && *signature->result != signature->parameters[0]);
    });
    if (closed.empty())
        plan.fail(codes::kNoSignature,
                  "a reduction feeds each result back in, and no signature has one type throughout",
                  fmt::format("add one such as {0}({0}, {0})", dtypeName(dtypeOf(input))));
    return chooseSignature(plan, closed, {&input, &input}).parameters[0].element.dtype;
}

std::optional<array::Operand> foldStart(const ArrayPlan& plan, const array::LoopNest& nest, int folded, DType dtype)
{
    const Request& request = plan.request();
    if (!request.setup.initial.empty())
        return initialValue(plan, request.setup.initial, dtype);
    const auto boundary = nest.shape.end() - folded;
    if (elementCount({boundary, nest.shape.end()}) > 0 || elementCount({nest.shape.begin(), boundary}) == 0)
        return std::nullopt;
    if (const std::string& identity = request.python().identity; !identity.empty())
        return initialValue(plan, identity, dtype);
    plan.fail(codes::kEmptyReduction,
              fmt::format("'{}' has no elements {}to reduce, and there is no initial value", nest.operands[0].name,
                          request.setup.axis ? fmt::format("along axis {} ", *request.setup.axis) : ""),
              "give an initial value, which is then the result");
}
} // namespace

void planUfunc(const Request& request, Translation& translation)
{
    ArrayPlan plan(request, translation);
    if (request.kernel.parameters.empty())
        plan.fail(codes::kBadSignature, fmt::format("'{}' has no parameters", request.kernel.name),
                  "give a ufunc at least one");
    std::vector<const BoundArgument*> inputs;
    std::vector<NamedShape> shapes;
    bool allScalars = true;
    for (const ParameterInfo& parameter : request.kernel.parameters) {
        inputs.push_back(&plan.argument(parameter.name));
        if (!isExcluded(request, *inputs.back()))
            shapes.push_back({parameter.name, shapeOf(*inputs.back())});
        allScalars = allScalars && inputs.back()->kind == BoundArgument::Kind::Scalar;
    }
    const std::string result = resultName(request.kernel);
    if (const BoundArgument* given = plan.givenOutput(result))
        shapes.push_back({result, shapeOf(*given)});
    else if (allScalars && request.kernel.dialect == Dialect::Numba)
        shapes.push_back({result, {1}});
    array::LoopNest nest{plan.broadcast(shapes)};

    if (std::ranges::any_of(inputs, [&request](const BoundArgument* input) { return isExcluded(request, *input); }))
        return planWithExcluded(plan, inputs, std::move(nest), translation);
    const ScalarSignature signature = scalarSignature(plan, inputs);
    const int body = specialiseScalarBody(plan, signature, translation);
    if (body < 0)
        return;
    for (std::size_t k = 0; k < inputs.size(); ++k)
        nest.operands.push_back(plan.input(*inputs[k], signature.parameters[k], nest.shape));
    nest.operands.push_back(plan.output(result, plan.module().functions[body].result.dtype, nest.shape));
    if (request.options.portable) {
        adoptSignature(nest, plan.module().functions[body]);
        return finishPortableUfunc(plan, body, std::move(nest));
    }
    plan.add(plan.lower(ufuncLowerings(body, nest), plan.options()));
    plan.finish();
}

void planReduction(const Request& request, Translation& translation)
{
    ArrayPlan plan(request, translation);
    if (request.kernel.parameters.size() != 2)
        plan.fail(codes::kBadReduction,
                  fmt::format("a reduction combines two values, and '{}' takes {}", request.kernel.name,
                              request.kernel.parameters.size()),
                  "reduce with a function of two parameters");
    const BoundArgument& input = arrayToReduce(plan);
    const DType dtype = foldType(plan, input);
    const int combine = specialiseScalarBody(plan, {{dtype, dtype}, dtype}, translation);
    if (combine < 0)
        return;
    // A function with a loop, such as a greatest common divisor, is often meant only for positive numbers.
    const auto regrouping = request.python().file.findRegroupingThatDiffers(request.kernel.name, dtype,
                                                                            !ir::hasLoops(plan.module(), combine));
    if (regrouping && !request.setup.strictOrder)
        plan.remark(
            Severity::Warning, codes::kNotAssociative,
            fmt::format("a reduction regroups its operands, and this function is not associative: {}", *regrouping),
            "fold from left to right with --strict-order (Strict order in the window), or transform the "
            "elements first and reduce with a plain sum, product or extreme");
    array::LoopNest nest{input.layout.shape, {plan.input(input, dtype, input.layout.shape)}};
    const int folded = addFoldedOutput(
        plan, nest, [&](const Shape& shape) { return plan.output(resultName(request.kernel), dtype, shape); });
    if (request.options.portable) {
        adoptSignature(nest, plan.module().functions[combine]);
        array::Fold fold{.combine = combine, .associative = !regrouping};
        if (!request.setup.initial.empty())
            fold.initial = initialValue(plan, request.setup.initial, dtype);
        return finishPortableFold(plan, std::move(fold), std::move(nest), folded);
    }
    const array::Fold fold{
        .combine = combine, .initial = foldStart(plan, nest, folded, dtype), .associative = !regrouping};
    plan.add(plan.lower(foldLowerings(plan, fold, nest, folded), plan.options()));
    plan.finish();
}

void planArrayFunction(const Request& request, Translation& translation)
{
    const KernelKind kind = request.kernel.kind;
    if (kind == KernelKind::Reduction || (kind == KernelKind::Ufunc && request.setup.reduce))
        return planReduction(request, translation);
    if (kind == KernelKind::CupyReduction)
        return planCupyReduction(request, translation);
    if (request.setup.reduce)
        ArrayPlan(request, translation)
            .fail(codes::kBadReduction, fmt::format("'{}' cannot be used to reduce", request.kernel.name),
                  "reduce with a @vectorize or @cuda.reduce function of two parameters");
    (kind == KernelKind::Ufunc    ? planUfunc
     : kind == KernelKind::Gufunc ? planGufunc
                                  : planCupyElementwise)(request, translation);
}
} // namespace ks::planning
