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
#include "ui/program/panels.h"
#include "ui/shell/place_bar.h"
#include "ui/shell/run_strip.h"
#include "ui/widgets/controls.h"

#include <QMenu>
#include <QStackedWidget>

namespace ks::ui {
namespace {
/// Machine is reached from the device menu, and has a tab only while it is shown.
enum Place : std::uint8_t { InProgram, InResults, InProblems, InPerformance, InMemory, InSession, InMachine };

struct PlaceSpec {
    const char* title;
    const char* keys;
};
constexpr std::array kPlaces{PlaceSpec{"Program", "Alt+8"},  PlaceSpec{"Results", "Alt+4"},
                             PlaceSpec{"Problems", "Alt+6"}, PlaceSpec{"Performance", "Alt+5"},
                             PlaceSpec{"Memory", "Alt+9"},   PlaceSpec{"Session", "Alt+7"},
                             PlaceSpec{"Machine", ""}};

struct PanelSpec {
    const char* name; ///< What --panel takes, so a released one stays.
    Place place;
    const char* title; ///< On its button, within the place.
    QWidget* (*make)(Workbench&);
    std::optional<Panel> id; ///< Only a panel that other code turns to needs one.
};

/// The one list of panels. Their buttons, the View menu and the names that --panel takes all come from it.
constexpr std::array kPanelTabs{PanelSpec{"Program", InProgram, "Kernels", makeProgramPanel, Panel::Program},
                                PanelSpec{"Log", InProgram, "Log", makeProgramLog, Panel::ProgramLog},
                                PanelSpec{"Results", InResults, "Arrays", makeResultsPanel, Panel::Results},
                                PanelSpec{"Compare", InResults, "Compare", makeComparePanel, Panel::Compare},
                                PanelSpec{"Output", InResults, "Output", makeOutputPanel, Panel::Output},
                                PanelSpec{"Problems", InProblems, "Findings", makeProblemsPanel, Panel::Problems},
                                PanelSpec{"Thread", InProblems, "Thread", makeThreadPanel, Panel::Thread},
                                PanelSpec{"Profile", InPerformance, "Verdict", makeProfilePanel, Panel::Profile},
                                PanelSpec{"Timing", InPerformance, "Timeline", makeTimingPanel, Panel::Timing},
                                PanelSpec{"Costs", InPerformance, "Lines", makeCostsPanel, Panel::Costs},
                                PanelSpec{"Tune", InPerformance, "Tune", makeTunePanel, Panel::Tune},
                                PanelSpec{"Sweep", InPerformance, "Sweep", makeSweepPanel, Panel::Sweep},
                                PanelSpec{"Memory", InMemory, "Memory", makeMemoryPanel, Panel::Memory},
                                PanelSpec{"Session", InSession, "Runs", makeSessionPanel, Panel::Session},
                                PanelSpec{"Devices", InMachine, "Devices", makeDevicesPanel, Panel::Devices},
                                PanelSpec{"Cache", InMachine, "Cache", makeCachePanel, Panel::Cache}};

struct CodeTab {
    const char* name;
    QWidget* (*make)(Workbench&);
};
constexpr std::array kCodeTabs{CodeTab{"CUDA", [](Workbench& bench) { return makeCodePane(bench, CodeForm::Cuda); }},
                               CodeTab{"PTX", [](Workbench& bench) { return makeCodePane(bench, CodeForm::Ptx); }},
                               CodeTab{"SASS", [](Workbench& bench) { return makeCodePane(bench, CodeForm::Sass); }},
                               CodeTab{"Resources", makeResourcesPane}};
constexpr int kCudaTab = 0;
constexpr int kPtxTab = 1;

/// -1 if no row has that name.
template <typename Rows, typename Name>
int rowNamed(const Rows& rows, Name nameOf, const QString& name)
{
    const auto found = std::ranges::find_if(
        rows, [&](const auto& spec) { return name.compare(spec.*nameOf, Qt::CaseInsensitive) == 0; });
    return found == rows.end() ? -1 : static_cast<int>(found - rows.begin());
}
} // namespace

PanelArea::PanelArea(Workbench& bench, const std::function<void()>& enlarge)
    : m_bench(bench), m_code(named(new QTabWidget, "Generated code")), m_places(new PlaceBar(InProblems)),
      m_panels(named(new QStackedWidget, "Panels")), m_lastPanels(kPlaces.size(), -1)
{
    m_code->tabBar()->setAccessibleName("Generated code tabs");
    m_code->setDocumentMode(true);
    for (const CodeTab& tab : kCodeTabs)
        m_code->addTab(named(tab.make(bench), QString(tab.name) + " panel"), tab.name);
    QHBoxLayout* corner = row({makeArchitectureChoice(bench)});
    corner->setContentsMargins(0, 0, kGap, 2);
    m_code->setCornerWidget(boxed(corner));

    for (const PlaceSpec& place : kPlaces)
        m_places->addTab(place.title);
    QHBoxLayout* bar = row({m_places, {}}, 0, 2);
    for (const PanelSpec& spec : kPanelTabs) {
        const int panel = m_panels->addWidget(named(spec.make(bench), QString(spec.name) + " panel"));
        QToolButton* button = makeToolButton({}, QString(spec.name) + " view", [this, panel] { turnTo(panel); });
        button->setText(spec.title);
        button->setToolTip({});
        button->setToolButtonStyle(Qt::ToolButtonTextOnly);
        button->setCheckable(true);
        m_buttons.push_back(button);
        bar->addWidget(button);
        if (m_lastPanels[spec.place] < 0)
            m_lastPanels[spec.place] = panel;
    }
    bar->addSpacing(kGap);
    bar->addWidget(makeToolButton("expand", "Enlarge or restore the panels", enlarge));
    bar->setContentsMargins(0, 0, kGap, 0);
    setLayout(column({makeRunStrip(bench), bar, makeRule(), {m_panels, 1}}, 0, 0));
    setMinimumHeight(150);
    show(Panel::Results);

    connect(m_places, &QTabBar::currentChanged, this, [this](int place) { turnTo(m_lastPanels[place]); });
    connect(&bench, &Workbench::panelWanted, this, [this](Panel panel) { show(panel); });
    connect(&bench.runner(), &Runner::finished, this, [this](Document* document) { showNews(*document); });
    bench.watch(this, Aspect::File, [this] { showFirstCode(); });
    bench.watch(this, kProblemAspects, [this] {
        const Diagnostics problems = m_bench.document().problems();
        m_places->setCount(static_cast<int>(problems.size()),
                           problems.empty() ? Tone::Muted : toneOf(problems.front().severity));
    });
}

void PanelArea::turnTo(int panel)
{
    const Place place = kPanelTabs.at(panel).place;
    m_lastPanels[place] = panel;
    const QSignalBlocker quiet(m_places);
    m_places->setTabVisible(InMachine, true);
    m_places->setCurrentIndex(place);
    m_places->setTabVisible(InMachine, place == InMachine);
    m_places->updateGeometry();
    const bool hasChoice = std::ranges::count(kPanelTabs, place, &PanelSpec::place) > 1;
    for (int each = 0; each < std::ssize(m_buttons); ++each) {
        m_buttons[each]->setVisible(hasChoice && kPanelTabs.at(each).place == place);
        m_buttons[each]->setChecked(each == panel);
    }
    m_panels->setCurrentIndex(panel);
}

void PanelArea::show(Panel panel)
{
    turnTo(static_cast<int>(std::ranges::find(kPanelTabs, panel, &PanelSpec::id) - kPanelTabs.begin()));
}

QStringList PanelArea::names()
{
    QStringList all;
    for (const PanelSpec& spec : kPanelTabs)
        all << QString(spec.name).toLower();
    for (const PlaceSpec& place : kPlaces)
        all << QString(place.title).toLower();
    for (const CodeTab& tab : kCodeTabs)
        all << QString(tab.name).toLower();
    all.removeDuplicates();
    return all;
}

void PanelArea::show(const QString& name)
{
    if (const int panel = rowNamed(kPanelTabs, &PanelSpec::name, name); panel >= 0)
        turnTo(panel);
    else if (const int place = rowNamed(kPlaces, &PlaceSpec::title, name); place >= 0)
        turnTo(m_lastPanels[place]);
    else if (const int tab = rowNamed(kCodeTabs, &CodeTab::name, name); tab >= 0)
        m_code->setCurrentIndex(tab);
}

QString PanelArea::placeOf(const QString& name)
{
    const int panel = rowNamed(kPanelTabs, &PanelSpec::name, name);
    return panel < 0 ? QString() : kPlaces.at(kPanelTabs.at(panel).place).title;
}

void PanelArea::addViewActions(QMenu& menu)
{
    QMenu* code = menu.addMenu("Generated &code");
    for (int tab = 0; tab < std::ssize(kCodeTabs); ++tab) {
        code->addAction(kCodeTabs.at(tab).name, QKeySequence(tab == kCudaTab ? "Alt+3" : ""), this, [this, tab] {
            m_code->setCurrentIndex(tab);
            m_code->tabBar()->setFocus(Qt::ShortcutFocusReason);
        });
    }
    QMenu* panels = menu.addMenu("&Panels");
    for (int place = 0; place < std::ssize(kPlaces); ++place) {
        panels->addAction(kPlaces.at(place).title, QKeySequence(kPlaces.at(place).keys), this, [this, place] {
            turnTo(m_lastPanels[place]);
            m_places->setFocus(Qt::ShortcutFocusReason);
        });
        for (int panel = 0; panel < std::ssize(kPanelTabs); ++panel) {
            const PanelSpec& spec = kPanelTabs.at(panel);
            if (spec.place == place && std::ranges::count(kPanelTabs, spec.place, &PanelSpec::place) > 1)
                panels->addAction(QString("    ") + spec.title, this, [this, panel] { turnTo(panel); });
        }
    }
}

/// The CUDA of a CUDA C++ file is mostly the file itself, so such a file opens beside its PTX.
void PanelArea::showFirstCode()
{
    const bool isCudaFile = m_bench.document().isCuda();
    if (std::exchange(m_showsCudaFile, isCudaFile) != isCudaFile &&
        m_code->currentIndex() == (isCudaFile ? kCudaTab : kPtxTab))
        m_code->setCurrentIndex(isCudaFile ? kPtxTab : kCudaTab);
}

void PanelArea::showNews(const Document& document)
{
    if (&document != &m_bench.document())
        return;
    const RunResult& run = *document.run();
    const Panel current = kPanelTabs.at(m_panels->currentIndex()).id.value_or(Panel::Results);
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
} // namespace ks::ui
