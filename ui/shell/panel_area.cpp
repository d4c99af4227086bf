#include "ui/shell/panel_area.h"

#include "core/base/codes.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/data/panels.h"
#include "ui/editor/problems_panel.h"
#include "ui/editor/severity.h"
#include "ui/inspect/panels.h"
#include "ui/library/panels.h"
#include "ui/profile/panels.h"
#include "ui/widgets/controls.h"

#include <QMenu>
#include <QTabBar>
#include <span>

namespace ks::ui {
namespace {
struct TabSpec {
    const char* title;
    QWidget* (*make)(Workbench&);
    const char* keys = "";
    std::optional<Panel> id; ///< Only a panel that other code turns to needs one.
};

/// The one list of panels. The tabs, the View menu and the names that --panel takes all come from it.
constexpr std::array kPanelTabs{TabSpec{"Results", makeResultsPanel, "Alt+4", Panel::Results},
                                TabSpec{"Compare", makeComparePanel, "", Panel::Compare},
                                TabSpec{"Timing", makeTimingPanel, "Alt+5", Panel::Timing},
                                TabSpec{"Profile", makeProfilePanel, "", Panel::Profile},
                                TabSpec{"Memory", makeMemoryPanel, "", Panel::Memory},
                                TabSpec{"Problems", makeProblemsPanel, "Alt+6", Panel::Problems},
                                TabSpec{"Output", makeOutputPanel, "", Panel::Output},
                                TabSpec{"Costs", makeCostsPanel, "", Panel::Costs},
                                TabSpec{"Thread", makeThreadPanel, "", Panel::Thread},
                                TabSpec{"Session", makeSessionPanel, "Alt+7", Panel::Session},
                                TabSpec{"Sweep", makeSweepPanel, "", Panel::Sweep},
                                TabSpec{"Cache", makeCachePanel, "", Panel::Cache},
                                TabSpec{"Devices", makeDevicesPanel, "", Panel::Devices}};

constexpr std::array kCodeTabs{
    TabSpec{"CUDA", [](Workbench& bench) { return makeCodePane(bench, CodeForm::Cuda); }, "Alt+3"},
    TabSpec{"PTX", [](Workbench& bench) { return makeCodePane(bench, CodeForm::Ptx); }},
    TabSpec{"SASS", [](Workbench& bench) { return makeCodePane(bench, CodeForm::Sass); }},
    TabSpec{"Resources", makeResourcesPane}};

int tabOf(Panel panel)
{
    return static_cast<int>(std::ranges::find(kPanelTabs, panel, &TabSpec::id) - kPanelTabs.begin());
}

void fillTabs(QTabWidget& tabs, const QString& name, std::span<const TabSpec> specs, Workbench& bench, QWidget* corner)
{
    tabs.setAccessibleName(name);
    tabs.tabBar()->setAccessibleName(name + " tabs");
    tabs.setDocumentMode(true);
    for (const TabSpec& spec : specs)
        tabs.addTab(named(spec.make(bench), QString(spec.title) + " panel"), spec.title);
    QHBoxLayout* holder = row({corner});
    holder->setContentsMargins(0, 0, kGap, 2);
    tabs.setCornerWidget(boxed(holder));
}
} // namespace

PanelArea::PanelArea(Workbench& bench, const std::function<void()>& enlarge) : m_bench(bench), m_code(new QTabWidget)
{
    fillTabs(*m_code, "Generated code", kCodeTabs, bench, makeArchitectureChoice(bench));
    fillTabs(*this, "Panels", kPanelTabs, bench, makeToolButton("expand", "Enlarge or restore the panels", enlarge));
    setMinimumHeight(150);
    connect(&bench, &Workbench::panelWanted, this, [this](Panel panel) { show(panel); });
    connect(&bench.runner(), &Runner::finished, this, [this](Document* document) { showNews(*document); });
    bench.watch(this, kProblemAspects, [this] { countProblems(); });
}

void PanelArea::show(Panel panel)
{
    setCurrentIndex(tabOf(panel));
}

QStringList PanelArea::names()
{
    QStringList all;
    for (const std::span<const TabSpec> group :
         {std::span<const TabSpec>(kPanelTabs), std::span<const TabSpec>(kCodeTabs)}) {
        for (const TabSpec& spec : group)
            all << QString(spec.title).toLower();
    }
    return all;
}

void PanelArea::show(const QString& name)
{
    const auto index = static_cast<int>(names().indexOf(name.toLower()));
    if (index >= count())
        m_code->setCurrentIndex(index - count());
    else if (index >= 0)
        setCurrentIndex(index);
}

void PanelArea::addViewActions(QMenu& menu)
{
    const auto addGroup = [&menu](const QString& title, QTabWidget* tabs, std::span<const TabSpec> specs) {
        QMenu* group = menu.addMenu(title);
        for (int index = 0; index < std::ssize(specs); ++index) {
            group->addAction(specs[index].title, QKeySequence(specs[index].keys), tabs, [tabs, index] {
                tabs->setCurrentIndex(index);
                tabs->tabBar()->setFocus(Qt::ShortcutFocusReason);
            });
        }
    };
    addGroup("Generated &code", m_code, kCodeTabs);
    addGroup("&Panels", this, kPanelTabs);
}

void PanelArea::showNews(const Document& document)
{
    if (&document != &m_bench.document())
        return;
    const RunResult& run = *document.run();
    const Panel current = kPanelTabs.at(currentIndex()).id.value_or(Panel::Results);
    const bool stopped = std::any_of(run.report.diagnostics.begin(), run.report.diagnostics.end(),
                                     [](const Diagnostic& each) { return each.code == codes::kStopped; });
    if (stopped)
        return;
    if (run.report.fault != Fault::None ||
        (run.kind == RunKind::Check && (!run.report.diagnostics.empty() || run.report.check.costs.empty())))
        show(Panel::Problems);
    else if (!run.matches())
        show(Panel::Compare);
    else if (run.kind == RunKind::Check)
        show(Panel::Costs);
    else if (run.kind == RunKind::Profile && current != Panel::Session)
        show(Panel::Profile);
    else if (!QList{Panel::Compare, Panel::Timing, Panel::Memory, Panel::Output, Panel::Session, Panel::Cache}.contains(
                 current))
        show(Panel::Results);
}

void PanelArea::countProblems()
{
    const Diagnostics problems = m_bench.document().problems();
    const int index = tabOf(Panel::Problems);
    setTabText(index, problems.empty() ? "Problems" : QString("Problems %1").arg(problems.size()));
    setTabIcon(index, problems.empty() ? QIcon() : toneIcon(toneOf(problems.front().severity)));
}
} // namespace ks::ui
