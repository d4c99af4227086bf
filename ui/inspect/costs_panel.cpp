#include "ui/bridge/bench_page.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/inspect/panels.h"
#include "ui/inspect/warp_view.h"
#include "ui/widgets/format.h"
#include "ui/widgets/table.h"

namespace ks::ui {
namespace {
Cell ratioCell(std::int64_t part, std::int64_t whole, const QString& suffix, const std::function<bool(double)>& isPoor)
{
    if (whole == 0)
        return {.value = 0};
    const double ratio = static_cast<double>(part) / static_cast<double>(whole);
    return {.text = QString::number(ratio, 'f', 1) + suffix,
            .value = ratio,
            .tone = isPoor(ratio) ? Tone::Warning : Tone::Plain};
}

Row costRow(const LineCost& cost, const QString& code, const LineTime& time)
{
    const auto count = [](std::int64_t value, Tone tone = Tone::Plain) {
        return Cell{.text = value > 0 ? formatCount(value) : QString(), .value = value, .tone = tone};
    };
    return {{.text = QString::number(cost.line), .value = cost.line, .tone = Tone::Muted},
            {.text = code, .tip = code},
            {.text = formatPercent(time.share), .value = time.share, .bar = time.share},
            {.text = time.stall.empty() ? QString() : qs(stallTitle(time.stall)), .tone = Tone::Muted},
            count(cost.sectors),
            ratioCell(cost.sectors, cost.idealSectors, "×", [](double ratio) { return ratio > 1.5; }),
            count(cost.bankConflicts, Tone::Warning),
            ratioCell(cost.activeLanes, cost.executions, "", [](double lanes) { return lanes < 16; }),
            count(cost.atomicCollisions, Tone::Warning)};
}

/// The counts that have no column.
QString moreCounts(const LineCost& cost)
{
    QStringList parts;
    const auto add = [&parts](std::int64_t count, const QString& text) {
        if (count > 0)
            parts << text;
    };
    add(cost.executions, plural(cost.executions, "warp execution"));
    add(cost.bytesRead, formatBytes(cost.bytesRead) + " read");
    add(cost.bytesWritten, formatBytes(cost.bytesWritten) + " written");
    add(cost.flops16, formatCount(cost.flops16) + " operations in float16");
    add(cost.flops32, formatCount(cost.flops32) + " operations in float32");
    add(cost.flops64, formatCount(cost.flops64) + " operations in float64");
    return parts.join(", ");
}

class CostsPanel : public BenchPage {
public:
    explicit CostsPanel(Workbench& bench) : BenchPage(bench, "check", Aspect::Run | Aspect::Analysis)
    {
        m_origin->setContentsMargins(10, 4, 10, 4);
        setContents(
            row({split(Qt::Horizontal, {{column({{m_table, 1}, makeRule(), m_origin}, 0, 0), 5}, {m_detail, 3}})}));
        m_table->onSelected([this](int row) {
            m_warp->setAccess(costs()[row].worstAccess);
            m_counts->setText(moreCounts(costs()[row]));
            m_advice->setText(asSentence(costs()[row].advice));
        });
        m_table->onChosen([this](int row) { emit this->bench().spanWanted({.line = costs()[row].line}); });
        connect(&bench, &Workbench::lineLinked, this, [this](int line) {
            for (int row = 0; m_run && row < std::ssize(costs()); ++row) {
                if (costs()[row].line == line)
                    m_table->selectRow(row);
            }
        });
    }

private:
    [[nodiscard]] const std::vector<LineCost>& costs() const { return m_costs; }

    void refresh() override
    {
        const SharedRun& run = document().run();
        if (!run || lineTimes(*run).empty()) {
            const Program* program = document().analysis()->program();
            if (program != nullptr && !program->isTranslated())
                showEmpty("Profile CUDA C++ on a GPU whose counters can be read, to see the time of each line.",
                          "Profile", [this] { bench().runner().run(RunKind::Profile); });
            else
                showEmpty("Check counts each line's memory sectors, bank conflicts, idle lanes and arithmetic. It "
                          "needs no GPU.",
                          "Check", [this] { bench().runner().run(RunKind::Check); });
            return;
        }
        showContents();
        const CheckReport& check = run->report.check;
        QStringList origin;
        if (run->diagnosis && run->diagnosis->usage.fromCounters)
            origin << "Times are sampled on the GPU.";
        if (!check.costs.empty())
            origin << "Source-level estimates" +
                          (check.blocksRun < check.blocksTotal
                               ? ", scaled up from " + formatCount(check.blocksRun) + " of "
                               : ", over ") +
                          plural(check.blocksTotal, "block") + '.';
        if (!document().isRunCurrent())
            origin << "The kernel or its set-up has changed since.";
        m_origin->setText(origin.join(' '));
        m_detail->setHidden(check.costs.empty());
        if (std::exchange(m_run, run) != run)
            showRows();
    }

    void showRows()
    {
        const QStringList lines = trimmedLines(m_run->analysis->source);
        std::map<int, std::pair<LineCost, LineTime>> merged;
        for (const LineTime& time : lineTimes(*m_run))
            merged[time.line] = {{.line = time.line}, time};
        for (const LineCost& cost : m_run->report.check.costs)
            merged[cost.line].first = cost;
        m_costs.clear();
        std::vector<Row> rows;
        for (const auto& [line, entry] : merged) {
            m_costs.push_back(entry.first);
            rows.push_back(costRow(entry.first, lines.value(line - 1), entry.second));
        }
        std::vector<bool> used(rows.front().size());
        for (const Row& cells : rows) {
            for (std::size_t index = 0; index < cells.size(); ++index)
                used[index] = used[index] || !cells[index].text.isEmpty();
        }
        for (int index = 0; index < std::ssize(used); ++index)
            m_table->setColumnHidden(index, !used[index]);
        m_table->setRows(std::move(rows));
        const auto interest = [&merged](const LineCost& cost) {
            return std::tuple(!cost.advice.empty(), cost.worstAccess.has_value(), merged.at(cost.line).second.share);
        };
        const auto worst = std::max_element(costs().begin(), costs().end(), [&](const LineCost& a, const LineCost& b) {
            return interest(a) < interest(b);
        });
        m_table->selectRow(static_cast<int>(worst - costs().begin()));
        if (document().isRunCurrent())
            emit bench().lineLinked(worst->line, this);
    }

    Table* m_table =
        new Table("Costs by line",
                  {"Line", "Code", "Time", "Mostly", "Sectors", "Of ideal", "Conflicts", "Lanes", "Collisions"}, 1);
    QLabel* m_origin = named(makeElided(), "Origin of the costs");
    WarpView* m_warp = new WarpView;
    QLabel* m_advice = named(makeParagraph({}, Tone::Accent), "Advice on cost");
    QLabel* m_counts = named(makeParagraph({}, Tone::Muted), "Counts of the line");
    QWidget* m_detail = scrolled(column({{m_warp, 1}, m_advice, m_counts}, 10));
    SharedRun m_run;
    std::vector<LineCost> m_costs; ///< One for each row.
};
} // namespace

QWidget* makeCostsPanel(Workbench& bench)
{
    return new CostsPanel(bench);
}
} // namespace ks::ui
