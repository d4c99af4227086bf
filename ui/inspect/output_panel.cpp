#include "ui/bridge/bench_page.h"
#include "ui/inspect/panels.h"
#include "ui/widgets/code_view.h"

namespace ks::ui {
namespace {
class OutputPanel : public BenchPage {
public:
    explicit OutputPanel(Workbench& bench) : BenchPage(bench, "code", Aspect::Run) { setContents(column({m_view})); }

private:
    void refresh() override
    {
        const SharedRun& run = document().run();
        if (!run || run->report.output.empty()) {
            showEmpty(run ? "The last run printed nothing. Use print() or printf() in the kernel."
                          : "What the kernel prints appears here after a run.");
            return;
        }
        m_view->showCode(run->report.output);
        showContents();
    }

    CodeView* m_view = new CodeView("Printed output", Language::Plain);
};
} // namespace

QWidget* makeOutputPanel(Workbench& bench)
{
    return new OutputPanel(bench);
}
} // namespace ks::ui
