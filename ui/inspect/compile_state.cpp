#include "ui/inspect/compile_state.h"

#include "core/base/codes.h"
#include "ui/bridge/devices.h"
#include "ui/bridge/wording.h"

namespace ks::ui {
bool explainMissingCode(Page& page, Workbench& bench, bool needsCompiler, bool needsSass)
{
    const Document& document = bench.document();
    const auto showProblems = [&bench] { emit bench.panelWanted(Panel::Problems); };
    if (!document.translated()) {
        if (hasErrors(document.problems()))
            page.showEmpty("The generated code appears here once the kernel has no errors.", "Show the problems",
                           showProblems);
        else
            page.showEmpty("Write a kernel, and its generated code appears here as you type.");
        return true;
    }
    const CompileReport* report = document.compiled().get();
    if (!needsCompiler || report == nullptr || report->fault == Fault::None)
        return false;
    const Diagnostic* cause = worstOf(report->diagnostics);
    if (!needsSass && !report->resources.empty() && cause != nullptr &&
        (cause->code == codes::kNoNvdisasm || cause->code == codes::kNvdisasm))
        return false;
    const QString reason = cause != nullptr ? explain(*cause) : "The kernel did not compile.";
    if (report->fault != Fault::Environment)
        page.showEmpty(reason, "Show the problems", showProblems);
    else if (cause != nullptr && (cause->code == codes::kNoNvrtc || cause->code == codes::kNoNvdisasm))
        page.showEmpty(asSentence(cause->message), "Fetch it…", [&bench] { emit bench.toolkitWanted(); });
    else
        page.showEmpty(reason, "Show the devices", [&bench] { emit bench.panelWanted(Panel::Devices); });
    return true;
}
} // namespace ks::ui
