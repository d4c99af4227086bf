// specialiseChain.
#include "core/base/codes.h"
#include "core/data/elements.h"
#include "core/export_driver/specialise.h"
#include "core/frontend/frontend.h"
#include "core/plan/translate.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::exporting {
namespace {
const std::string& boundName(const Step& step, const std::string& parameter)
{
    const auto bound = step.bindings.find(parameter);
    return bound != step.bindings.end() ? bound->second : parameter;
}

/// The first kernel's name leads, as a set-up may be called anything, such as "100 steps".
std::string chainName(const Setup& setup)
{
    return setup.steps.front().kernel + "_" + (setup.name.empty() || setup.name == "default" ? "chain" : setup.name);
}

/// The step as a set-up of its own, with the chain's arguments under the names of its kernel's parameters.
Setup setupOfStep(const Setup& chain, const Step& step, const KernelInfo& kernel)
{
    Setup setup = chain;
    setup.name.clear();
    setup.kernel = step.kernel;
    setup.geometry = step.geometry;
    setup.schedule.clear();
    setup.steps.clear();
    setup.expectations.clear();
    setup.arguments.clear();
    std::map<std::string, std::string> bindings = step.bindings;
    for (const ParameterInfo& parameter : kernel.parameters)
        bindings.emplace(parameter.name, parameter.name);
    std::map<std::string, std::string> firstUse;
    for (const auto& [parameter, name] : bindings) {
        const auto given = std::ranges::find(chain.arguments, name, &Argument::name);
        if (given == chain.arguments.end())
            continue;
        Argument& argument = setup.arguments.emplace_back(*given);
        argument.name = parameter;
        argument.intent =
            Intent::InOut; // The hints are about the whole chain, and a step may read what it does not write.
        const auto [first, isNew] = firstUse.emplace(given->shares.empty() ? name : given->shares, parameter);
        argument.shares = !isNew && argument.isArray && kernel.kind == KernelKind::Kernel ? first->second : "";
    }
    return setup;
}

class ChainBuilder {
public:
    ChainBuilder(const SourceFile& source, const Setup& setup, const LaunchPlan& plan)
        : m_source(source), m_chain{
                                .kernel = chainName(setup), .setup = setup, .form = Form::Chain, .handWritten = true}
    {
        for (const Argument& argument : setup.arguments) {
            const auto buffer = std::ranges::find(plan.buffers, argument.name, &Buffer::name);
            if (buffer == plan.buffers.end()) {
                m_chain.parameters.push_back({argument.name, {DType::Bool}, false});
                m_chain.launch.arguments.emplace_back();
                continue;
            }
            m_chain.parameters.push_back({argument.name, buffer->element});
            m_chain.launch.arguments.push_back(
                {static_cast<int>(buffer - plan.buffers.begin()),
                 data::applyView(denseLayout(buffer->shape, buffer->order), argument.view)});
        }
    }

    void add(const Step& step, const Specialisation& called, std::size_t index)
    {
        if (called.foldsAllAxes())
            refuse("reduces a whole array", "export that step by itself");
        ChainStep made{.specialisation = index, .repeat = step.repeat};
        const std::vector<Parameter> parameters = parametersOf(called);
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            const std::size_t place = made.arguments.emplace_back(find(boundName(step, parameters[i].name)));
            Parameter& own = m_chain.parameters[place];
            own.written |= parameters[i].written;
            if (own.isArray && own.element.dtype != parameters[i].element.dtype)
                refuse(fmt::format("converts '{}' to {}", own.name, dtypeName(parameters[i].element.dtype)),
                       "give it that dtype");
            // A scalar is taken in the widest type that any step wants.
            Bytes& value = m_chain.launch.arguments[place].value;
            if (!own.isArray &&
                (value.empty() || higherRanked(own.element.dtype, parameters[i].element.dtype) != own.element.dtype)) {
                own.element = parameters[i].element;
                value =
                    called.form == Form::Kernel ? called.launch.arguments[i].value : called.portable.operands[i].value;
            }
        }
        if (!step.swap.empty()) {
            made.swap = {find(step.swap[0]), find(step.swap[1])};
            m_chain.parameters[made.swap->first].written = m_chain.parameters[made.swap->second].written = true;
        }
        m_chain.steps.push_back(std::move(made));
    }

    /// Without the arguments that no step uses.
    Specialisation finish()
    {
        for (std::size_t place = m_chain.parameters.size(); place-- > 0;) {
            std::vector<std::size_t*> uses;
            for (ChainStep& step : m_chain.steps) {
                std::ranges::transform(step.arguments, std::back_inserter(uses),
                                       [](std::size_t& each) { return &each; });
                if (step.swap)
                    uses.insert(uses.end(), {&step.swap->first, &step.swap->second});
            }
            if (std::ranges::any_of(uses, [place](const std::size_t* use) { return *use == place; }))
                continue;
            m_chain.parameters.erase(m_chain.parameters.begin() + static_cast<std::ptrdiff_t>(place));
            m_chain.launch.arguments.erase(m_chain.launch.arguments.begin() + static_cast<std::ptrdiff_t>(place));
            for (std::size_t* use : uses)
                *use -= *use > place ? 1 : 0;
        }
        return std::move(m_chain);
    }

private:
    [[noreturn]] void refuse(const std::string& cause, std::string help) const
    {
        throw Error(Fault::Input, codes::kNotExportable,
                    fmt::format("the chain cannot be exported, as its step {} {}", m_chain.steps.size() + 1, cause),
                    std::move(help), m_source.path);
    }

    [[nodiscard]] std::size_t find(const std::string& name) const
    {
        const auto found = std::ranges::find(m_chain.parameters, name, &Parameter::name);
        if (found == m_chain.parameters.end())
            refuse(fmt::format("uses '{}', which is no array or number of the set-up", name),
                   "add it as an argument, and bind the step's parameter to it");
        return found - m_chain.parameters.begin();
    }

    const SourceFile& m_source;
    Specialisation m_chain;
};
} // namespace

void specialiseChain(const SourceFile& source, const Setup& setup, const Services* compiler, Diagnostics& diagnostics,
                     std::vector<Specialisation>& all)
{
    const Translation whole = planning::translate(source, setup);
    if (whole.fault != Fault::None)
        throw Refusal{whole.fault, whole.diagnostics};
    const Outline outline = frontend::open(source, setup.defines, setup.includeFolders)->outline();
    ChainBuilder builder(source, setup, whole.plan);
    for (const Step& step : setup.steps) {
        all.push_back(specialise(source, setupOfStep(setup, step, frontend::findKernel(source, outline, step.kernel)),
                                 compiler, diagnostics));
        builder.add(step, all.back(), all.size() - 1);
    }
    all.push_back(builder.finish());
}
} // namespace ks::exporting
