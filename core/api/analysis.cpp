#include "core/api/analysis.h"

#include "core/base/codes.h"
#include "core/frontend/frontend.h"
#include "core/record/expressions.h"

#include <algorithm>
#include <set>
#include <sstream>

namespace ks::api {
namespace {
void followRenaming(Analysis& analysis, const std::vector<std::string>& known)
{
    const std::vector<KernelInfo>& kernels = analysis.outline.kernels;
    // A kernel that a half-typed line hides will be back in a moment.
    const bool hidden = !analysis.setup.kernel.empty() && hasErrors(analysis.outline.diagnostics);
    if (analysis.kernel() != nullptr || kernels.empty() || hidden)
        return;
    const auto fresh = std::find_if(kernels.begin(), kernels.end(), [&known](const KernelInfo& kernel) {
        return std::find(known.begin(), known.end(), kernel.name) == known.end();
    });
    analysis.setup.kernel = (fresh != kernels.end() ? *fresh : kernels.front()).name;
}

/// Every argument that some step binds, in the order of first use.
std::vector<Argument> chainArguments(const Analysis& analysis)
{
    std::vector<Argument> arguments;
    std::set<std::string> taken;
    for (const Step& step : analysis.setup.steps) {
        const KernelInfo* found = analysis.findKernel(step.kernel);
        if (found == nullptr)
            return analysis.setup.arguments;
        KernelInfo kernel = *found;
        for (ParameterInfo& parameter : kernel.parameters) {
            if (const auto bound = step.bindings.find(parameter.name); bound != step.bindings.end())
                parameter.name = bound->second;
        }
        for (Argument& argument : completeSetup(kernel, {.arguments = analysis.setup.arguments}).arguments) {
            if (taken.insert(argument.name).second)
                arguments.push_back(std::move(argument));
        }
    }
    return arguments;
}

/// The chosen kernel, with the parameter types that a name such as "scale<double>" implies.
KernelInfo instantiatedKernel(const Analysis& analysis)
{
    const KernelInfo& kernel = *analysis.kernel();
    const std::string& name = analysis.setup.kernel;
    const std::size_t open = name.find('<');
    if (open == std::string::npos || kernel.templateParameters.empty())
        return kernel;
    std::map<std::string, std::string> defines = analysis.setup.defines;
    std::istringstream values(name.substr(open + 1, name.rfind('>') - open - 1));
    for (const std::string& parameter : kernel.templateParameters) {
        if (std::string value; std::getline(values, value, ','))
            defines.emplace(parameter, value);
    }
    const Outline instantiated = outline(analysis.source, defines, analysis.setup.includeFolders);
    const KernelInfo* found = frontend::lookUpKernel(instantiated, kernel.name);
    return found != nullptr ? *found : kernel;
}

void completeArguments(Analysis& analysis)
{
    Setup& setup = analysis.setup;
    std::vector<Argument> arguments =
        setup.steps.empty() ? completeSetup(instantiatedKernel(analysis), setup).arguments : chainArguments(analysis);
    for (const Argument& argument : arguments) {
        if (std::ranges::find(setup.arguments, argument.name, &Argument::name) == setup.arguments.end())
            analysis.guessed.push_back(argument.name);
    }
    setup.arguments = std::move(arguments);
}
} // namespace

const KernelInfo* Analysis::findKernel(const std::string& name) const
{
    return frontend::lookUpKernel(outline, name);
}

const KernelInfo* Analysis::kernel() const
{
    return findKernel(setup.kernel);
}

const Program* Analysis::program() const
{
    return translation.fault == Fault::None && !translation.plan.programs.empty() ? &translation.plan.programs.front()
                                                                                  : nullptr;
}

const Launch* Analysis::firstLaunch() const
{
    return program() != nullptr && !translation.plan.launches.empty() ? &translation.plan.launches.front() : nullptr;
}

std::vector<int> Analysis::outputs() const
{
    const LaunchPlan& plan = translation.plan;
    std::set<int> written;
    for (const Launch& launch : plan.launches) {
        const std::vector<ParameterAbi>& parameters = plan.programs[launch.program].entries[launch.entry].parameters;
        for (std::size_t index = 0; index < std::min(launch.arguments.size(), parameters.size()); ++index) {
            const int buffer = launch.arguments[index].buffer;
            if (buffer >= 0 && parameters[index].written && !plan.buffers[buffer].scratch &&
                plan.buffers[buffer].intent != Intent::In)
                written.insert(buffer);
        }
    }
    return {written.begin(), written.end()};
}

int Analysis::findBuffer(const std::string& name) const
{
    const std::vector<Buffer>& buffers = translation.plan.buffers;
    const auto found = std::find_if(buffers.begin(), buffers.end(),
                                    [&name](const Buffer& buffer) { return buffer.name == name && !buffer.scratch; });
    return found == buffers.end() ? -1 : static_cast<int>(found - buffers.begin());
}

SharedAnalysis analyse(AnalysisRequest request)
{
    auto analysis = std::make_shared<Analysis>(Analysis{std::move(request.source), std::move(request.setup)});
    const bool editing = request.completion == Completion::Always;
    if (editing || (request.completion == Completion::IfEmpty && analysis->setup.arguments.empty())) {
        analysis->outline = outline(analysis->source, analysis->setup.defines, analysis->setup.includeFolders);
        if (const KernelInfo* main = frontend::mainKernel(analysis->outline);
            main != nullptr && analysis->setup.kernel.empty())
            analysis->setup.kernel = main->name;
        if (editing)
            followRenaming(*analysis, request.knownKernels);
        if (analysis->kernel() != nullptr) {
            completeArguments(*analysis);
        } else if (editing) {
            // A file with no kernel yet is no mistake while it is being written.
            analysis->translation.fault = Fault::Input;
            for (const Diagnostic& found : translate(analysis->source, analysis->setup, request.options).diagnostics) {
                if (found.code == codes::kNoKernel && found.help.ends_with(kRecordAdvice))
                    analysis->translation.diagnostics.push_back(found);
            }
            return analysis;
        }
    }
    analysis->unagreed = record::unagreedExpressions(analysis->source, analysis->setup);
    analysis->translation = translate(analysis->source, analysis->setup, request.options);
    return analysis;
}
} // namespace ks::api
