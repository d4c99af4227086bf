#include "ui/arguments/arguments_panel.h"

#include "core/api/recording.h"
#include "ui/arguments/argument_card.h"
#include "ui/arguments/setup_sections.h"
#include "ui/bridge/bench_page.h"
#include "ui/bridge/wording.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/format.h"

namespace ks::ui {
namespace {
/// An error that is about the arguments rather than about the kernel's body, or null.
const Diagnostic* setupError(const Analysis& analysis)
{
    const KernelInfo* kernel = analysis.kernel();
    if (kernel == nullptr || hasErrors(analysis.outline.diagnostics))
        return nullptr;
    const int headerEnd = kernel->parameters.empty() ? kernel->span.line : kernel->parameters.back().span.line;
    for (const Diagnostic& problem : analysis.translation.diagnostics) {
        if (problem.severity == Severity::Error &&
            (problem.span.line == 0 || (problem.span.line >= kernel->span.line && problem.span.line <= headerEnd)))
            return &problem;
    }
    return nullptr;
}

/// Room for the longest name, up to ten letters.
int nameWidth(const std::vector<Argument>& arguments)
{
    qsizetype letters = 2;
    for (const Argument& argument : arguments)
        letters = std::max(letters, std::min<qsizetype>(qs(argument.name).size(), 10));
    return QFontMetrics(codeFont()).horizontalAdvance(QString(letters, 'm')) + 4;
}

class ArgumentsPanel : public BenchPage {
public:
    explicit ArgumentsPanel(Workbench& bench) : BenchPage(bench, "code", Aspect::Setup | Aspect::Analysis)
    {
        setAccessibleName("Arguments");
        setMinimumWidth(340);
        m_hints->stackButtons();
        m_error->stackButtons();
        QLayout* choice =
            form({{"Kernel", m_kernel},
                  {"Set-up",
                   row({{m_setup, 1}, makeMenuButton("more", "Set-ups", [this](QMenu& menu) { fillSetupMenu(menu); })},
                       0, 4)}});
        choice->setContentsMargins(10, 8, 10, 8);
        QLayout* body = column({m_cardList,
                                m_guessed,
                                m_error,
                                m_hints,
                                makeLaunchSection(bench),
                                makeArrayFunctionSection(bench),
                                makeCompileSection(bench),
                                makeRunSection(bench),
                                {}},
                               0, 0);
        setContents(column({choice, makeRule(), {scrolled(body), 1}}, 0, 0));
        m_cardList->setContentsMargins(0, 3, 0, 5);
        m_guessed->setContentsMargins(10, 0, 10, 5);
    }

private:
    void refresh() override
    {
        const Analysis& analysis = *document().analysis();
        if (analysis.outline.kernels.empty() && document().setup().arguments.empty()) {
            showEmpty(document().isCuda() ? "Write a __global__ function, and its parameters appear here."
                                          : "Write a function under @cuda.jit, @vectorize, @guvectorize or "
                                            "@jit.rawkernel(), and its parameters appear here.");
            return;
        }
        showContents();
        showChoices(analysis);
        showCards(analysis);
        const Diagnostic* error = setupError(analysis);
        m_error->say(Tone::Error, error == nullptr                      ? QString()
                                  : error->file == analysis.source.path ? explain(*error)
                                                                        : explainWithFile(*error));
        for (const Fix& fix : error != nullptr ? error->fixes : std::vector<Fix>())
            m_error->offer(
                capitalised(fix.title), [this, fix] { document().applyFix(fix); }, "fix");
        if (!analysis.unagreed.empty())
            askToAgree(analysis.unagreed);
        showHints(analysis.translation.hints);
    }

    void askToAgree(const std::vector<std::string>& expressions)
    {
        QString text = "This set-up has Python code, which has not been run. Allow it only if you trust it:";
        for (const std::string& expression : expressions)
            text += '\n' + qs(expression);
        m_error->say(Tone::Warning, text);
        m_error->offer("Allow it", [this, expressions] {
            for (const std::string& expression : expressions)
                api::agreeToExpression(document().source(), expression, true);
            bench().analyseAgain();
        });
    }

