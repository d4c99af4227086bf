#include "ui/bridge/devices.h"
#include "ui/inspect/compile_state.h"
#include "ui/inspect/panels.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/code_view.h"
#include "ui/widgets/format.h"

#include <QApplication>
#include <QClipboard>
#include <QSettings>

namespace ks::ui {
namespace {
QString titleOf(CodeForm form)
{
    return form == CodeForm::Cuda ? "CUDA" : form == CodeForm::Ptx ? "PTX" : "SASS";
}

/// nvdisasm leaves more room after each address than a narrow pane can spare.
std::string withNarrowGaps(const std::string& sass)
{
    constexpr std::string_view wide = "*/             ";
    std::string narrow;
    std::size_t copied = 0;
    for (std::size_t gap = sass.find(wide); gap != std::string::npos; gap = sass.find(wide, copied)) {
        narrow.append(sass, copied, gap - copied).append("*/ ");
        copied = gap + wide.size();
    }
    return narrow.append(sass, copied);
}

class CodePane : public BenchPage {
public:
    CodePane(Workbench& bench, CodeForm form)
        : BenchPage(bench, "code", Aspect::Analysis | Aspect::Compile | Aspect::Run), m_form(form),
          m_view(new CodeView(titleOf(form) + " code", form == CodeForm::Cuda ? Language::Cuda : Language::Assembly))
    {
        m_view->zoomTo(QSettings().value("zoom").toInt());
        m_specialisation->setToolTip(
            "The argument types that this kernel has been given. Choosing one gives it those again.");
        QToolButton* copy =
            makeToolButton("copy", "Copy the code", [this] { QApplication::clipboard()->setText(m_view->text()); });
        setContents(column({toolRow({{m_specialisation, 3}, {m_against, 2}, copy}), {m_view, 1}, m_note}, 0, 0));
        connect(m_view, &QsciScintilla::cursorPositionChanged, this, [this] {
            if (const int origin = m_view->originOf(m_view->cursorLine()); origin > 0 && m_view->hasFocus())
                emit this->bench().lineLinked(origin, this);
        });
        connect(&bench, &Workbench::lineLinked, this, [this](int line, QObject* from) {
            m_linkedLine = line;
            m_view->lightOrigin(line, from != this);
        });
    }

private:
    void showEvent(QShowEvent* event) override
    {
        if (m_form == CodeForm::Sass) {
            bench().wantSass(true);
            invalidate();
        }
        BenchPage::showEvent(event);
        m_view->lightOrigin(m_linkedLine, true);
    }

    void hideEvent(QHideEvent* /*event*/) override
    {
        if (m_form == CodeForm::Sass)
            bench().wantSass(false);
    }

    [[nodiscard]] const Listing& listingOf(const CompileReport& report) const
    {
        return m_form == CodeForm::Ptx ? report.ptx : report.sass;
    }

    [[nodiscard]] std::string textOf(const CompileReport& report) const
    {
        return m_form == CodeForm::Ptx ? report.ptx.text : withNarrowGaps(report.sass.text);
    }

    void refresh() override
    {
        if (explainMissingCode(*this, bench(), m_form != CodeForm::Cuda, m_form == CodeForm::Sass))
            return;
        const Program& program = *document().translated()->program();
        const CompileReport* report = document().compiled().get();
        const bool newDocument = std::exchange(m_shownDocument, &document()) != &document();
        if (m_form != CodeForm::Cuda && (report == nullptr || listingOf(*report).text.empty())) {
            // While the next compile is under way the last one stays, which keeps the pane from flickering.
            if (newDocument || report != nullptr)
                showEmpty(report == nullptr ? "Compiling…" : "Disassembling…");
            return;
        }
        showContents();
        showChoices();
        m_note->say(Tone::Warning, document().analysis() != document().translated()
                                       ? "This is the last code that had no errors."
                                       : "");
        m_text = m_form == CodeForm::Cuda ? program.cuda : textOf(*report);
        if (m_against->currentIndex() > 0) {
            m_view->setShares({});
            startDiff();
            return;
        }
        bench().frontEnd().cancel(this, "diff");
        std::vector<int> origins = m_form == CodeForm::Cuda ? program.sourceLines : listingOf(*report).cudaLines;
        if (m_form != CodeForm::Cuda) {
            for (int& line : origins)
                line = line >= 1 && line <= std::ssize(program.sourceLines) ? program.sourceLines[line - 1] : 0;
        }
        const std::string& kernel = document().translated()->setup.kernel;
        const bool fresh = std::exchange(m_shownKernel, kernel) != kernel || newDocument || m_view->length() == 0;
        m_view->showCode(m_text);
        if (fresh) {
            // The kernel matters more than the helpers and directives above it.
            const int start = document().translated()->translation.kernel.span.line;
            const auto first =
                std::find_if(origins.begin(), origins.end(), [start](int line) { return line >= start && line > 0; });
            const auto above = static_cast<int>(first - origins.begin());
            const unsigned long top = first != origins.end() && above > 12 ? above - 1 : 0;
            m_view->setFirstVisibleLine(
                static_cast<int>(m_view->SendScintilla(QsciScintilla::SCI_VISIBLEFROMDOCLINE, top)));
        }
        m_view->setOrigins(std::move(origins));
        m_view->setShares(m_form == CodeForm::Sass ? sampledRows(*report) : std::map<int, double>());
    }

