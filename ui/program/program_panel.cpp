#include "ui/bridge/bench_page.h"
#include "ui/bridge/programs.h"
#include "ui/bridge/session_log.h"
#include "ui/bridge/wording.h"
#include "ui/program/command_row.h"
#include "ui/program/panels.h"
#include "ui/widgets/format.h"
#include "ui/widgets/table.h"
#include "ui/widgets/timeline_view.h"

#include <QFileInfo>

namespace ks::ui {
namespace {
constexpr std::size_t kMostKernelLanes = 4;

QString placeText(const std::string& file, int line)
{
    return file.empty() ? QString() : QFileInfo(qs(file)).fileName() + ':' + QString::number(line);
}

/// The slowest kernels get a lane each. A launch's label is the index of its specialisation.
Timeline programTimeline(const api::Recording& recording)
{
    Timeline timeline;
    std::vector<std::size_t> laneOf(recording.specialisations.size());
    for (const api::KernelTotal& kernel : recording.kernels) {
        constexpr std::array kColours{0, 4, 3, 5};
        if (timeline.lanes.size() < kMostKernelLanes)
            timeline.lanes.push_back({qs(kernel.name).left(20), kColours.at(timeline.lanes.size())});
        else
            timeline.lanes.back().title = "Other kernels";
        for (const api::SpecialisationTotal& each : kernel.specialisations)
            laneOf[each.index] = timeline.lanes.size() - 1;
    }
    for (const api::RecordedSpecialisation& kernel : recording.specialisations)
        timeline.labels << qs(kernel.name);
    const auto firstSite = static_cast<int>(timeline.labels.size()) + 1;
    timeline.labels << QString();
    for (const api::RecordedSite& site : recording.sites)
        timeline.labels << (qs(site.array) + ' ' + placeText(site.file, site.line)).trimmed();
    const std::size_t copies = timeline.lanes.size();
    timeline.lanes.insert(timeline.lanes.end(), {{"Copy in", 1}, {"Copy out", 2}, {"Copy within", 5}});
    for (const api::RecordedEvent& event : recording.events) {
        const double end = event.start + event.milliseconds;
        if (event.kind == api::EventKind::Launch && event.specialisation >= 0)
            timeline.lanes[laneOf[event.specialisation]].bars.push_back({event.start, end, event.specialisation});
        else if (event.kind >= api::EventKind::ToDevice && event.kind <= api::EventKind::OnDevice)
            timeline.lanes[copies + static_cast<std::size_t>(event.kind) - 1].bars.push_back(
                {event.start, end, firstSite + event.site});
        if (event.kind != api::EventKind::Free)
            timeline.openTo = std::max(timeline.openTo, end);
    }
    std::erase_if(timeline.lanes, [](const Timeline::Lane& lane) { return lane.bars.empty(); });
    timeline.openFrom = recording.events.empty() ? 0 : recording.events.front().start;
    timeline.memory.reserve(recording.memory.size());
    for (const api::MemoryPoint& point : recording.memory)
        timeline.memory.emplace_back(point.time, point.bytes);
    return timeline;
}

QString programSummary(const api::Recording& recording)
{
    const api::RecordedProgram& program = recording.program;
    QStringList parts{!program.exitStatus        ? QString("Not finished")
                      : *program.exitStatus == 0 ? "Finished in " + formatTime(program.milliseconds)
                                                 : QString("Exit status %1").arg(*program.exitStatus)};
    if (!program.device.empty())
        parts << (program.simulated ? "the simulator's times, not a GPU's" : qs(program.device));
    parts << formatBytes(recording.toDevice.bytes) + " in, " + formatBytes(recording.toHost.bytes) + " out";
    return parts.join(" · ");
}

class ProgramPanel : public BenchPage {
public:
    explicit ProgramPanel(Workbench& bench) : BenchPage(bench, "run", Aspect::Program)
    {
        connect(m_kernels, &Table::activated, this, [this] { openSelected(); });
        m_findings->onChosen([this](int row) {
            if (!m_problems[row].file.empty())
                this->bench().programs().openLine(m_problems[row].file, m_problems[row].span.line);
        });
        m_findings->setHeaderHidden(true);
        m_timeline->onBarClicked([this](int label) {
            if (const auto row = std::ranges::find(m_rows, label); row != m_rows.end())
                m_kernels->selectRow(static_cast<int>(row - m_rows.begin()));
        });
        QLayout* foot = row({{m_summary, 1}, m_open}, 4);
        QWidget* views = split(Qt::Horizontal, {{column({{m_kernels, 1}, foot}, 0, 0), 9}, {m_timeline, 11}});
        m_body->setContents(column({{views, 1}, m_findings}, 0, 0));
        setContents(column({makeCommandRow(bench, this), {m_body, 1}}, 0, 0));
        showContents();
    }

private:
    void refresh() override
    {
        bench().session().ensureListed();
        const std::shared_ptr<const api::Recording> recording = bench().programs().recording();
        if (!recording) {
            m_body->showEmpty(bench().programs().isRunning()
                                  ? "Starting…"
                                  : "Run your own program, unchanged, in your own Python. Its kernels appear here with "
                                    "their real arguments, times and copies.");
            return;
        }
        m_body->showContents();
        m_summary->setText(programSummary(*recording));
        showKernels(*recording);
        showFindings(*recording);
        m_timeline->setTimeline(programTimeline(*recording));
    }

