#include "ui/bridge/bench_page.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/inspect/panels.h"
#include "ui/widgets/format.h"
#include "ui/widgets/table.h"

namespace ks::ui {
namespace {
constexpr std::size_t kMostShownElements = 32;

/// The variables of the function that is running at `step`, then the array elements written most recently.
std::vector<Row> variablesAt(const std::vector<TraceStep>& steps, int step)
{
    std::map<std::string_view, Row> variables;
    std::map<std::string_view, Row> elements;
    bool inScope = true;
    for (int index = step; index >= 0; --index) {
        inScope = inScope && steps[index].depth >= steps[step].depth;
        for (const auto& [name, value] : steps[index].changes) {
            const bool isElement = name.find('[') != std::string::npos;
            auto& shown = isElement ? elements : variables;
            const bool wanted =
                isElement ? elements.size() < kMostShownElements : inScope && steps[index].depth == steps[step].depth;
            const Tone tone = index == step ? Tone::Accent : Tone::Plain;
            if (wanted && !shown.contains(name))
                shown[name] = {{.text = qs(name), .tone = tone}, {.text = qs(value), .tone = tone}};
        }
    }
    std::vector<Row> rows;
    for (auto* group : {&variables, &elements}) {
        for (auto& entry : *group)
            rows.push_back(std::move(entry.second));
    }
    return rows;
}

/// A spin box for each axis of a grid or a block that is longer than 1.
class IndexChoice : public QWidget {
public:
    explicit IndexChoice(const QString& name)
    {
        for (int axis = 0; axis < 3; ++axis)
            m_spins[axis] = makeSpin(name + ' ' + QChar('x' + axis), 0, 0);
        setLayout(row({makeLabel(name, Tone::Muted), m_spins[0], m_spins[1], m_spins[2]}, 0, 4));
    }

    void setExtents(const Dim3& extents)
    {
        const std::array lengths{extents.x, extents.y, extents.z};
        for (int axis = 0; axis < 3; ++axis) {
            m_spins[axis]->setMaximum(static_cast<int>(std::clamp<std::int64_t>(lengths[axis] - 1, 0, INT_MAX)));
            m_spins[axis]->setVisible(axis == 0 || lengths[axis] > 1);
        }
    }

    void setIndex(const Dim3& index)
    {
        const std::array values{index.x, index.y, index.z};
        for (int axis = 0; axis < 3; ++axis)
            m_spins[axis]->setValue(static_cast<int>(values[axis]));
    }

    [[nodiscard]] Dim3 index() const { return {m_spins[0]->value(), m_spins[1]->value(), m_spins[2]->value()}; }

private:
    std::array<QSpinBox*, 3> m_spins{};
};

class ThreadPanel : public BenchPage {
public:
    explicit ThreadPanel(Workbench& bench) : BenchPage(bench, "thread", Aspect::Analysis | Aspect::Trace)
    {
        m_launch->setPrefix("launch ");
        m_steps->setSortingEnabled(false);
        m_body->setContents(row({split(Qt::Horizontal, {{m_steps, 8}, {m_variables, 2}})}));
        QPushButton* follow = makeButton(
            "Follow",
            [this] {
                this->bench().runner().trace({m_launch->value(), m_block->index(), m_thread->index()});
            },
            "thread");
        setContents(column({toolRow({m_launch,
                                     m_block,
                                     m_thread,
                                     follow,
                                     makeToolButton("left", "Step back", [this] { stepBy(-1); }),
                                     makeToolButton("right", "Step forwards", [this] { stepBy(1); }),
                                     {m_note, 1}}),
                            {m_body, 1}},
                           0, 0));
        m_steps->onSelected([this](int row) { showStep(row); });
    }

private:
    void hideEvent(QHideEvent* /*event*/) override { emit bench().steppedTo(0); }

    void refresh() override
    {
        const SharedAnalysis& analysis = document().translated();
        if (!analysis || analysis->firstLaunch() == nullptr || !analysis->program()->isTranslated()) {
            showEmpty("Once there is a Python kernel with no errors, pick one of its threads here and step through its "
                      "lines and variables.");
            return;
        }
        showContents();
        const std::shared_ptr<const ThreadTrace>& trace = document().trace();
        const bool fresh = std::exchange(m_trace, trace) != trace && trace;
        const std::vector<Launch>& launches = analysis->translation.plan.launches;
        {
            const QSignalBlocker quiet(m_launch);
            m_launch->setMaximum(static_cast<int>(launches.size()) - 1);
            m_launch->setValue(fresh ? trace->thread.launch : m_launch->value());
        }
        m_launch->setVisible(launches.size() > 1);
        m_block->setExtents(launches[m_launch->value()].grid);
        m_thread->setExtents(launches[m_launch->value()].block);
        if (!trace || trace->steps.empty()) {
            m_note->clear();
            m_body->showEmpty(trace ? "That thread executes nothing."
                                    : "Pick a block and a thread and press Follow. Or select an element in Results and "
                                      "ask who wrote it.");
            return;
        }
        m_body->showContents();
        if (fresh)
            showTrace(trimmedLines(analysis->source));
    }

    void showTrace(const QStringList& lines)
    {
        m_block->setIndex(m_trace->thread.block);
        m_thread->setIndex(m_trace->thread.thread);
        m_steps->setRows(static_cast<int>(m_trace->steps.size()), [trace = m_trace, lines](int row) -> Row {
            const TraceStep& step = trace->steps[row];
            const auto listed = [](const std::map<std::string, std::string>& values) {
                QStringList parts;
                for (const auto& [name, value] : values)
                    parts << qs(name) + " = " + qs(value);
                return parts.join(", ");
            };
            return {{.text = QString::number(step.line), .value = step.line, .tone = Tone::Muted},
                    {QString(4 * qsizetype{step.depth}, ' ') + lines.value(step.line - 1)},
                    {.text = listed(step.reads), .tone = Tone::Muted, .tip = listed(step.reads)},
                    {.text = listed(step.changes), .tip = listed(step.changes)}};
        });
        m_steps->selectRow(m_trace->firstStep);
        // Once the tabs have finished handing the focus on. The arrow keys then step.
        QTimer::singleShot(0, m_steps, [this] {
            m_steps->setFocus();
            m_steps->scrollTo(m_steps->currentIndex());
        });
    }

    void stepBy(int steps)
    {
        if (m_trace && !m_trace->steps.empty())
            m_steps->selectRow(
                std::clamp(m_steps->currentRow() + steps, 0, static_cast<int>(m_trace->steps.size()) - 1));
    }

    void showStep(int step)
    {
        m_variables->setRows(variablesAt(m_trace->steps, step));
        m_note->setText("Step " + formatCount(step + 1) + " of " + (m_trace->truncated ? "the first " : "") +
                        formatCount(std::ssize(m_trace->steps)) + ". " + qs(m_trace->note));
        emit bench().steppedTo(m_trace->steps[step].line);
    }

    QSpinBox* m_launch = makeSpin("Launch number", 0, 0, [this] { invalidate(); });
    IndexChoice* m_block = new IndexChoice("Block");
    IndexChoice* m_thread = new IndexChoice("Thread");
    QLabel* m_note = named(makeElided(), "Step");
    Page* m_body = new Page("thread");
    Table* m_steps = new Table("Steps", {"Line", "Code", "Reads", "Sets"}, 3);
    Table* m_variables = new Table("Variables", {"Variable", "Value"}, 1);
    std::shared_ptr<const ThreadTrace> m_trace;
};
} // namespace

QWidget* makeThreadPanel(Workbench& bench)
{
    return new ThreadPanel(bench);
}
} // namespace ks::ui
