#include "ui/arguments/setup_sections.h"

#include "ui/arguments/chain_dialog.h"
#include "ui/bridge/devices.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/bridge/workbench.h"
#include "ui/widgets/format.h"
#include "ui/widgets/section.h"

namespace ks::ui {
namespace {
/// A section whose controls write into the current set-up.
class SetupSection : public QWidget {
protected:
    explicit SetupSection(Workbench& bench) : m_bench(bench) {}

    void layOut(const QString& title, QLayout* contents, bool open, const Callback& refresh)
    {
        m_section = new Section(title, contents, open);
        setLayout(column({m_section}));
        setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
        m_bench.watch(this, Aspect::Setup | Aspect::Analysis | Aspect::Compile | Aspect::Devices, refresh);
    }
    /// A control's callback.
    [[nodiscard]] Callback writes(const std::function<void(Setup&)>& edit) const
    {
        return [this, edit] { m_bench.document().editSetup(edit); };
    }
    [[nodiscard]] const Setup& setup() const { return m_bench.document().setup(); }
    [[nodiscard]] const Analysis& analysis() const { return *m_bench.document().analysis(); }

    Workbench& m_bench;
    Section* m_section = nullptr;
};

class LaunchSection : public SetupSection {
public:
    explicit LaunchSection(Workbench& bench) : SetupSection(bench)
    {
        m_occupancy->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
        m_shared->setSuffix(" B");
        m_shared->setSingleStep(1024);
        m_geometry = boxed(form({{"Grid", m_grid}, {"Block", m_block}, {"Dynamic shared", m_shared}}));
        layOut("Launch", column({m_geometry, m_chain, row({m_editChain, {m_occupancy, 1}})}), true,
               [this] { refresh(); });
    }

private:
    void refresh()
    {
        const KernelInfo* kernel = analysis().kernel();
        setHidden(kernel == nullptr || kernel->kind != KernelKind::Kernel);
        const Launch* launch = analysis().firstLaunch();
        showText(m_grid, qs(setup().geometry.grid));
        showText(m_block, qs(setup().geometry.block));
        showValue(m_shared, static_cast<int>(setup().geometry.sharedBytes));
        m_grid->setPlaceholderText(launch != nullptr ? "automatic: " + extentsText(launch->grid) : "automatic");
        m_block->setPlaceholderText(launch != nullptr ? "automatic: " + extentsText(launch->block) : "automatic");

        QStringList steps;
        for (const Step& step : setup().steps)
            steps << QString::number(steps.size() + 1) + ". " + qs(step.kernel) +
                         (step.repeat > 1 ? QString(", %1 times").arg(step.repeat) : "") +
                         (step.stream > 0 ? QString(", stream %1").arg(step.stream) : "");
        m_chain->setText(steps.join('\n'));
        m_chain->setVisible(!steps.isEmpty());
        m_geometry->setVisible(steps.isEmpty());

        const bool single = launch != nullptr && steps.isEmpty();
        m_section->setSummary(single ? plural(launch->grid.volume() * launch->block.volume(), "thread") : QString());
        const auto& compiled = m_bench.document().compiled();
        if (single && compiled && compiled->occupancy && compiled->occupancy->maxWarps > 0)
            m_occupancy->setText(
                formatPercent(static_cast<double>(compiled->occupancy->activeWarps) / compiled->occupancy->maxWarps) +
                " occupancy");
        else if (!single || compiled)
            m_occupancy->clear();
    }

    QLineEdit* m_grid =
        makeField("Grid", {}, writes([this](Setup& setup) { setup.geometry.grid = geometryText(m_grid->text()); }));
    QLineEdit* m_block =
        makeField("Block", {}, writes([this](Setup& setup) { setup.geometry.block = geometryText(m_block->text()); }));
    QSpinBox* m_shared = makeSpin("Dynamic shared memory", 0, 1 << 20,
                                  writes([this](Setup& setup) { setup.geometry.sharedBytes = m_shared->value(); }));
    QWidget* m_geometry = nullptr;
    QLabel* m_chain = named(makeParagraph(), "Chain");
    QLabel* m_occupancy = named(makeElided(), "Occupancy");
    QPushButton* m_editChain = makeButton("Chain of launches…", [this] { editChain(m_bench.document(), this); });
};

class ArrayFunctionSection : public SetupSection {
public:
    explicit ArrayFunctionSection(Workbench& bench) : SetupSection(bench)
    {
        m_strict->setToolTip("Adds floating-point numbers in sequential order, as a plain loop would. Slower.");
        m_folding = boxed(form({{"Axis", m_axis}, {"Initial value", m_initial}}));
        layOut("Result", column({m_signature, m_strategy, m_givenOut, m_reduce, m_folding, m_strict}), true,
               [this] { refresh(); });
    }

private:
    void refresh()
    {
        const KernelInfo* kernel = analysis().kernel();
        setHidden(kernel == nullptr || kernel->kind == KernelKind::Kernel);
        if (isHidden())
            return;
        const api::Translation& translation = analysis().translation;
        QStringList results;
        for (const int buffer : analysis().outputs())
            results << describeBuffer(translation.plan.buffers[buffer]);
        m_section->setSummary(results.join(", "));
        m_signature->setText(qs(translation.signature));
        m_strategy->setText(asSentence(translation.strategy));
        m_signature->setVisible(!translation.signature.empty());
        m_strategy->setVisible(!translation.strategy.empty());

        const bool folds =
            setup().reduce || kernel->kind == KernelKind::Reduction || kernel->kind == KernelKind::CupyReduction;
        m_reduce->setVisible(setup().reduce || (kernel->kind == KernelKind::Ufunc && kernel->parameters.size() == 2));
        const std::vector<Argument>& arguments = setup().arguments;
        const auto isOut = [](const auto& each) { return each.name == "out"; };
        m_givenOut->setVisible(kernel->kind == KernelKind::Ufunc && !folds &&
                               std::none_of(kernel->parameters.begin(), kernel->parameters.end(), isOut));
        m_givenOut->setChecked(std::any_of(arguments.begin(), arguments.end(), isOut));
        m_reduce->setChecked(setup().reduce);
        m_folding->setVisible(folds);
        showText(m_axis, setup().axis ? QString::number(*setup().axis) : QString());
        showText(m_initial, qs(setup().initial));
        m_strict->setVisible(folds || kernel->kind == KernelKind::Gufunc);
        m_strict->setChecked(setup().strictOrder);
    }

