#include "ui/arguments/chain_dialog.h"

#include "ui/bridge/document.h"
#include "ui/bridge/wording.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/format.h"

#include <QGridLayout>
#include <QRegularExpression>

namespace ks::ui {
namespace {
class ChainDialog : public QDialog {
public:
    ChainDialog(Document& document, QWidget* parent) : QDialog(parent), m_steps(document.setup().steps)
    {
        for (const KernelInfo& kernel : document.analysis()->outline.kernels) {
            if (kernel.kind == KernelKind::Kernel)
                m_kernels << qs(kernel.name);
        }
        const Step usual{.kernel = document.setup().kernel, .geometry = document.setup().geometry};
        if (m_steps.empty())
            m_steps.push_back(usual);
        const auto add = [this, usual] {
            m_steps.push_back(usual);
            rebuild();
        };
        QLabel* help = makeParagraph("The launches share the set-up's device arrays. A parameter takes the argument of "
                                     "its own name unless it is bound to "
                                     "another. Two swapped arguments trade places after each repetition. Remove every "
                                     "launch to run the one kernel again.",
                                     Tone::Muted);
        m_accept = layOutDialog(this, "Chain of launches",
                                column({help, m_rows, row({makeButton("Add a launch", add, "add"), {}}), {}}, 0, 10),
                                "Use this chain");
        setMinimumWidth(900);
        rebuild();
        connect(this, &QDialog::accepted, &document,
                [this, &document] { document.editSetup([this](Setup& setup) { setup.steps = m_steps; }); });
    }

private:
    void rebuild()
    {
        clearLayout(m_rows);
        auto* grid = new QGridLayout;
        m_rows->addLayout(grid);
        int place = 0;
        for (const char* title : {"Kernel", "Bindings", "Grid", "Block", "Dynamic shared", "Stream", "Repeat", "Swap"})
            grid->addWidget(makeLabel(title, Tone::Muted), 0, place++);
        grid->setColumnStretch(1, 3);
        for (const int stretched : {2, 3, 7})
            grid->setColumnStretch(stretched, 1);
        for (int index = 0; index < std::ssize(m_steps); ++index) {
            place = 0;
            for (QWidget* control : controlsFor(index))
                grid->addWidget(control, index + 1, place++);
        }
        m_accept->setEnabled(true);
    }

    std::vector<QWidget*> controlsFor(int index)
    {
        Step* step = &m_steps[index];
        const QString of = QString(" of launch %1").arg(index + 1);
        const auto field = [&](const QString& name, const QString& placeholder, const QString& text,
                               const std::function<QString(const QString&)>& take) {
            QLineEdit* edit = makeField(name + of, placeholder);
            edit->setText(text);
            connect(edit, &QLineEdit::textEdited, this, [this, edit, take](const QString& typed) {
                markInvalid(edit, take(typed));
                const QList<QLineEdit*> fields = findChildren<QLineEdit*>();
                m_accept->setEnabled(std::all_of(fields.begin(), fields.end(), [](const QLineEdit* each) {
                    return each->accessibleDescription().isEmpty();
                }));
            });
            return edit;
        };
        const auto extents = [&](const QString& name, std::string& target) {
            return field(name, "automatic", qs(target), [&target](const QString& typed) {
                target = geometryText(typed);
                return QString();
            });
        };
        const auto number = [&](const QString& name, int least, int most, auto& target) {
            QSpinBox* spin = makeSpin(name + of, least, most);
            spin->setValue(static_cast<int>(target));
            connect(spin, &QSpinBox::valueChanged, this, [&target](int value) { target = value; });
            return spin;
        };
        const auto takeBindings = [step](const QString& typed) {
            const auto bindings = parseAssignments(typed);
            step->bindings = bindings.value_or(step->bindings);
            return bindings ? "" : "Write parameter=argument, with commas between several.";
        };
        const auto takeSwap = [step](const QString& typed) {
            step->swap.clear();
            for (const QString& name : QString(typed).replace(',', ' ').split(' ', Qt::SkipEmptyParts))
                step->swap.push_back(name.toStdString());
            return step->swap.empty() || step->swap.size() == 2 ? "" : "Name two arguments, or none.";
        };
        QComboBox* kernel =
            makeCombo("Kernel" + of,
                      m_kernels.contains(qs(step->kernel)) ? m_kernels : m_kernels + QStringList{qs(step->kernel)});
        kernel->setCurrentText(qs(step->kernel));
        connect(kernel, &QComboBox::textActivated, this,
                [step](const QString& name) { step->kernel = name.toStdString(); });
        const auto remove = [this, index] {
            m_steps.erase(m_steps.begin() + index);
            rebuild();
        };
        return {kernel,
                field("Bindings", "parameter=argument", assignmentsText(step->bindings), takeBindings),
                extents("Grid", step->geometry.grid),
                extents("Block", step->geometry.block),
                number("Dynamic shared memory", 0, 1 << 20, step->geometry.sharedBytes),
                number("Stream", 0, 15, step->stream),
                number("Repeat", 1, 100000, step->repeat),
                field("Swap", "a, b", step->swap.size() == 2 ? qs(step->swap[0] + ", " + step->swap[1]) : QString(),
                      takeSwap),
                makeToolButton("remove", QString("Remove launch %1").arg(index + 1), remove)};
    }

    std::vector<Step> m_steps; ///< The controls point into it, and are rebuilt whenever it grows or shrinks.
    QStringList m_kernels;
    QVBoxLayout* m_rows = column({});
    QPushButton* m_accept = nullptr;
};
} // namespace

void editChain(Document& document, QWidget* parent)
{
    openDialog(new ChainDialog(document, parent));
}

std::string geometryText(const QString& typed)
{
    static const QRegularExpression times(R"((?<=\d)x(?=\d)|×)");
    static const QRegularExpression wrapping(R"(^\([^()]*\)$)");
    QString text = QString(typed).remove(' ').replace(times, ",");
    if (wrapping.match(text).hasMatch())
        text = text.mid(1, text.size() - 2);
    return (text.endsWith(',') ? text.chopped(1) : text).toStdString();
}
} // namespace ks::ui
