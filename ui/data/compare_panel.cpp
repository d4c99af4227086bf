#include "core/api/recording.h"
#include "core/data/array_file.h"
#include "ui/bridge/bench_page.h"
#include "ui/bridge/file_filters.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/data/array_slice.h"
#include "ui/data/panels.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/figures.h"
#include "ui/widgets/format.h"
#include "ui/widgets/heat_map.h"
#include "ui/widgets/table.h"

#include <QFileInfo>
#include <QMenu>

namespace ks::ui {
namespace {
/// Whether fused multiply-add or fast math was on.
bool roundingMayDiffer(const RunResult& run)
{
    const CompileOptions& options = run.analysis->program()->options;
    return options.fusedMultiplyAdd.value_or(true) || options.fastMath.value_or(false);
}

class ComparePanel : public BenchPage {
public:
    explicit ComparePanel(Workbench& bench) : BenchPage(bench, "compare", Aspect::Run | Aspect::Setup)
    {
        m_choose->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        m_choose->setAutoRaise(false);
        for (QLineEdit* field : {m_rtol, m_atol})
            field->setMaximumWidth(70);
        QHBoxLayout* headline = row({m_output, {m_figures, 1}, m_writer});
        headline->setContentsMargins(0, 0, kGap, 0);
        m_body->setContents(
            column({m_verdict,
                    {split(Qt::Horizontal,
                           {{column({headline, {m_mismatches, 1}}, 0, 0), 6},
                            {column({makeLabel("Where the absolute error is", Tone::Muted), {m_map, 1}}, kGap, 0), 3}}),
                     1}},
                   0, 0));
        setContents(column({toolRow({makeLabel("Compare with", Tone::Muted),
                                     m_choose,
                                     {},
                                     makeLabel("rtol", Tone::Muted),
                                     m_rtol,
                                     makeLabel("atol", Tone::Muted),
                                     m_atol,
                                     makeButton(
                                         "Run and compare", [this] { run(); }, "compare")}),
                            {m_body, 1}},
                           0, 0));
        showContents();
    }

private:
    void run() { bench().runner().run(RunKind::Run); }

    void refresh() override
    {
        const Setup& setup = document().setup();
        QStringList files;
        for (const Expectation& expectation : setup.expectations)
            files << qs(expectation.expression) + QFileInfo(qs(expectation.path)).fileName();
        const QString reference =
            document().reference().label.empty() ? files.join(", ") : qs(document().reference().label);
        m_choose->setText(reference.isEmpty() ? "nothing yet" : QString(reference).replace('&', "&&"));
        showText(m_rtol, setup.rtol ? formatNumber(*setup.rtol) : QString());
        showText(m_atol, setup.atol ? formatNumber(*setup.atol) : QString());

        const SharedRun& last = document().run();
        if (!last || last->checks.empty()) {
            m_run.reset();
            if (const auto& recorded = document().recorded(); recorded && !recorded->correctnessDetail.empty())
                m_body->showEmpty("When it was recorded, " + qs(recorded->correctnessDetail) + '.', "Run again",
                                  [this] { run(); });
            else if (reference.isEmpty())
                m_body->showEmpty("Is it right? Compare the outputs with a NumPy expression, a file, another kernel of "
                                  "this file, or a run that you pin.",
                                  "Choose a reference", [this] { m_choose->showMenu(); });
            else
                m_body->showEmpty("Each run is now compared with " + reference + '.', "Run", [this] { run(); });
            return;
        }
        m_body->showContents();
        if (std::exchange(m_run, last) == last)
            return;
        QStringList names;
        for (const OutputCheck& check : last->checks)
            names << qs(check.name);
        const auto wrong = std::find_if(last->checks.begin(), last->checks.end(),
                                        [](const OutputCheck& check) { return !check.comparison.matches(); });
        showItems(m_output, names, wrong == last->checks.end() ? 0 : static_cast<int>(wrong - last->checks.begin()));
        m_output->setVisible(names.size() > 1);
        showCheck();
    }

