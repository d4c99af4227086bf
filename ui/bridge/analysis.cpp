#include "ui/bridge/analysis.h"

#include "core/api/session.h"

#include <algorithm>
#include <set>

namespace ks::ui {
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
        for (Argument& argument : api::completeSetup(kernel, {.arguments = analysis.setup.arguments}).arguments) {
            if (taken.insert(argument.name).second)
                arguments.push_back(std::move(argument));
        }
    }
    return arguments;
}
} // namespace

const KernelInfo* Analysis::findKernel(const std::string& name) const
{
    // "scale<float>" is an instance of the template "scale".
    for (const std::string& wanted : {name, name.substr(0, name.find('<'))}) {
        for (const KernelInfo& kernel : outline.kernels) {
            if (kernel.name == wanted ||
                std::find(kernel.aliases.begin(), kernel.aliases.end(), wanted) != kernel.aliases.end())
                return &kernel;
        }
    }
    return nullptr;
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
    analysis->outline = api::outline(analysis->source, analysis->setup.defines);
    followRenaming(*analysis, request.knownKernels);
    const KernelInfo* kernel = analysis->kernel();
    if (kernel == nullptr) {
        analysis->translation.fault = Fault::Input;
        return analysis;
    }
    if (analysis->setup.steps.empty()) {
        const std::string name = analysis->setup.kernel;
        analysis->setup = api::completeSetup(*kernel, std::move(analysis->setup));
        analysis->setup.kernel = name;
    } else {
        analysis->setup.arguments = chainArguments(*analysis);
    }
    analysis->translation = api::translate(analysis->source, analysis->setup, request.options);
    return analysis;
}

std::string markedDiff(const std::string& before, const std::string& after)
{
    std::string marked;
    if (before == after)
        return marked;
    using Kind = api::DiffLine::Kind;
    for (const api::DiffLine& line : api::diffLines(before, after))
        marked.append(line.kind == Kind::Added     ? "+ "
                      : line.kind == Kind::Removed ? "- "
                                                   : "  ")
            .append(line.text) += '\n';
    return marked;
}
} // namespace ks::ui
