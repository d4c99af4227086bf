// Choosing among the signatures of a ufunc or gufunc.
#include "core/base/codes.h"
#include "core/data/arguments.h"
#include "core/data/elements.h"
#include "core/plan/array_plan.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::planning {
namespace {
using Inputs = std::vector<const BoundArgument*>;
using ParameterTest = bool (*)(const BoundArgument&, DType);

bool isExact(const BoundArgument& input, DType parameter)
{
    return dtypeOf(input) == parameter;
}

/// Numba's second try: arrays as they are, and scalars converted to whatever those allow.
bool isExactOrScalar(const BoundArgument& input, DType parameter)
{
    if (input.kind == BoundArgument::Kind::Array)
        return isExact(input, parameter);
    return isComplex(parameter) || !isComplex(dtypeOf(input));
}

bool keepsItsValue(const HostArray& scalar, DType dtype)
{
    const HostArray converted = data::convertScalar(scalar, dtype);
    return data::elementAsComplex(converted, 0) == data::elementAsComplex(scalar, 0);
}

/// As in NumPy, a scalar with no dtype fits any type of its kind that holds it.
bool isSafe(const BoundArgument& input, DType parameter)
{
    if (input.kind == BoundArgument::Kind::Array || !input.bare)
        return canCastSafely(dtypeOf(input), parameter);
    return kindOf(dtypeOf(input)) <= kindOf(parameter) &&
           (!isInteger(parameter) || keepsItsValue(input.scalar, parameter));
}

bool isSafeOrLikeScalar(const BoundArgument& input, DType parameter)
{
    return input.kind == BoundArgument::Kind::Array ? isSafe(input, parameter)
                                                    : kindOf(dtypeOf(input)) <= kindOf(parameter);
}

std::vector<const Signature*> fitting(std::vector<const Signature*> signatures, const Inputs& inputs,
                                      ParameterTest test)
{
    std::erase_if(signatures, [&](const Signature* signature) {
        for (std::size_t k = 0; k < inputs.size(); ++k) {
            if (!test(*inputs[k], signature->parameters[k].element.dtype))
                return true;
        }
        return false;
    });
    return signatures;
}

std::string listInputTypes(const Inputs& inputs)
{
    std::string text;
    for (const BoundArgument* input : inputs)
        text += (text.empty() ? "" : ", ") + std::string(dtypeName(dtypeOf(*input)));
    return "(" + text + ")";
}

const Signature& withScalarsChecked(ArrayPlan& plan, const Signature& signature, const Inputs& inputs)
{
    for (std::size_t k = 0; k < inputs.size(); ++k) {
        const BoundArgument& input = *inputs[k];
        const DType dtype = signature.parameters[k].element.dtype;
        if (input.kind == BoundArgument::Kind::Scalar && kindOf(dtype) <= 1 && !keepsItsValue(input.scalar, dtype))
            plan.remark(Severity::Warning, codes::kScalarChanged,
                        fmt::format("'{}' is {}, which becomes {} as the {} of {}", input.name,
                                    data::elementText(input.scalar, 0),
                                    data::elementText(data::convertScalar(input.scalar, dtype), 0), dtypeName(dtype),
                                    signature.text),
                        "add a signature that can hold it");
    }
    return signature;
}
} // namespace

std::vector<const Signature*> declaredSignatures(const ArrayPlan& plan, std::size_t parameterCount)
{
    std::vector<const Signature*> signatures;
    for (const Signature& signature : plan.request().kernel.signatures) {
        if (signature.parameters.size() != parameterCount)
            plan.fail(codes::kBadSignature,
                      fmt::format("the signature {} has {} parameters, and '{}' has {}", signature.text,
                                  signature.parameters.size(), plan.request().kernel.name, parameterCount),
                      "give one type for each parameter");
        const bool arrays = plan.request().kernel.kind == KernelKind::Gufunc;
        if (std::any_of(signature.parameters.begin(), signature.parameters.end(), [&](const DeclaredType& type) {
                return type.element.dtype == DType::Record || (type.rank >= 0 && !arrays);
            }))
            plan.fail(codes::kBadSignature,
                      fmt::format("the signature {} has a type that is not a number", signature.text),
                      "use number types; for arrays, use @guvectorize");
        signatures.push_back(&signature);
    }
    return signatures;
}

const Signature& chooseSignature(ArrayPlan& plan, const std::vector<const Signature*>& signatures, const Inputs& inputs)
{
    if (const auto exact = fitting(signatures, inputs, isExact); !exact.empty())
        return *exact.front();
    const auto byArrays = fitting(signatures, inputs, isExactOrScalar);
    if (byArrays.size() == 1)
        return withScalarsChecked(plan, *byArrays.front(), inputs);

    for (const auto& candidates : {fitting(byArrays, inputs, isSafe), fitting(signatures, inputs, isSafe),
                                   fitting(signatures, inputs, isSafeOrLikeScalar)}) {
        if (candidates.empty())
            continue;
        plan.remark(Severity::Note, codes::kSafeCast,
                    fmt::format("no signature takes exactly {}, so {} is used, the first that NumPy would cast them to",
                                listInputTypes(inputs), candidates.front()->text),
                    "Numba refuses this call; add a signature for these types to run it there too");
        return withScalarsChecked(plan, *candidates.front(), inputs);
    }
    std::string known;
    for (const Signature* signature : signatures)
        known += (known.empty() ? "" : ", ") + signature->text;
    plan.fail(codes::kNoSignature,
              fmt::format("no signature of '{}' takes {}, even by a safe cast", plan.request().kernel.name,
                          listInputTypes(inputs)),
              "add one, or change the arguments' dtypes to fit " + known);
}
} // namespace ks::planning