    void takeGivenOut(Setup& setup) const
    {
        std::erase_if(setup.arguments, [](const Argument& argument) { return argument.name == "out"; });
        if (!m_givenOut->isChecked())
            return;
        const int result = analysis().findBuffer("out");
        const Buffer like = result >= 0 ? analysis().translation.plan.buffers[result] : Buffer();
        setup.arguments.push_back({.name = "out", .element = like.element, .shape = like.shape, .intent = Intent::Out});
    }

    void takeAxis(Setup& setup)
    {
        bool read = false;
        const int axis = m_axis->text().toInt(&read);
        m_bench.runner().markUnreadable(
            m_axis, read || m_axis->text().isEmpty() ? "" : "Write a whole number, or nothing for the whole array.");
        setup.axis = read ? std::optional(axis) : std::nullopt;
    }

    QLabel* m_signature = named(makeParagraph(), "Signature");
    QLabel* m_strategy = named(makeParagraph({}, Tone::Muted), "Strategy");
    QCheckBox* m_givenOut = makeCheck("Pass an out array", writes([this](Setup& setup) { takeGivenOut(setup); }));
    QCheckBox* m_reduce =
        makeCheck("Reduce one array with it", writes([this](Setup& setup) { setup.reduce = m_reduce->isChecked(); }));
    QLineEdit* m_axis = makeField("Axis", "the whole array", writes([this](Setup& setup) { takeAxis(setup); }));
    QLineEdit* m_initial =
        makeField("Initial value", "none",
                  writes([this](Setup& setup) { setup.initial = m_initial->text().trimmed().toStdString(); }));
    QCheckBox* m_strict =
        makeCheck("Strict order of sums", writes([this](Setup& setup) { setup.strictOrder = m_strict->isChecked(); }));
    QWidget* m_folding = nullptr;
};

class CompileSection : public SetupSection {
public:
    explicit CompileSection(Workbench& bench) : SetupSection(bench)
    {
        m_registers->setSpecialValueText("no cap");
        m_form = form({{"Constants", m_constants},
                       {"Template", m_template},
                       {"Include folders", m_folders},
                       {"Architecture", m_arch},
                       {"Register cap", m_registers},
                       {"Schedule", m_schedule}});
        for (const auto& [title, option] : {std::pair{"Fast math", &CompileOptions::fastMath},
                                            {"Fused multiply-add", &CompileOptions::fusedMultiplyAdd},
                                            {"Flush to zero", &CompileOptions::flushToZero},
                                            {"Report asserts", &CompileOptions::debug}}) {
            QComboBox* combo = makeCombo(title, {"default", "on", "off"});
            connect(combo, &QComboBox::activated, this, writes([combo, option = option](Setup& setup) {
                        setup.options.*option =
                            combo->currentIndex() == 0 ? std::nullopt : std::optional(combo->currentIndex() == 1);
                    }));
            m_form->addRow(makeLabel(title, Tone::Muted), combo);
            m_switches.emplace_back(combo, option);
        }
        layOut("Compile options", m_form, false, [this] { refresh(); });
    }

private:
    void refresh()
    {
        const CompileOptions& options = setup().options;
        QStringList changed;
        if (!setup().defines.empty())
            changed << assignmentsText(setup().defines);
        if (!options.arch.empty())
            changed << qs(options.arch);
        if (options.maxRegisters > 0)
            changed << plural(options.maxRegisters, "register");
        for (const auto& [combo, option] : m_switches) {
            const std::optional<bool> chosen = options.*option;
            const std::optional<bool> usual =
                !chosen && analysis().program() != nullptr && !(analysis().setup.options.*option)
                    ? analysis().program()->options.*option
                    : std::nullopt;
            combo->setItemText(0, usual ? *usual ? "default (on)" : "default (off)" : "default");
            combo->setCurrentIndex(chosen ? *chosen ? 1 : 2 : 0);
            if (chosen)
                changed << combo->accessibleName().toLower() + ' ' + combo->currentText();
        }
        if (!setup().schedule.empty())
            changed.prepend("a schedule");
        m_section->setSummary(changed.isEmpty() ? "defaults" : changed.join(", "));

        QStringList architectures{"the device's"};
        for (const std::string& arch : m_bench.devices().machineOf(m_bench.devices().current()).architectures)
            architectures << qs(arch);
        if (!options.arch.empty() && !architectures.contains(qs(options.arch)))
            architectures << qs(options.arch);
        showItems(m_arch, architectures,
                  static_cast<int>(std::max<qsizetype>(0, architectures.indexOf(qs(options.arch)))));
        showValue(m_registers, options.maxRegisters);

        std::map<std::string, std::string> constants;
        for (const Definition& definition : analysis().outline.definitions) {
            if (!definition.value.empty() && constants.size() < 4)
                constants[definition.name] = definition.value;
        }
        m_constants->setPlaceholderText(constants.empty() ? "NAME=VALUE" : assignmentsText(constants));
        showText(m_constants, assignmentsText(setup().defines));
        m_form->setRowVisible(m_template, m_bench.document().isCuda());
        m_form->setRowVisible(m_folders, m_bench.document().isCuda());
        QStringList folders;
        for (const std::string& folder : setup().includeFolders)
            folders << qs(folder);
        showText(m_folders, folders.join("; "));
        showText(m_schedule, qs(setup().schedule));
        showText(m_template, qs(setup().kernel).section('<', 1).section('>', 0, -2));
    }

