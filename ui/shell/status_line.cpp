#include "ui/shell/status_line.h"

#include "ui/bridge/devices.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/format.h"

#include <QProgressBar>
#include <QStatusBar>

namespace ks::ui {
namespace {
constexpr int kProgressSteps = 1000;

QString statusText(const Document& document)
{
    QStringList parts;
    const CompileReport* compiled = document.compiled().get();
    if (const RunResult* run = document.run().get(); run != nullptr && document.isRunCurrent()) {
        const RunReport& report = run->report;
        if (!report.hasResults) {
            const Diagnostics problems = document.problems();
            return problems.empty() ? "The run gave no results." : asSentence(problems.front().message);
        }
        parts << (run->simulated() ? "Simulated in " + formatTime(report.timing.median)
                                   : qs(report.device.name) + ": kernel " + formatTime(report.timing.median));
        parts << (document.recorded() ? "recorded" : formatTime(run->milliseconds) + " to result");
        if (!run->checks.empty())
            parts << (run->matches() ? "matches " : "differs from ") + qs(run->checks.front().against);
        compiled = report.compiles.empty() ? compiled : &report.compiles.front();
    }
    if (compiled != nullptr && compiled->fault == Fault::None && !compiled->resources.empty() &&
        document.analysis() == document.translated()) {
        const KernelResources& used = compiled->resources.front();
        parts << cacheText(*compiled) +
                     (compiled->cacheHit ? QString() : ", compiled in " + formatTime(compiled->milliseconds))
              << plural(used.registers, "register") << formatBytes(used.sharedBytes) + " shared"
              << (used.spillStoreBytes > 0 ? formatBytes(used.spillStoreBytes) + " spilled" : "no spills");
    }
    return capitalised(parts.join("  ·  ").toStdString());
}

QString deviceNote(const Devices& devices)
{
    if (!devices.isKnown() || devices.current().isGpu())
        return {};
    const std::vector<Device> all = devices.all();
    const bool anyGpu = std::any_of(all.begin(), all.end(),
                                    [](const Device& device) { return device.isGpu() && device.info.supported; });
    return QString(anyGpu ? "Kernels" : "No GPU: kernels") + " run on the CPU simulator, whose times are not a GPU's";
}
} // namespace

QStatusBar* makeStatusLine(Workbench& bench)
{
    auto* bar = new QStatusBar;
    bar->setSizeGripEnabled(false);
    auto* progress = named(new QProgressBar, "Progress");
    progress->setFixedSize(140, 8);
    progress->setTextVisible(false);
    QLabel* status = named(makeElided({}, Tone::Plain), "Status");
    QLabel* note = named(makeLabel({}, Tone::Warning), "About the device");
    QHBoxLayout* line = row({progress, {status, 1}}, 0, 10);
    line->setContentsMargins(8, 1, 0, 1);
    note->setContentsMargins(0, 0, 8, 0);
    bar->addWidget(boxed(line), 1);
    bar->addPermanentWidget(note);
    bench.watch(bar, kProblemAspects | Aspect::Activity | Aspect::Devices, [&bench, progress, status, note] {
        const Runner& runner = bench.runner();
        progress->setVisible(runner.isBusy());
        progress->setMaximum(runner.progress() < 0 ? 0 : kProgressSteps);
        progress->setValue(static_cast<int>(runner.progress() * kProgressSteps));
        status->setText(runner.isBusy() ? runner.activity() + "…" : statusText(bench.document()));
        note->setText(deviceNote(bench.devices()));
    });
    return bar;
}
} // namespace ks::ui
