// specialiseSignatures.
#include "core/base/codes.h"
#include "core/data/elements.h"
#include "core/export_driver/specialise.h"
#include "core/plan/translate.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::exporting {
namespace {
/// Only a self-test runs these set-ups, so their arrays can be small.
constexpr std::int64_t kLongestImpliedAxis = 64;

Setup setupFor(const Signature& signature, Setup setup, const Translation& chosen)
{
    const std::vector<ParameterInfo>& parameters = chosen.kernel.parameters;
    const bool folds = setup.reduce || chosen.kernel.kind == KernelKind::Reduction;
    std::vector<Argument> arguments;
    for (const Argument& given : setup.arguments) {
        const auto place = static_cast<std::size_t>(
            folds ? 0 : std::ranges::find(parameters, given.name, &ParameterInfo::name) - parameters.begin());
        const auto buffer = std::ranges::find(chosen.plan.buffers, given.name, &Buffer::name);
        const bool isArray = buffer != chosen.plan.buffers.end();
        // A ufunc's output is no parameter, and is made for it.
        if (place >= signature.parameters.size() || (folds && (!isArray || !arguments.empty())))
            continue;
        Argument& argument = arguments.emplace_back(
            Argument{.name = given.name, .isArray = isArray, .element = signature.parameters[place].element});
        if (!isArray) {
            argument.value = "1";
            continue;
        }
        argument.contents = Contents::Uniform;
        argument.shape = data::applyView(denseLayout(buffer->shape, buffer->order), given.view).shape;
        for (std::int64_t& extent : argument.shape)
            extent = std::min(extent, kLongestImpliedAxis);
    }
    setup.arguments = std::move(arguments);
    setup.expectations.clear();
    // A schedule's layout was chosen for other types, but its arithmetic is the user's choice for the function.
    const Schedule& schedule = chosen.schedule.applied;
    setup.schedule = formatSchedule({.float32 = schedule.float32, .fastMath = schedule.fastMath});
    return setup;
}
} // namespace

void specialiseSignatures(const SourceFile& source, const Setup& setup, Diagnostics& diagnostics,
                          std::vector<Specialisation>& all)
{
    if (all.back().form == Form::Kernel)
        return;
    const Translation chosen = planning::translate(source, setup, {.portable = true, .measured = false});
    if (chosen.kernel.signatures.size() < 2)
        return;
    for (const Signature& signature : chosen.kernel.signatures) {
        try {
            Diagnostics repeated;
            all.push_back(specialise(source, setupFor(signature, setup, chosen), nullptr, repeated, true));
        } catch (const Refusal& refusal) {
            const auto error = std::ranges::find(refusal.diagnostics, Severity::Error, &Diagnostic::severity);
            diagnostics.push_back(
                {.severity = Severity::Warning,
                 .code = codes::kNotExportable,
                 .file = source.path,
                 .span = chosen.kernel.span,
                 .message = fmt::format("the signature {} is left out: {}", signature.text,
                                        error != refusal.diagnostics.end() ? error->message : "it does not translate"),
                 .help = "give the function arguments of those types to see the problem"});
        }
    }
}
} // namespace ks::exporting