    void takeConstants(Setup& setup)
    {
        const auto values = parseAssignments(m_constants->text());
        m_bench.runner().markUnreadable(m_constants, values ? "" : "Write NAME=VALUE, with commas between several.");
        setup.defines = values.value_or(setup.defines);
    }

    void takeFolders(Setup& setup) const
    {
        setup.includeFolders.clear();
        for (const QString& folder : m_folders->text().split(';')) {
            if (!folder.trimmed().isEmpty())
                setup.includeFolders.push_back(folder.trimmed().toStdString());
        }
    }

    void takeTemplate(Setup& setup) const
    {
        const std::string arguments = m_template->text().trimmed().toStdString();
        setup.kernel =
            setup.kernel.substr(0, setup.kernel.find('<')) + (arguments.empty() ? "" : '<' + arguments + '>');
    }

    QLineEdit* m_constants = makeField("Constants", {}, writes([this](Setup& setup) { takeConstants(setup); }));
    QLineEdit* m_schedule =
        makeField("Schedule", "as written",
                  writes([this](Setup& setup) { setup.schedule = m_schedule->text().trimmed().toStdString(); }));
    QLineEdit* m_template =
        makeField("Template arguments", "float, 4", writes([this](Setup& setup) { takeTemplate(setup); }));
    QLineEdit* m_folders =
        makeField("Include folders", "../include; ../common", writes([this](Setup& setup) { takeFolders(setup); }));
    QComboBox* m_arch = makeCombo("Architecture", {}, writes([this](Setup& setup) {
                                      setup.options.arch =
                                          m_arch->currentIndex() > 0 ? m_arch->currentText().toStdString() : "";
                                  }));
    QSpinBox* m_registers = makeSpin(
        "Register cap", 0, 255, writes([this](Setup& setup) { setup.options.maxRegisters = m_registers->value(); }));
    std::vector<std::pair<QComboBox*, std::optional<bool> CompileOptions::*>> m_switches;
    QFormLayout* m_form = nullptr;
};

class RunSection : public SetupSection {
public:
    explicit RunSection(Workbench& bench) : SetupSection(bench)
    {
        m_limit->setSuffix(" s");
        layOut("Run options", form({{"Host memory", m_memory}, {"Time limit", m_limit}}), false, [this] {
            m_memory->setCurrentIndex(setup().pinnedMemory ? 1 : 0);
            showValue(m_limit, static_cast<int>(std::clamp(setup().timeoutSeconds, 1.0, 86400.0)));
            m_section->setSummary(m_memory->currentText() + ", " + m_limit->text() + " limit");
        });
    }

private:
    QComboBox* m_memory =
        makeCombo("Host memory", {"pageable", "pinned"},
                  writes([this](Setup& setup) { setup.pinnedMemory = m_memory->currentIndex() == 1; }));
    QSpinBox* m_limit =
        makeSpin("Time limit", 1, 86400, writes([this](Setup& setup) { setup.timeoutSeconds = m_limit->value(); }));
};
} // namespace

QWidget* makeLaunchSection(Workbench& bench)
{
    return new LaunchSection(bench);
}

QWidget* makeArrayFunctionSection(Workbench& bench)
{
    return new ArrayFunctionSection(bench);
}

QWidget* makeCompileSection(Workbench& bench)
{
    return new CompileSection(bench);
}

QWidget* makeRunSection(Workbench& bench)
{
    return new RunSection(bench);
}
} // namespace ks::ui