    /// The samples name rows of the listing that ran, so they fit only the same code from the same compiler.
    [[nodiscard]] std::map<int, double> sampledRows(const CompileReport& shown) const
    {
        const SharedRun& run = document().run();
        if (!document().isRunCurrent() || !run->diagnosis || run->report.compiles.empty() ||
            run->report.compiles[0].arch != shown.arch ||
            run->diagnosis->usage.listingRows != std::ssize(shown.sass.cudaLines))
            return {};
        std::map<int, double> shares;
        for (const SampledInstruction& instruction : run->diagnosis->usage.instructions)
            shares[instruction.row] = instruction.share;
        return shares;
    }

    void showChoices()
    {
        m_known = document().specialisations();
        QStringList signatures;
        for (const Specialisation& known : m_known)
            signatures << qs(known.signature);
        const QString current = qs(document().translated()->translation.signature);
        showItems(m_specialisation, signatures.isEmpty() ? QStringList{current} : signatures,
                  std::max(0, static_cast<int>(signatures.indexOf(current))));
        QStringList others{"No diff", "Diff with the previous run"};
        for (const QString& signature : signatures)
            others << "Diff with " + signature;
        showItems(m_against, others, std::max(0, static_cast<int>(others.indexOf(m_against->currentText()))));
    }

    void takeSpecialisation()
    {
        if (const int index = m_specialisation->currentIndex(); index < std::ssize(m_known))
            document().editSetup(
                [arguments = m_known[index].setup.arguments](Setup& setup) { setup.arguments = arguments; });
    }

    void startDiff()
    {
        if (m_against->currentIndex() == 1) {
            diffWith(document().previousRun());
            return;
        }
        AnalysisRequest request{document().translated()->source, document().translated()->setup};
        request.setup.arguments = m_known[m_against->currentIndex() - 2].setup.arguments;
        bench().frontEnd().post(
            this, "diff", [request] { return analyse(request); },
            [this](const SharedAnalysis& other) { diffWith(other); });
    }

    void diffWith(const SharedAnalysis& other)
    {
        if (!other || other->program() == nullptr)
            showUnchanged(other ? "The kernel no longer translates with those types."
                                : "No earlier run had other code. Run, edit, and the changes appear here.");
        else if (m_form == CodeForm::Cuda)
            diffWith(other->program()->cuda);
        else
            bench().compile(this, other, m_form == CodeForm::Sass,
                            [this](const CompileReport& report) { diffWith(textOf(report)); });
    }

    void diffWith(const std::string& before)
    {
        if (m_against->currentIndex() == 0)
            return;
        bench().frontEnd().post(
            this, "diff", [before, after = m_text] { return markedDiff(before, after); },
            [this](const std::string& diff) {
                if (diff.empty())
                    showUnchanged("The code is the same.");
                else
                    m_view->showDiff(diff);
            });
    }

    void showUnchanged(const QString& why)
    {
        m_view->showCode(m_text);
        m_view->setOrigins({});
        m_note->say(Tone::Accent, why);
    }

    CodeForm m_form;
    CodeView* m_view;
    QComboBox* m_specialisation = narrowed(makeCombo("Specialisation", {}, [this] { takeSpecialisation(); }), 6);
    QComboBox* m_against = narrowed(makeCombo("Diff", {}, [this] { invalidate(); }), 6);
    Banner* m_note = new Banner("About the code");
    std::vector<Specialisation> m_known;
    std::string m_text;
    QPointer<Document> m_shownDocument;
    std::string m_shownKernel;
    int m_linkedLine = 0;
};
} // namespace

QWidget* makeCodePane(Workbench& bench, CodeForm form)
{
    return new CodePane(bench, form);
}

QWidget* makeArchitectureChoice(Workbench& bench)
{
    QComboBox* combo = makeCombo("Architecture shown", {});
    combo->setToolTip(
        "The architecture whose PTX, SASS and resources are shown. It needs no GPU, and runs are not affected.");
    QObject::connect(combo, &QComboBox::activated, combo, [combo, &bench](int index) {
        bench.viewArchitecture(index > 0 ? combo->currentText().toStdString() : "");
    });
    bench.watch(combo, Aspect::Devices | Aspect::Compile, [combo, &bench] {
        const auto& report = bench.document().compiled();
        const int index = std::max(combo->currentIndex(), 0);
        QStringList names{index == 0 && report && !report->arch.empty() ? "auto: " + qs(report->arch) : "auto"};
        const Devices& devices = bench.devices();
        for (const std::string& arch :
             (devices.local().nvrtcVersion.empty() ? devices.machineOf(devices.current()) : devices.local())
                 .architectures)
            names << qs(arch);
        showItems(combo, names, index < names.size() ? index : 0);
        combo->setEnabled(names.size() > 1);
    });
    return combo;
}
} // namespace ks::ui
