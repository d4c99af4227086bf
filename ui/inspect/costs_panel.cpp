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

Row costRow(const LineCost& cost, const QString& code, std::int64_t heaviest)
{
    const auto count = [](std::int64_t value, Tone tone = Tone::Plain) {
        return Cell{.text = value > 0 ? formatCount(value) : QString(), .value = value, .tone = tone};
    };
    const auto bytes = [](std::int64_t value) { return value > 0 ? bytesCell(value) : Cell{.value = 0}; };
    return {{.text = QString::number(cost.line), .value = cost.line, .tone = Tone::Muted},
            {.text = code.size() > 26 ? code.left(25) + "…" : code, .tip = code},
            {.text = formatPercent(static_cast<double>(weightOf(cost)) / static_cast<double>(heaviest)),
             .value = weightOf(cost),
             .bar = static_cast<double>(weightOf(cost)) / static_cast<double>(heaviest)},
            count(cost.sectors),
            ratioCell(cost.sectors, cost.idealSectors, "×", [](double ratio) { return ratio > 1.5; }),
            count(cost.bankConflicts, Tone::Warning),
            count(cost.executions),
            ratioCell(cost.activeLanes, cost.executions, "", [](double lanes) { return lanes < 16; }),
            count(cost.atomicCollisions, Tone::Warning),
            count(cost.flops16),
            count(cost.flops32),
            count(cost.flops64),
            bytes(cost.bytesRead),
            bytes(cost.bytesWritten)};
}

class CostsPanel : public BenchPage {
public:
    explicit CostsPanel(Workbench& bench) : BenchPage(bench, "check", Aspect::Run | Aspect::Analysis)
    {
        m_origin->setContentsMargins(10, 4, 10, 4);
        setContents(row({split(Qt::Horizontal, {{column({{m_table, 1}, makeRule(), m_origin}, 0, 0), 5},
                                                {column({{m_warp, 1}, m_advice}, 10), 3}})}));
        m_table->onSelected([this](int row) {
            m_warp->setAccess(costs()[row].worstAccess);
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
    [[nodiscard]] const std::vector<LineCost>& costs() const { return m_run->report.check.costs; }

    void refresh() override
    {
        const SharedRun& run = document().run();
        if (!run || run->report.check.costs.empty()) {
            const Program* program = document().analysis()->program();
            if (program != nullptr && !program->isTranslated())
                showEmpty("Costs come from the simulator, which runs Python kernels but not CUDA C++.");
            else
                showEmpty("Check counts each line's memory sectors, bank conflicts, idle lanes and arithmetic. It "
                          "needs no GPU.",
                          "Check", [this] { bench().runner().run(RunKind::Check); });
            return;
        }
        showContents();
        const CheckReport& check = run->report.check;
        m_origin->setText("Source-level estimates" +
                          (check.blocksRun < check.blocksTotal
                               ? ", scaled up from " + formatCount(check.blocksRun) + " of "
                               : ", over ") +
                          plural(check.blocksTotal, "block") +
                          (document().isRunCurrent() ? "." : ". The kernel or its set-up has changed since."));
        if (std::exchange(m_run, run) != run)
            showRows();
    }

    void showRows()
    {
        const QStringList lines = trimmedLines(m_run->analysis->source);
        std::int64_t total = 0;
        for (const LineCost& cost : costs())
            total += weightOf(cost);
        std::vector<Row> rows;
        for (const LineCost& cost : costs())
            rows.push_back(costRow(cost, lines.value(cost.line - 1), std::max<std::int64_t>(total, 1)));
        std::vector<bool> used(rows.front().size());
        for (const Row& cells : rows) {
            for (std::size_t index = 0; index < cells.size(); ++index)
                used[index] = used[index] || !cells[index].text.isEmpty();
        }
        m_table->setRows(std::move(rows));
        for (int index = 0; index < std::ssize(used); ++index)
            m_table->setColumnHidden(index, !used[index]);
        const auto interest = [](const LineCost& cost) {
            return std::tuple(!cost.advice.empty(), cost.worstAccess.has_value(), weightOf(cost));
        };
        const auto worst = std::max_element(costs().begin(), costs().end(), [&](const LineCost& a, const LineCost& b) {
            return interest(a) < interest(b);
        });
        m_table->selectRow(static_cast<int>(worst - costs().begin()));
        if (document().isRunCurrent())
            emit bench().lineLinked(worst->line, this);
    }

    Table* m_table =
        new Table("Costs by line", {"Line", "Code", "Share", "Sectors", "Of ideal", "Conflicts", "Executions", "Lanes",
                                    "Collisions", "float16", "float32", "float64", "Read", "Written"});
    QLabel* m_origin = named(makeElided(), "Origin of the costs");
    WarpView* m_warp = new WarpView;
    QLabel* m_advice = named(makeParagraph({}, Tone::Accent), "Advice on cost");
    SharedRun m_run;
};
} // namespace

QWidget* makeCostsPanel(Workbench& bench)
{
    return new CostsPanel(bench);
}
} // namespace ks::ui
