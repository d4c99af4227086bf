#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "ui/bridge/bench_page.h"
#include "ui/bridge/file_filters.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/data/array_plot.h"
#include "ui/data/array_table.h"
#include "ui/data/panels.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/format.h"

#include <numeric>

namespace ks::ui {
namespace {
constexpr int kHistogramBins = 64;

/// The axes that need an index before the rest fits on a screen. A short last axis is taken for an image's channels.
std::vector<int> heldAxes(const Shape& shape)
{
    const int rank = static_cast<int>(shape.size());
    std::vector<int> axes(std::max(rank - 2, 0));
    std::iota(axes.begin(), axes.end(), 0);
    if (rank > 2 && shape.back() <= 4 && shape[rank - 3] > 4)
        axes.back() = rank - 1;
    return axes;
}

QString describeSummary(const ArraySummary& summary, DType dtype)
{
    if (dtype == DType::Record || summary.count == 0)
        return plural(summary.count, "element");
    QStringList parts;
    if (summary.nans + summary.infinities < summary.count) {
        const int digits = isInteger(dtype) ? 12 : 7;
        parts << (isComplex(dtype) ? "magnitudes: min " : "min ") + formatNumber(summary.min, digits)
              << "max " + formatNumber(summary.max, digits) << "mean " + formatNumber(summary.mean, 7);
    }
    if (!isInteger(dtype) && dtype != DType::Bool)
        parts << formatCount(summary.nans) + " NaN" << formatCount(summary.infinities) + " Inf";
    return parts.join("  ·  ");
}

class ResultsPanel : public BenchPage {
public:
    explicit ResultsPanel(Workbench& bench)
        : BenchPage(bench, "table", Aspect::Run | Aspect::Analysis), m_table(new ArrayTable(bench)),
          m_plot(new ArrayPlot(bench))
    {
        m_view->setToolTip("A slice in NumPy's words, such as [10:20, ::2] or .T");
        m_view->setMaximumWidth(110);
        m_summary->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
        m_element->setFont(codeFont());
        QHBoxLayout* footer = row({{m_element, 1}, m_writer});
        footer->setContentsMargins(10, 3, 4, 3);
        setContents(
            column({toolRow({m_array,
                             m_stage,
                             m_view,
                             m_indices,
                             {m_summary, 1},
                             makeToolButton("save", "Save the array", [this] { save(); })}),
                    m_note,
                    {split(Qt::Horizontal, {{column({{m_table, 1}, makeRule(), footer}, 0, 0), 6}, {m_plot, 5}}), 1}},
                   0, 0));
        m_plot->onPicked([this](const Shape& index) { m_table->select(index); });
        m_table->onSelected([this](const QString& element) {
            m_element->setText(element);
            m_plot->setRow(m_table->selectedRow());
        });
    }

private:
    [[nodiscard]] std::shared_ptr<api::Engine> engine() const { return bench().runner().engineHolding(m_run); }

    void refresh() override
    {
        const SharedRun run = document().run();
        if (run && run == m_run && (engine() || bench().runner().isBusy())) {
            showNote();
            return;
        }
        m_run = run;
        const auto runAgain = [this] { bench().runner().run(RunKind::Run); };
        const Diagnostics problems = run && !run->report.hasResults ? document().problems() : Diagnostics();
        if (!run)
            showEmpty("Run the kernel to see its arrays here.", "Run", runAgain);
        else if (hasErrors(problems))
            showEmpty("The last run gave no results. " + explain(problems.front()), "Show the problems",
                      [this] { emit bench().panelWanted(Panel::Problems); });
        else if (!run->report.hasResults)
            showEmpty("The last run gave no results.", "Run", runAgain);
        else if (document().recorded())
            showEmpty("A session keeps no arrays. Run it again to see them.", "Run again", runAgain);
        else if (!engine())
            showEmpty("Another run has taken this one's place on the device.", "Run again", runAgain);
        else
            showArrays();
    }

