// Plausible arguments for a kernel that has just been opened.
#include "core/data/arguments.h"
#include "core/frontend/cupy_parameters.h"
#include "core/plan/translate.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::planning {
namespace {
/// Sizes that agree, so that an index which suits one array suits them all. The simulator answers at once.
struct StartingSizes {
    std::int64_t extent = 0;
    std::int64_t flatLength = 0; ///< Of an array with one axis, which may stand for a matrix.

    StartingSizes(const std::vector<ParameterInfo>& inputs, const KernelInfo& kernel)
    {
        int rank = 1;
        int lengths = 0;
        int steps = 0;
        for (const ParameterInfo& input : inputs) {
            rank = std::max(rank, input.guessedRank);
            const bool counts = input.guessedRank < 0 && input.guessedElement && isInteger(input.guessedElement->dtype);
            steps += counts && input.guessedRole == IntegerRole::Step ? 1 : 0;
            lengths += counts && input.guessedRole != IntegerRole::Position ? 1 : 0;
        }
        // With steps, a flat array is taken to have as many axes as there are lengths.
        const int flatRank =
            steps == 0 || kernel.kind != KernelKind::Kernel ? 1 : std::clamp(std::min(lengths, steps + 1), 2, 5);
        rank = std::max(rank, flatRank);
        extent = rank == 1 ? 4096 : rank == 2 ? 64 : rank == 3 ? 16 : rank < 6 ? 8 : 2;
        flatLength = elementCount(Shape(flatRank, extent));
    }
};

/// The number of core axes of each of a gufunc's inputs.
std::vector<int> inputRanks(std::string_view layout)
{
    std::vector<int> ranks;
    for (const char letter : layout.substr(0, layout.find("->"))) {
        if (letter == '(')
            ranks.push_back(0);
        else if (!ranks.empty() && ranks.back() >= 0 && letter == ')')
            ranks.back() = ~ranks.back();
        else if (!ranks.empty() && ranks.back() >= 0 && letter != ' ')
            ranks.back() = letter == ',' ? ranks.back() + 1 : std::max(ranks.back(), 1);
    }
    for (int& rank : ranks)
        rank = rank < 0 ? ~rank : rank;
    return ranks;
}

/// With their ranks set to those of the arrays to pass.
std::vector<ParameterInfo> inputsOf(const KernelInfo& kernel, const Setup& setup)
{
    std::vector<ParameterInfo> inputs = kernel.parameters;
    if (kernel.kind == KernelKind::Gufunc) {
        const std::vector<int> ranks = inputRanks(kernel.layout);
        inputs.resize(std::min(inputs.size(), ranks.size()));
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            inputs[i].guessedRank = ranks[i] == 0 ? -1 : ranks[i] + 1;
            inputs[i].guessedWritten = false;
        }
    } else if (kernel.kind == KernelKind::Ufunc || kernel.kind == KernelKind::Reduction) {
        const bool folds = kernel.kind == KernelKind::Reduction || setup.reduce;
        inputs.resize(std::min<std::size_t>(inputs.size(), folds ? 1 : inputs.size()));
        for (ParameterInfo& input : inputs)
            input.guessedRank = 1;
        // A reduction takes its one array under any name.
        if (folds && !inputs.empty() && setup.arguments.size() == 1)
            inputs[0].name = setup.arguments[0].name;
    }
    return inputs;
}

Argument guessArgument(const ParameterInfo& parameter, const KernelInfo& kernel, const StartingSizes& sizes)
{
    Argument argument{.name = parameter.name,
                      .isArray = parameter.guessedRank >= 0,
                      .element = parameter.guessedElement.value_or(ElementType{})};
    const DType dtype = argument.element->dtype;
    if (!parameter.guessedItems.empty()) {
        for (const ParameterInfo& item : parameter.guessedItems)
            argument.value += data::formatArgument(guessArgument(item, kernel, sizes)) + ", ";
        return {.name = parameter.name,
                .isArray = false,
                .value = "(" +
                         argument.value.substr(0, argument.value.size() - (parameter.guessedItems.size() > 1 ? 2 : 1)) +
                         ")"};
    }
    if (!argument.isArray) {
        if (!parameter.defaultValue.empty() && !parameter.guessedElement)
            argument.element.reset();
        const std::int64_t length = sizeOf(dtype) == 1 ? std::min<std::int64_t>(sizes.extent, 64)
                                    : parameter.guessedRole == IntegerRole::InnerLength ? sizes.extent * 3 / 4
                                                                                        : sizes.extent;
        argument.value = !parameter.defaultValue.empty() ? parameter.defaultValue
                         : isInteger(dtype)
                             ? std::to_string(parameter.guessedRole == IntegerRole::Position ? 0 : length)
                         : dtype == DType::Bool ? "true"
                                                : "2";
        return argument;
    }
    argument.shape = parameter.guessedRank == 1 ? Shape{sizes.flatLength} : Shape(parameter.guessedRank, sizes.extent);
    for (std::size_t axis = 0; axis < std::min(argument.shape.size(), parameter.guessedShape.size()); ++axis)
        argument.shape[axis] = parameter.guessedShape[axis] > 0 ? parameter.guessedShape[axis] : argument.shape[axis];
    const bool holdsIntegers =
        isInteger(dtype) ||
        std::ranges::any_of(argument.element->fields, [](const RecordField& field) { return isInteger(field.dtype); });
    if (argument.element == randomStateType())
        argument.contents = Contents::RandomStates;
    else if (dtype != DType::Record || !holdsIntegers)
        argument.contents = parameter.guessedWritten && dtype != DType::Record ? Contents::Zeros : Contents::Uniform;
    // Integers are often indices, to which a kernel may still add a little.
    if (argument.contents == Contents::Uniform && holdsIntegers && sizes.extent < 200 &&
        kernel.kind == KernelKind::Kernel)
        argument.fill = fmt::format("0,{}", std::max<std::int64_t>(sizes.extent / 2, 1));
    if (kernel.kind != KernelKind::Kernel && !parameter.guessedWritten)
        argument.intent = Intent::In;
    return argument;
}
} // namespace

Setup completeSetup(const KernelInfo& kernel, Setup setup)
{
    setup.kernel = kernel.name;
    const std::vector<ParameterInfo> inputs = inputsOf(kernel, setup);
    const StartingSizes sizes(inputs, kernel);
    std::vector<Argument> earlier = std::move(setup.arguments);
    setup.arguments.clear();
    for (const ParameterInfo& input : inputs) {
        const auto found = std::find_if(earlier.begin(), earlier.end(),
                                        [&input](const Argument& argument) { return argument.name == input.name; });
        setup.arguments.push_back(found == earlier.end() ? guessArgument(input, kernel, sizes) : std::move(*found));
        if (found != earlier.end())
            earlier.erase(found);
    }
    // An output that the user chose to give stays, and so does whatever a chain's other kernels may take.
    for (Argument& argument : earlier) {
        const bool isParameter =
            std::any_of(kernel.parameters.begin(), kernel.parameters.end(),
                        [&argument](const ParameterInfo& parameter) { return parameter.name == argument.name; });
        const bool isOutput = kernel.kind == KernelKind::Gufunc
                                  ? isParameter
                                  : kernel.kind != KernelKind::Kernel && argument.name == "out";
        if (isOutput || frontend::isCupyExtra(kernel, argument.name) || !setup.steps.empty())
            setup.arguments.push_back(std::move(argument));
    }
    return setup;
}
} // namespace ks::planning
