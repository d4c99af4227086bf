#include "core/plan/chain.h"

#include "core/base/codes.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::planning {
namespace {
constexpr std::size_t kMaxChainLaunches = 100'000;
constexpr int kMaxStreams = 64;

class ChainPlanner {
public:
    ChainPlanner(const SourceFile& source, frontend::Frontend& file, const Setup& setup,
                 const std::vector<BoundArgument>& arguments, const TranslateOptions& options, Translation& translation)
        : m_source(source), m_file(file), m_setup(setup), m_arguments(arguments), m_options(options),
          m_translation(translation), m_plan(translation.plan)
    {
        m_plan.pinnedMemory = setup.pinnedMemory;
        for (const BoundArgument& argument : arguments) {
            if (argument.kind == BoundArgument::Kind::Array)
                (void)bufferFor(argument.buffer);
        }
    }

    void add(const Step& step)
    {
        ++m_number;
        if (step.repeat < 1 || step.stream < 0 || step.stream >= kMaxStreams)
            fail(fmt::format("it must repeat at least once, on a stream from 0 to {}", kMaxStreams - 1),
                 "correct the step");
        const KernelInfo& kernel = frontend::findKernel(m_source, m_file.outline(), step.kernel);
        Setup setup = m_setup;
        setup.kernel = step.kernel;
        setup.geometry = step.geometry;
        setup.schedule.clear();
        Translation part;
        planLaunch(m_source, m_file, kernel, setup, argumentsFor(step, kernel), m_options, part);
        for (Diagnostic& diagnostic : part.diagnostics) {
            if (std::find(m_translation.diagnostics.begin(), m_translation.diagnostics.end(), diagnostic) ==
                m_translation.diagnostics.end())
                m_translation.diagnostics.push_back(std::move(diagnostic));
        }
        m_translation.types.insert(m_translation.types.end(), part.types.begin(), part.types.end());
        if (m_number == 1)
            m_translation.signature = part.signature;
        if (!hasErrors(m_translation.diagnostics))
            append(step, std::move(part.plan));
    }

private:
    [[noreturn]] void fail(const std::string& cause, std::string help) const
    {
        throw Error(Fault::Usage, codes::kBadStep, fmt::format("step {}: {}", m_number, cause), std::move(help),
                    m_source.path);
    }

    /// Named after the kernel's parameters; their buffers keep the set-up's names.
    [[nodiscard]] std::vector<BoundArgument> argumentsFor(const Step& step, const KernelInfo& kernel) const
    {
        std::map<std::string, std::string> bindings = step.bindings;
        for (const ParameterInfo& parameter : kernel.parameters)
            bindings.emplace(parameter.name, parameter.name);
        std::vector<BoundArgument> bound;
        for (const auto& binding : bindings) {
            const auto found =
                std::find_if(m_arguments.begin(), m_arguments.end(),
                             [&binding](const BoundArgument& argument) { return argument.name == binding.second; });
            if (found != m_arguments.end())
                bound.emplace_back(*found).name = binding.first;
            else if (step.bindings.contains(binding.first))
                fail(fmt::format("the set-up has no argument '{}'", binding.second),
                     "add it, or bind the parameter to another");
        }
        return bound;
    }

    [[nodiscard]] int findBuffer(const std::string& name) const
    {
        const auto found = std::find_if(m_plan.buffers.begin(), m_plan.buffers.end(), [&name](const Buffer& buffer) {
            return !buffer.scratch && buffer.name == name;
        });
        return found == m_plan.buffers.end() ? -1 : static_cast<int>(found - m_plan.buffers.begin());
    }

    int bufferFor(const Buffer& buffer)
    {
        if (const int index = buffer.scratch ? -1 : findBuffer(buffer.name); index >= 0) {
            if (m_plan.buffers[index].element != buffer.element ||
                elementCount(m_plan.buffers[index].shape) != elementCount(buffer.shape))
                fail(fmt::format("it needs '{}' with another dtype or size than the chain has", buffer.name),
                     "bind its output to an argument of its own");
            return index;
        }
        m_plan.buffers.push_back(buffer);
        return m_places.emplace_back(static_cast<int>(m_places.size()));
    }

    int programFor(Program program)
    {
        const auto found =
            std::find_if(m_plan.programs.begin(), m_plan.programs.end(), [&program](const Program& other) {
                return other.cuda == program.cuda && other.options == program.options &&
                       other.entries.front().name == program.entries.front().name;
            });
        if (found != m_plan.programs.end())
            return static_cast<int>(found - m_plan.programs.begin());
        m_plan.programs.push_back(std::move(program));
        return static_cast<int>(m_plan.programs.size()) - 1;
    }

    void swapBuffers(const std::vector<std::string>& names)
    {
        const int a = names.size() == 2 ? findBuffer(names[0]) : -1;
        const int b = names.size() == 2 ? findBuffer(names[1]) : -1;
        if (a < 0 || b < 0)
            fail("a swap needs the names of two array arguments", "correct the names, or remove the swap");
        const Buffer& first = m_plan.buffers[a];
        const Buffer& second = m_plan.buffers[b];
        if (first.element != second.element || first.shape != second.shape || first.order != second.order)
            fail(fmt::format("'{}' and '{}' differ in dtype, shape or order, so they cannot trade places", names[0],
                             names[1]),
                 "make them alike");
        std::swap(m_places[a], m_places[b]);
    }

    void append(const Step& step, LaunchPlan part)
    {
        if (m_plan.launches.size() + part.launches.size() * static_cast<std::size_t>(step.repeat) > kMaxChainLaunches)
            fail(fmt::format("the chain passes {} launches", kMaxChainLaunches), "repeat it fewer times");
        std::vector<int> buffers;
        std::vector<int> programs;
        std::transform(part.buffers.begin(), part.buffers.end(), std::back_inserter(buffers),
                       [this](const Buffer& buffer) { return bufferFor(buffer); });
        std::transform(part.programs.begin(), part.programs.end(), std::back_inserter(programs),
                       [this](Program& program) { return programFor(std::move(program)); });
        for (int round = 0; round < step.repeat; ++round) {
            for (Launch launch : part.launches) {
                launch.program = programs[launch.program];
                launch.stream = step.stream;
                for (KernelArgument& argument : launch.arguments)
                    argument.buffer = argument.buffer < 0 ? -1 : m_places[buffers[argument.buffer]];
                m_plan.launches.push_back(std::move(launch));
            }
            if (!step.swap.empty())
                swapBuffers(step.swap);
        }
    }

    const SourceFile& m_source;
    frontend::Frontend& m_file;
    const Setup& m_setup;
    const std::vector<BoundArgument>& m_arguments;
    const TranslateOptions& m_options;
    Translation& m_translation;
    LaunchPlan& m_plan;
    std::vector<int> m_places; ///< The buffer that each buffer's name stands for, after the swaps so far.
    int m_number = 0;
};
} // namespace

void planChain(const SourceFile& source, frontend::Frontend& file, const Setup& setup,
               const std::vector<BoundArgument>& arguments, const TranslateOptions& options, Translation& translation)
{
    ChainPlanner planner(source, file, setup, arguments, options, translation);
    for (const Step& step : setup.steps)
        planner.add(step);
}
} // namespace ks::planning
