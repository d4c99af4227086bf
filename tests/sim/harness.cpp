#include "tests/sim/harness.h"

#include "core/api/translate.h"
#include "core/data/arguments.h"

namespace ks::test {
int SimResult::buffer(const std::string& name) const
{
    for (int index = 0; index < std::ssize(plan.buffers); ++index) {
        if (plan.buffers[index].name == name)
            return index;
    }
    throw std::invalid_argument("no buffer is called " + name);
}

QString SimResult::findings() const
{
    QStringList all;
    for (const Diagnostic& diagnostic : diagnostics)
        all << QString::fromStdString(diagnostic.code + "@" + std::to_string(diagnostic.span.line));
    return all.join(' ');
}

QString SimResult::text() const
{
    std::string all;
    for (const Diagnostic& diagnostic : diagnostics)
        all += formatDiagnostic(diagnostic) + "\n";
    return QString::fromStdString(all);
}

LineCost SimResult::cost(int line) const
{
    for (const LineCost& cost : check.costs) {
        if (cost.line == line)
            return cost;
    }
    return {};
}

LaunchPlan planOf(const SourceFile& source, const Setup& setup)
{
    api::Translation translation = api::translate(source, setup);
    if (translation.fault == Fault::None)
        return std::move(translation.plan);
    std::string text;
    for (const Diagnostic& diagnostic : translation.diagnostics)
        text += formatDiagnostic(diagnostic) + "\n";
    qWarning("%s", text.c_str());
    throw std::runtime_error(text);
}

LaunchPlan planOf(const SimJob& job)
{
    Setup setup{.kernel = job.kernel, .geometry = {job.grid, job.block}, .options = job.options};
    for (const std::string& text : job.arguments) {
        const std::size_t equals = text.find('=');
        const std::size_t space = text.find(' ');
        Argument argument = data::parseArgument(text.substr(0, equals), text.substr(0, space).substr(equals + 1));
        if (space != std::string::npos)
            argument.intent = parseIntent(text.substr(space + 1)).value_or(Intent::InOut);
        setup.arguments.push_back(std::move(argument));
    }
    const bool hasImports = !job.source.starts_with('\n');
    const std::string imports =
        "import math; import numpy as np; from numba import cuda, float32, float64, int32, int64";
    return planOf({"kernel.py", (hasImports ? "" : imports) + job.source + "\n"}, setup);
}

std::vector<Bytes> deviceMemory(const LaunchPlan& plan)
{
    std::vector<Bytes> memory;
    for (const Buffer& buffer : plan.buffers) {
        const auto bytes = static_cast<std::size_t>(elementCount(buffer.shape) * buffer.element.size());
        memory.push_back(buffer.scratch || buffer.intent == Intent::Out ? Bytes(bytes)
                                                                        : data::materialise(buffer)->data);
    }
    return memory;
}

SimResult simulated(const LaunchPlan& plan, const CheckOptions& check, const sim::Control& control)
{
    std::vector<Bytes> memory = deviceMemory(plan);
    const std::vector<std::span<std::byte>> spans(memory.begin(), memory.end());
    sim::Outcome outcome = sim::simulate(plan, spans, check, control);
    return {std::move(outcome), plan, std::move(memory)};
}

SimResult simulated(const SimJob& job)
{
    return simulated(planOf(job), job.check, job.control);
}

SimResult checked(SimJob job)
{
    job.check.findFaults = true;
    return simulated(job);
}
} // namespace ks::test