    void showCheck()
    {
        const OutputCheck& check = m_run->checks[m_output->currentIndex()];
        const data::Comparison& comparison = check.comparison;
        showVerdict(check);
        m_figures->setFigures(
            {{"Mismatches", formatCount(comparison.mismatches), comparison.matches() ? Tone::Good : Tone::Error},
             {"Absolute error", formatNumber(comparison.maxAbsoluteError, 3)},
             {"Relative error", formatNumber(comparison.maxRelativeError, 3)},
             {"Error in ulp", formatNumber(comparison.maxUlpError, 4)}});
        m_rtol->setPlaceholderText(formatNumber(comparison.tolerance.rtol));
        m_atol->setPlaceholderText(formatNumber(comparison.tolerance.atol));
        std::vector<Row> rows;
        for (const data::Mismatch& mismatch : comparison.firstMismatches)
            rows.push_back({{elementName(check.name, mismatch.index)}, {qs(mismatch.got)}, {qs(mismatch.expected)}});
        m_writer->setVisible(!rows.empty() && m_run->analysis->program()->isTranslated());
        m_mismatches->setRows(std::move(rows));
        m_mismatches->selectRow(0);
        m_map->setGrid(check.errorMap.empty() ? HeatGrid()
                                              : HeatGrid::paint(check.mapRows, check.mapColumns, check.errorMap));
    }

    void showVerdict(const OutputCheck& check)
    {
        const data::Comparison& comparison = check.comparison;
        const QString name = qs(check.name);
        if (m_run->mismatchesWhenFused && m_run->matches()) {
            m_verdict->say(Tone::Good, "Rounding explains it: without fused multiply-add and fast math, all " +
                                           formatCount(*m_run->mismatchesWhenFused) + " mismatches go away.");
            m_verdict->offer("Keep them off", [this] {
                document().editSetup(
                    [](Setup& setup) { setup.options.fusedMultiplyAdd = setup.options.fastMath = false; });
            });
        } else if (comparison.matches()) {
            m_verdict->say(Tone::Good, name + " matches " + qs(check.against) + " in all of its " +
                                           plural(comparison.count, "element") + '.');
        } else if (!comparison.incomparable.empty()) {
            m_verdict->say(Tone::Error, name + " cannot be compared with " + qs(check.against) + ": " +
                                            qs(comparison.incomparable) + '.');
        } else if (m_run->mismatchesWhenFused) {
            m_verdict->say(Tone::Error, "Fused multiply-add and fast math do not explain it: without them, " +
                                            formatCount(m_run->mismatches()) + " of " +
                                            formatCount(*m_run->mismatchesWhenFused) + " mismatches remain.");
            m_verdict->offer(
                "Check the kernel", [this] { bench().runner().run(RunKind::Check); }, "check");
        } else {
            m_verdict->say(Tone::Error, name + " differs from " + qs(check.against) + " in " +
                                            formatCount(comparison.mismatches) + " of " +
                                            plural(comparison.count, "element") + '.');
            if (roundingMayDiffer(*m_run))
                m_verdict->offer("Rerun without fused multiply-add and fast math",
                                 [this] { bench().runner().rerunUnfused(); });
        }
    }

    void showWriter()
    {
        const OutputCheck& check = m_run->checks[m_output->currentIndex()];
        const Shape& index = check.comparison.firstMismatches[std::max(m_mismatches->currentRow(), 0)].index;
        const int number = m_run->analysis->findBuffer(check.name);
        const Buffer& buffer = m_run->analysis->translation.plan.buffers[number];
        if (index.size() == buffer.shape.size())
            bench().runner().traceWriter(
                {number, ArraySlice{.layout = denseLayout(buffer.shape, buffer.order)}.offsetOf(index)},
                elementName(check.name, index));
    }

