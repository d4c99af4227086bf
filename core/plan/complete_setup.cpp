// Plausible arguments for a kernel that has just been opened.
#include "core/frontend/cupy_parameters.h"
#include "core/plan/translate.h"

#include <algorithm>

namespace ks::planning {
namespace {
/// Small enough for the simulator to answer at once.
Shape startingShape(int rank)
{
    return Shape(rank, rank == 1 ? 4096 : rank == 2 ? 64 : rank == 3 ? 16 : 4);
}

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

Argument guessArgument(const ParameterInfo& parameter, const KernelInfo& kernel, const Shape& commonShape)
{
    Argument argument{.name = parameter.name,
                      .isArray = parameter.guessedRank >= 0,
                      .element = parameter.guessedElement.value_or(ElementType{})};
    const DType dtype = argument.element->dtype;
    if (!argument.isArray) {
        if (!parameter.defaultValue.empty() && !parameter.guessedElement)
            argument.element.reset();
        // An integer is most often a length.
        argument.value = !parameter.defaultValue.empty() ? parameter.defaultValue
                         : isInteger(dtype)              ? std::to_string(commonShape[0])
                         : dtype == DType::Bool          ? "true"
                                                         : "2";
        return argument;
    }
    argument.shape = kernel.kind == KernelKind::Gufunc ? Shape(parameter.guessedRank, commonShape[0])
                                                       : startingShape(parameter.guessedRank);
    if (argument.element == randomStateType())
        argument.contents = Contents::RandomStates;
    else if (dtype != DType::Record)
        argument.contents = parameter.guessedWritten ? Contents::Zeros : Contents::Uniform;
    if (kernel.kind != KernelKind::Kernel && !parameter.guessedWritten)
        argument.intent = Intent::In;
    return argument;
}
} // namespace

Setup completeSetup(const KernelInfo& kernel, Setup setup)
{
    setup.kernel = kernel.name;
    const std::vector<ParameterInfo> inputs = inputsOf(kernel, setup);
    int rank = 1;
    for (const ParameterInfo& input : inputs)
        rank = std::max(rank, input.guessedRank);
    std::vector<Argument> earlier = std::move(setup.arguments);
    setup.arguments.clear();
    for (const ParameterInfo& input : inputs) {
        const auto found = std::find_if(earlier.begin(), earlier.end(),
                                        [&input](const Argument& argument) { return argument.name == input.name; });
        setup.arguments.push_back(found == earlier.end() ? guessArgument(input, kernel, startingShape(rank))
                                                         : std::move(*found));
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
