#include "core/export_driver/specialise.h"

#include "core/base/codes.h"
#include "core/ir/ir.h"
#include "core/plan/translate.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::exporting {
namespace {
void describeKernelLaunch(const Translation& translation, Specialisation& result)
{
    const LaunchPlan& plan = translation.plan;
    result.launch = plan.launches.at(0);
    Entry& entry = result.program.entries.at(result.launch.entry);
    for (std::size_t i = 0; i < entry.parameters.size(); ++i) {
        if (const PassBy how = entry.parameters[i].passBy;
            how == PassBy::Rows || how == PassBy::Texture || how == PassBy::Surface)
            throw Error(Fault::Input, codes::kNotExportable,
                        fmt::format("'{}' is a texture, a surface or a table of pointers, which an export cannot make",
                                    entry.parameters[i].name),
                        "launch the kernel from your own host code, or let it take a plain pointer",
                        result.program.sourcePath);
        // A float4* or a void* takes whatever the set-up gave it.
        if (entry.parameters[i].passBy == PassBy::Pointer)
            entry.parameters[i].element = plan.buffers.at(result.launch.arguments.at(i).buffer).element;
    }
    if (!result.program.isTranslated()) {
        result.distinctArrays = result.narrowGrid = !result.handWritten;
        return;
    }
    const ir::Function kernel = ir::decode(result.program.ir).functions.at(entry.irFunction);
    result.distinctArrays = kernel.distinctArrays;
    result.narrowGrid = kernel.narrowGrid;
}
} // namespace

Specialisation specialise(const SourceFile& source, const Setup& setup, const Services* compiler,
                          Diagnostics& diagnostics, bool implied)
{
    const Translation translation = planning::translate(source, setup, {.portable = true, .measured = !implied});
    if (translation.fault != Fault::None)
        throw Refusal{translation.fault, translation.diagnostics};
    for (const Diagnostic& diagnostic : translation.diagnostics) {
        if (std::ranges::find(diagnostics, diagnostic) == diagnostics.end())
            diagnostics.push_back(diagnostic);
    }
    const KernelInfo& kernel = translation.kernel;
    Specialisation result{.kernel = kernel.name,
                          .setup = setup,
                          .signature = translation.signature,
                          .program = translation.plan.programs.at(0),
                          .handWritten = kernel.kind == KernelKind::Kernel && kernel.dialect == Dialect::CudaCpp,
                          .portable = translation.portable,
                          .implied = implied};
    if (compiler != nullptr && !result.program.isTranslated()) {
        const CompileReport report = compiler->compile(translation, {}, false);
        if (report.fault != Fault::None)
            throw Refusal{report.fault, report.diagnostics};
        result.extras = report.extras;
    }
    result.usedToReduce = kernel.kind == KernelKind::Reduction || (kernel.kind == KernelKind::Ufunc && setup.reduce);
    if (kernel.kind == KernelKind::Kernel)
        describeKernelLaunch(translation, result);
    else if (result.portable.fold)
        result.form = Form::Fold;
    else if (result.usedToReduce)
        result.form = Form::Reduction;
    else
        result.form = Form::Map;
    return result;
}
} // namespace ks::exporting