    void showArrays()
    {
        const std::vector<Buffer>& buffers = m_run->analysis->translation.plan.buffers;
        const std::vector<int> outputs = m_run->analysis->outputs();
        QStringList titles;
        m_buffers.clear();
        for (int buffer = 0; buffer < std::ssize(buffers); ++buffer) {
            if (!buffers[buffer].scratch) {
                m_buffers.push_back(buffer);
                titles << describeBuffer(buffers[buffer]);
            }
        }
        if (m_buffers.empty()) {
            showEmpty("This kernel has no array arguments. Anything that it printed is in Output.");
            return;
        }
        const int chosen = m_chosenIn == &document() ? m_run->analysis->findBuffer(m_chosenName) : -1;
        const int wanted = chosen >= 0 ? chosen : outputs.empty() ? m_buffers.back() : outputs.back();
        showItems(m_array, titles,
                  static_cast<int>(std::find(m_buffers.begin(), m_buffers.end(), wanted) - m_buffers.begin()));
        showContents();
        takeView();
    }

    void takeArray()
    {
        m_chosenName = m_run->analysis->translation.plan.buffers[m_buffers[m_array->currentIndex()]].name;
        m_chosenIn = &document();
        m_view->clear();
        takeView();
    }

    void takeView()
    {
        const int number = m_buffers[m_array->currentIndex()];
        const Buffer& buffer = m_run->analysis->translation.plan.buffers[number];
        m_slice = {buffer, number, m_stage->currentIndex() == 0 ? Stage::After : Stage::Before,
                   denseLayout(buffer.shape, buffer.order)};
        try {
            m_slice.layout = data::applyView(m_slice.layout, m_view->text().trimmed().toStdString());
            markInvalid(m_view, {});
        } catch (const Error& error) {
            markInvalid(m_view, explain(error.diagnostic()));
        }
        showIndices();
        showPlane();
        showNote();
        if (const std::shared_ptr<api::Engine> holder = engine()) {
            const auto summarise = [holder, slice = m_slice] {
                const bool whole = slice.layout == denseLayout(slice.buffer.shape, slice.buffer.order);
                return holder->summarise(slice.bufferNumber, slice.stage, kHistogramBins,
                                         whole ? std::nullopt : std::optional(slice.layout));
            };
            m_summary->setText("…");
            bench().deviceQueue().post(this, "summary", summarise, [this](const ArraySummary& summary) {
                m_summary->setText(describeSummary(summary, m_slice.buffer.element.dtype));
                m_plot->setSummary(summary);
            });
        }
    }

    void showIndices()
    {
        const std::vector<int> axes = heldAxes(m_slice.layout.shape);
        while (m_spins.size() < axes.size()) {
            m_spins.push_back(makeSpin({}, 0, 0, [this] { showPlane(); }));
            m_indices->addWidget(m_spins.back());
        }
        for (std::size_t index = 0; index < m_spins.size(); ++index) {
            m_spins[index]->setVisible(index < axes.size());
            if (index >= axes.size())
                continue;
            const QSignalBlocker quiet(m_spins[index]);
            m_spins[index]->setAccessibleName(QString("Index on axis %1").arg(axes[index]));
            m_spins[index]->setPrefix(QString("axis %1: ").arg(axes[index]));
            m_spins[index]->setMaximum(
                static_cast<int>(std::clamp<std::int64_t>(m_slice.layout.shape[axes[index]] - 1, 0, INT_MAX)));
        }
    }

    void showPlane()
    {
        ArraySlice plane = m_slice;
        const std::vector<int> axes = heldAxes(m_slice.layout.shape);
        for (auto index = std::ssize(axes) - 1; index >= 0; --index)
            plane = plane.at(axes[index], m_spins[index]->value());
        const std::int64_t count = elementCount(m_slice.layout.shape);
        if (count == 0)
            plane.layout = {{0}, {1}};
        m_plot->setVisible(count > 1 && m_slice.buffer.element.dtype != DType::Record);
        m_plot->setSlice(plane, soleInputOf(plane));
        m_table->setSlice(plane);
        m_writer->setVisible(count > 0 && m_run->analysis->program()->isTranslated());
    }