    void showChoices(const Analysis& analysis)
    {
        QStringList kernels;
        for (const KernelInfo& kernel : analysis.outline.kernels)
            kernels << qs(kernel.name);
        const KernelInfo* known = analysis.findKernel(document().setup().kernel);
        const QString current = qs(known != nullptr ? known->name : document().setup().kernel);
        if (!kernels.contains(current))
            kernels << current;
        showItems(m_kernel, kernels, static_cast<int>(kernels.indexOf(current)));
        QStringList setups;
        for (const Setup& setup : document().setups().setups)
            setups << qs(setup.name);
        showItems(m_setup, setups, static_cast<int>(setups.indexOf(qs(document().setup().name))));
    }

    void showCards(const Analysis& analysis)
    {
        const std::vector<Argument>& arguments = document().setup().arguments;
        if (!std::equal(
                arguments.begin(), arguments.end(), m_cards.begin(), m_cards.end(),
                [](const Argument& argument, const ArgumentCard* card) { return argument.name == card->name(); })) {
            clearLayout(m_cardList);
            m_cards.clear();
            QWidget* previous = m_setup->nextInFocusChain();
            for (const Argument& argument : arguments) {
                m_cards.push_back(new ArgumentCard(bench(), argument.name, nameWidth(arguments)));
                m_cardList->addWidget(m_cards.back());
                // New widgets would otherwise come last for the Tab key.
                for (QWidget* control : m_cards.back()->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
                    if (control->focusPolicy() != Qt::NoFocus)
                        setTabOrder(std::exchange(previous, control), control);
                }
            }
        }
        for (std::size_t index = 0; index < arguments.size(); ++index) {
            const int buffer = analysis.findBuffer(arguments[index].name);
            m_cards[index]->present(arguments[index],
                                    buffer >= 0 ? &analysis.translation.plan.buffers[buffer] : nullptr,
                                    std::ranges::count(analysis.guessed, arguments[index].name) > 0);
        }
        m_guessed->setVisible(!analysis.guessed.empty());
    }

    void showHints(const std::vector<api::HintSuggestion>& hints)
    {
        QStringList changes;
        std::int64_t saved = 0;
        for (const api::HintSuggestion& hint : hints) {
            changes << intentTitle(hint.intent) + " for " + qs(hint.argument);
            saved += hint.savedBytes;
        }
        m_hints->say(Tone::Accent, hints.empty() ? QString()
                                                 : "Better hints would save " + formatBytes(saved) +
                                                       " of copies: " + changes.join(", ") + '.');
        if (!hints.empty())
            m_hints->offer("Apply the hints", [this, hints] { document().applyHints(hints); });
    }

    void takeKernel()
    {
        const std::string name = m_kernel->currentText().toStdString();
        if (const KernelInfo* kernel = document().analysis()->findKernel(name);
            kernel != nullptr && kernel->span.file == 0)
            emit bench().spanWanted(kernel->span);
        document().chooseKernel(name);
    }

    void fillSetupMenu(QMenu& menu)
    {
        const QString name = qs(document().setup().name);
        const auto askName = [this](const QString& title, const QString& suggested,
                                    void (Document::*use)(const std::string&)) {
            askText(this, title, "Name:", suggested, [this, use](const QString& answer) {
                if (!answer.isEmpty())
                    (document().*use)(answer.toStdString());
            });
        };
        addItem(menu, "New set-up from this one…",
                [askName, name] { askName("New set-up", name + " copy", &Document::copySetup); });
        addItem(menu, "Rename…", [askName, name] { askName("Rename the set-up", name, &Document::renameSetup); });
        addItem(menu, "Delete…", [this, name] {
            confirm(this, "Delete the set-up “" + name + "”?", "Delete", [this] { document().removeSetup(); });
        });
    }

    QComboBox* m_kernel = narrowed(makeCombo("Kernel", {}, [this] { takeKernel(); }), 8);
    QComboBox* m_setup =
        narrowed(makeCombo("Set-up", {}, [this] { document().chooseSetup(m_setup->currentText().toStdString()); }), 8);
    QVBoxLayout* m_cardList = column({}, 0, 0);
    std::vector<ArgumentCard*> m_cards;
    Banner* m_error = new Banner("Problem with the arguments");
    QLabel* m_guessed =
        named(makeParagraph("Those in italics are guessed from the code.", Tone::Muted), "Guessed arguments");
    Banner* m_hints = new Banner("Better hints");
};
} // namespace

QWidget* makeArgumentsPanel(Workbench& bench)
{
    return new ArgumentsPanel(bench);
}
} // namespace ks::ui