    void showKernels(const api::Recording& recording)
    {
        const int selected = m_kernels->currentRow();
        m_rows.clear();
        std::vector<Row> rows;
        for (const api::KernelTotal& kernel : recording.kernels) {
            for (const api::SpecialisationTotal& each : kernel.specialisations) {
                const api::RecordedSpecialisation& detail = recording.specialisations[each.index];
                Cell total = timeCell(each.milliseconds, recording.kernels.front().milliseconds);
                total.text.prepend(kernel.estimated ? "≈ " : "");
                Cell mean = timeCell(each.milliseconds / static_cast<double>(std::max<std::int64_t>(each.launches, 1)));
                if (kernel.estimated && each.milliseconds == 0)
                    total.text = mean.text = "not timed";
                rows.push_back(
                    {{.text = qs(each.selector),
                      .tone = detail.problem.empty() ? Tone::Plain : Tone::Warning,
                      .tip = qs(kernel.name + detail.signature) + '\n' + placeText(kernel.file, kernel.line)},
                     countCell(each.launches),
                     total,
                     mean});
                m_rows.push_back(each.index);
            }
        }
        m_kernels->setRows(std::move(rows));
        m_open->setEnabled(!m_rows.empty());
        if (!m_rows.empty())
            m_kernels->selectRow(std::clamp(selected, 0, static_cast<int>(m_rows.size()) - 1));
    }

    void showFindings(const api::Recording& recording)
    {
        m_problems = recording.program.diagnostics;
        for (const api::RecordedSpecialisation& kernel : recording.specialisations) {
            if (!kernel.problem.empty())
                m_problems.push_back({.severity = Severity::Warning,
                                      .file = kernel.file,
                                      .span = {kernel.line},
                                      .message = "'" + kernel.name + "' cannot be replayed: " + kernel.problem});
        }
        for (const api::NeedlessCopy& copy : recording.needlessCopies)
            m_problems.push_back(copy.advice);
        std::vector<Row> rows;
        for (const Diagnostic& problem : m_problems) {
            const bool isError = problem.severity == Severity::Error;
            rows.push_back({{.text = placeText(problem.file, problem.span.line),
                             .tone = isError ? Tone::Error : Tone::Warning,
                             .icon = isError ? "error" : "warning"},
                            {explain(problem)}});
        }
        m_findings->setRows(std::move(rows));
        m_findings->setVisible(!m_problems.empty());
        m_findings->setFixedHeight(std::min(static_cast<int>(m_problems.size()), 3) * m_findings->sizeHintForRow(0) +
                                   4);
    }

    void openSelected()
    {
        if (m_kernels->currentRow() >= 0)
            bench().programs().openLaunch(m_rows[m_kernels->currentRow()]);
    }

    Page* m_body = new Page("run");
    Table* m_kernels = new Table("Kernels of the program", {"Kernel", "Launches", "Total", "Each"}, 0);
    Table* m_findings = new Table("Findings in the program", {"Line", "Finding"}, 1);
    TimelineView* m_timeline = new TimelineView("Timeline of the program");
    QLabel* m_summary = named(makeParagraph({}, Tone::Muted), "About the program");
    QPushButton* m_open = makePrimary(makeButton("Open the launch", [this] { openSelected(); }));
    std::vector<int> m_rows; ///< The specialisation in each row.
    Diagnostics m_problems;
};
} // namespace

QWidget* makeProgramPanel(Workbench& bench)
{
    return new ProgramPanel(bench);
}
} // namespace ks::ui