    /// For the output of a ufunc of one array, the same part of that array.
    [[nodiscard]] std::optional<ArraySlice> soleInputOf(const ArraySlice& plane) const
    {
        const Analysis& analysis = *m_run->analysis;
        if (analysis.translation.kernel.kind != KernelKind::Ufunc || analysis.setup.reduce || m_buffers.size() != 2 ||
            analysis.outputs() != std::vector{plane.bufferNumber} || plane.stage != Stage::After)
            return std::nullopt;
        const int number = m_buffers[m_buffers[0] == plane.bufferNumber ? 1 : 0];
        const Buffer& input = analysis.translation.plan.buffers[number];
        const bool viewed =
            std::ranges::any_of(analysis.setup.arguments, [](const Argument& each) { return !each.view.empty(); });
        if (viewed || input.shape != plane.buffer.shape || input.order != plane.buffer.order ||
            isComplex(input.element.dtype) || input.element.dtype == DType::Record)
            return std::nullopt;
        return ArraySlice{input, number, Stage::Before, plane.layout};
    }

    void showNote()
    {
        const std::vector<int> outputs = m_run->report.hasResults ? m_run->analysis->outputs() : std::vector<int>();
        if (outputs.empty() && m_run->report.hasResults && !m_buffers.empty())
            m_note->say(Tone::Warning,
                        "No array that the kernel writes is copied back. Hint one as Out or InOut to see its results.");
        else
            m_note->say(Tone::Muted,
                        document().isRunCurrent() ? "" : "The kernel or its set-up has changed since this run.");
    }

    void showWriter()
    {
        if (const std::optional<std::int64_t> offset = m_table->selectedOffset())
            bench().runner().traceWriter({m_slice.bufferNumber, *offset},
                                         elementName(m_slice.buffer.name, m_slice.wholeIndex(*offset)));
    }

    void save()
    {
        askFile(this, FileUse::Save, "Save " + qs(m_slice.buffer.name), qs(m_slice.buffer.name) + ".npy",
                filterForSavingArrays(), [this](const QString& path) {
                    const auto write = [holder = engine(), slice = m_slice, whole = m_view->text().isEmpty(),
                                        path](const Task&) {
                        data::saveArray(path.toStdString(),
                                        whole ? holder->fetch(slice.bufferNumber, slice.stage) : slice.fetch(*holder));
                        return path;
                    };
                    if (engine())
                        bench().runner().start("Saving", write, [this](const QString& saved) {
                            emit bench().notice(
                                {.severity = Severity::Note, .message = "wrote " + saved.toStdString()});
                        });
                });
    }

    ArrayTable* m_table;
    ArrayPlot* m_plot;
    QComboBox* m_array = makeCombo("Array", {}, [this] { takeArray(); });
    QComboBox* m_stage = makeCombo("Before or after the run", {"after", "before"}, [this] { takeView(); });
    QLineEdit* m_view = makeField("Slice", "slice: [:10]", [this] { takeView(); });
    QHBoxLayout* m_indices = row({});
    std::vector<QSpinBox*> m_spins;
    QLabel* m_summary = named(makeElided(), "Summary of the array");
    QLabel* m_element = named(makeElided({}, Tone::Plain), "Selected element");
    QPushButton* m_writer = makeButton(
        "Who wrote this?", [this] { showWriter(); }, "thread");
    Banner* m_note = new Banner("About the results");

    SharedRun m_run;
    std::vector<int> m_buffers; ///< Those that m_array lists.
    ArraySlice m_slice;
    std::string m_chosenName;
    QPointer<Document> m_chosenIn;
};
} // namespace

QWidget* makeResultsPanel(Workbench& bench)
{
    return new ResultsPanel(bench);
}
} // namespace ks::ui
