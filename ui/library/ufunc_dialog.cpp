#include "ui/bridge/workbench.h"
#include "ui/library/panels.h"
#include "ui/library/ufunc_source.h"
#include "ui/widgets/code_view.h"
#include "ui/widgets/controls.h"

#include <QPlainTextEdit>
#include <QRegularExpression>

namespace ks::ui {
namespace {
class UfuncDialog : public QDialog {
public:
    UfuncDialog(Workbench& bench, QWidget* parent) : QDialog(parent)
    {
        m_body->setFont(codeFont());
        m_body->setPlaceholderText("np.exp(-(x - mean) ** 2 / width)");
        m_body->setTabChangesFocus(true);
        m_body->setFixedHeight(5 * m_body->fontMetrics().lineSpacing());
        m_preview->setFrameShape(QFrame::StyledPanel);
        QHBoxLayout* types = row({}, 0, 12);
        for (const char* dtype :
             {"bfloat16", "float16", "float32", "float64", "int32", "int64", "complex64", "complex128"}) {
            m_types.push_back(makeCheck(dtype, [this] { preview(); }));
            m_types.back()->setChecked(m_types.back()->text() == "float32");
            types->addWidget(m_types.back());
        }
        types->addStretch();
        QLabel* help = makeParagraph("Write the formula for one element, with NumPy's or math's functions. It may be "
                                     "several statements that end in a return.",
                                     Tone::Muted);
        m_create =
            layOutDialog(this, "New ufunc",
                         column({help,
                                 form({{"Formula", m_body}, {"Inputs", m_inputs}, {"Name", m_name}, {"Types", types}}),
                                 {m_preview, 1}},
                                0, 10),
                         "Create");
        connect(m_body, &QPlainTextEdit::textChanged, this, [this] { preview(); });
        connect(this, &QDialog::accepted, &bench, [this, &bench] {
            bench.add({recipe().name.toStdString() + ".py", {}}).replaceText(ufuncSource(recipe()).toStdString());
        });
        preview();
        m_body->setFocus();
        resize(820, 520);
    }

private:
    [[nodiscard]] UfuncRecipe recipe() const
    {
        const auto textOf = [](const QLineEdit* field) {
            return field->text().trimmed().isEmpty() ? field->placeholderText() : field->text().trimmed();
        };
        UfuncRecipe made{textOf(m_name), textOf(m_inputs).replace(',', ' ').split(' ', Qt::SkipEmptyParts), body()};
        // Numba takes the first signature that the arguments fit, so narrow types come first.
        for (const char* family : {"int", "bfloat", "float", "complex"}) {
            for (const QCheckBox* type : m_types) {
                if (type->isChecked() && type->text().startsWith(family))
                    made.dtypes << type->text();
            }
        }
        return made;
    }

    [[nodiscard]] QString body() const
    {
        return m_body->toPlainText().trimmed().isEmpty() ? m_body->placeholderText() : m_body->toPlainText();
    }

    void preview()
    {
        static const QRegularExpression identifier(R"(^[^\W\d]\w*$)", QRegularExpression::UseUnicodePropertiesOption);
        m_inputs->setPlaceholderText(inputsOf(body()).join(", "));
        const UfuncRecipe made = recipe();
        const bool goodName = identifier.match(made.name).hasMatch();
        const bool goodInputs = !made.inputs.isEmpty() && made.inputs.filter(identifier).size() == made.inputs.size();
        markInvalid(m_name, goodName ? "" : "Use letters, digits and underscores, as for any Python name.");
        markInvalid(m_inputs, goodInputs ? "" : "Name at least one input, with commas between several.");
        m_create->setEnabled(goodName && goodInputs);
        m_preview->showCode(ufuncSource(made).toStdString());
    }

    QPlainTextEdit* m_body = named(new QPlainTextEdit, "Formula");
    QLineEdit* m_inputs = makeField("Inputs", {}, [this] { preview(); });
    QLineEdit* m_name = makeField("Name", "formula", [this] { preview(); });
    std::vector<QCheckBox*> m_types;
    CodeView* m_preview = new CodeView("Preview of the ufunc", Language::Python);
    QPushButton* m_create = nullptr;
};
} // namespace

void showNewUfunc(Workbench& bench, QWidget* parent)
{
    openDialog(new UfuncDialog(bench, parent));
}
} // namespace ks::ui
