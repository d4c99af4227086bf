#include "ui/bridge/bench_page.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/profile/panels.h"
#include "ui/widgets/figures.h"
#include "ui/widgets/format.h"
#include "ui/widgets/table.h"

namespace ks::ui {
namespace {
std::vector<Row> transferRows(const RunResult& run)
{
    std::int64_t largest = 0;
    for (const Transfer& transfer : run.report.transfers)
        largest = std::max({largest, transfer.toDeviceBytes, transfer.toHostBytes});
    std::vector<Row> rows;
    for (const Transfer& transfer : run.report.transfers) {
        Cell wasted;
        for (const api::HintSuggestion& hint : run.analysis->translation.hints) {
            if (hint.argument == transfer.name)
                wasted = {.text = formatBytes(hint.savedBytes) + ", which " + intentTitle(hint.intent) + " would save",
                          .tone = Tone::Warning};
        }
        rows.push_back({{qs(transfer.name)},
                        bytesCell(transfer.toDeviceBytes, largest),
                        bytesCell(transfer.toHostBytes, largest),
                        wasted});
    }
    return rows;
}

std::vector<Row> allocationRows(const MemoryStats& memory)
{
    std::vector<Row> rows;
    rows.reserve(memory.allocations.size());
    for (const Allocation& allocation : memory.allocations)
        rows.push_back({{qs(allocation.owner)},
                        bytesCell(allocation.bytes, memory.peakBytes),
                        timeCell(allocation.start),
                        timeCell(allocation.end - allocation.start)});
    return rows;
}

class MemoryPanel : public BenchPage {
public:
    explicit MemoryPanel(Workbench& bench) : BenchPage(bench, "chip", Aspect::Run | Aspect::Analysis)
    {
        m_figures->setToolTip("As in Numba's runtime: alloc and free count data blocks, and mi_alloc and mi_free the "
                              "handles that own them.");
        QHBoxLayout* top = row({{m_figures, 1}, m_apply});
        top->setContentsMargins(0, 0, kGap, 0);
        setContents(
            column({top, makeRule(), {split(Qt::Horizontal, {{m_transfers, 5}, {m_allocations, 4}}), 1}}, 0, 0));
    }

private:
    void refresh() override
    {
        const SharedRun& run = document().run();
        if (!run || !run->report.hasResults) {
            showEmpty("Run the kernel to see what it allocates and what is copied each way.", "Run",
                      [this] { bench().runner().run(RunKind::Run); });
            return;
        }
        showContents();
        const MemoryStats& memory = run->report.memory;
        const auto balance = [](std::int64_t made, std::int64_t released) {
            return made == released ? Tone::Plain : Tone::Error;
        };
        m_figures->setFigures(
            {{"Peak", formatBytes(memory.peakBytes), Tone::Accent},
             {"Live", formatBytes(memory.liveBytes), balance(memory.liveBytes, 0)},
             {"alloc", formatCount(memory.alloc)},
             {"free", formatCount(memory.free), balance(memory.alloc, memory.free)},
             {"mi_alloc", formatCount(memory.miAlloc)},
             {"mi_free", formatCount(memory.miFree), balance(memory.miAlloc, memory.miFree)},
             {run->simulated() ? "Free on this computer" : "Free on the device", formatBytes(memory.freeDeviceBytes)}});
        m_transfers->setRows(transferRows(*run));
        m_allocations->setRows(allocationRows(memory));
        m_apply->setVisible(!document().analysis()->translation.hints.empty());
    }

    Figures* m_figures = new Figures("Memory counters");
    QPushButton* m_apply = makeButton(
        "Copy less", [this] { document().applyHints(document().analysis()->translation.hints); }, "fix");
    Table* m_transfers = new Table("Copies", {"Argument", "To the device", "To the host", "Copied for nothing"}, 3);
    Table* m_allocations = new Table("Allocations", {"Allocated for", "Size", "At", "Lifetime"}, 0);
};
} // namespace

QWidget* makeMemoryPanel(Workbench& bench)
{
    return new MemoryPanel(bench);
}
} // namespace ks::ui