    void fillReferences(QMenu& menu)
    {
        const Analysis& analysis = *document().analysis();
        for (const int buffer : analysis.outputs()) {
            const std::string name = analysis.translation.plan.buffers[buffer].name;
            addItem(menu, "A NumPy expression for " + qs(name) + "…", [this, name] { askForExpression(name); });
            addItem(menu, "A file for " + qs(name) + "…", [this, name] {
                askFile(this, FileUse::Open, "Expected values of " + qs(name), {}, filterForOpeningArrays(),
                        [this, name](const QString& path) { expectFile(name, path); });
            });
        }
        for (const KernelInfo& kernel : analysis.outline.kernels) {
            if (&kernel == analysis.kernel())
                continue;
            addItem(menu, "The kernel " + qs(kernel.name), [this, name = kernel.name] {
                document().setReference({.kernel = name, .label = "the kernel " + name});
                run();
            });
        }
        addItem(
            menu, "The last run's outputs, pinned", [this] { bench().runner().pinOutputs(); },
            bench().runner().engineHolding(document().run()) != nullptr);
        menu.addSeparator();
        addItem(menu, "Nothing", [this] {
            document().editSetup([](Setup& setup) { setup.expectations.clear(); });
            document().setReference({});
        });
    }

    void askForExpression(const std::string& name)
    {
        const std::vector<Expectation>& known = document().setup().expectations;
        const auto before = std::ranges::find(known, name, &Expectation::name);
        askText(this, "NumPy expression",
                qs(name) + " should equal… It sees np, the arguments before the run and the file's constants:",
                before == known.end() ? QString() : qs(before->expression), [this, name](const QString& text) {
                    const std::string expression = text.trimmed().toStdString();
                    if (expression.empty())
                        return;
                    api::agreeToExpression(document().source(), expression, true);
                    expect({.name = name, .expression = expression});
                });
    }

    void expectFile(const std::string& name, const QString& path)
    {
        const auto members = [path] { return data::listArchive(path.toStdString()); };
        bench().disk().post(&document(), {}, members,
                            [this, name, file = document().dataPath(path)](const std::vector<std::string>& keys) {
                                QStringList choices;
                                for (const std::string& key : keys)
                                    choices << qs(key);
                                if (choices.size() <= 1 || choices.contains(qs(name)))
                                    expect({name, choices.size() <= 1 ? file : file + ':' + name});
                                else
                                    askChoice(this, "Array in the archive",
                                              "Which array should " + qs(name) + " equal?", choices,
                                              [this, name, file](const QString& key) {
                                                  expect({name, file + ':' + key.toStdString()});
                                              });
                            });
    }

    void expect(const Expectation& expectation)
    {
        document().setReference({});
        document().editSetup([&expectation](Setup& setup) {
            std::erase_if(setup.expectations, [&](const Expectation& other) { return other.name == expectation.name; });
            setup.expectations.push_back(expectation);
        });
        run();
    }

    void takeTolerance(QLineEdit* field, std::optional<double> Setup::*tolerance)
    {
        bool read = false;
        const double value = field->text().toDouble(&read);
        read = read && value >= 0 && std::isfinite(value);
        bench().runner().markUnreadable(
            field,
            read || field->text().isEmpty() ? "" : "Write a number such as 1e-5, or nothing for the dtype's default.");
        document().editSetup([&](Setup& setup) { setup.*tolerance = read ? std::optional(value) : std::nullopt; });
    }

    QToolButton* m_choose = makeMenuButton("down", "Reference", [this](QMenu& menu) { fillReferences(menu); });
    QLineEdit* m_rtol = makeField("Relative tolerance", "default", [this] { takeTolerance(m_rtol, &Setup::rtol); });
    QLineEdit* m_atol = makeField("Absolute tolerance", "default", [this] { takeTolerance(m_atol, &Setup::atol); });
    Page* m_body = new Page("compare");
    Banner* m_verdict = new Banner("Verdict");
    QComboBox* m_output = makeCombo("Compared output", {}, [this] { showCheck(); });
    Figures* m_figures = new Figures("Largest errors");
    QPushButton* m_writer = makeButton(
        "Who wrote this?", [this] { showWriter(); }, "thread");
    Table* m_mismatches = new Table("First mismatches", {"Element", "Got", "Expected"}, 2);
    HeatMap* m_map = new HeatMap("Difference map");
    SharedRun m_run;
};
} // namespace

QWidget* makeComparePanel(Workbench& bench)
{
    return new ComparePanel(bench);
}
} // namespace ks::ui
