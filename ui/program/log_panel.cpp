#include "ui/bridge/bench_page.h"
#include "ui/bridge/programs.h"
#include "ui/bridge/session_log.h"
#include "ui/bridge/wording.h"
#include "ui/program/command_row.h"
#include "ui/program/panels.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/format.h"

#include <QPlainTextEdit>

namespace ks::ui {
namespace {
/// Laying out more at once would hold up the window. The session keeps all of it.
constexpr std::size_t kMostShownBytes = 64 << 10;
constexpr int kMostShownLines = 5000;

class ProgramLog : public BenchPage {
public:
    explicit ProgramLog(Workbench& bench) : BenchPage(bench, "code", Aspect::Program)
    {
        m_text->setReadOnly(true);
        m_text->setFont(codeFont());
        m_text->setFrameShape(QFrame::NoFrame);
        m_text->setMaximumBlockCount(kMostShownLines);
        m_body->setContents(column({m_ending, {m_text, 1}}, 0, 0));
        setContents(column({makeCommandRow(bench, this), {m_body, 1}}, 0, 0));
        showContents();
    }

private:
    void refresh() override
    {
        bench().session().ensureListed();
        const std::shared_ptr<const api::Recording> recording = bench().programs().recording();
        const std::shared_ptr<const api::Recording> before = std::exchange(m_shown, recording);
        if (!recording) {
            m_body->showEmpty(bench().programs().isRunning() ? "Starting…" : "What your program prints appears here.");
            return;
        }
        m_body->showContents();
        const Diagnostic* worst = worstOf(recording->program.diagnostics);
        m_ending->say(worst != nullptr && worst->severity == Severity::Error ? Tone::Error : Tone::Warning,
                      worst != nullptr ? explainWithFile(*worst) : QString());
        std::string_view fresh = recording->output;
        if (before && fresh.starts_with(before->output) && fresh.size() - before->output.size() <= kMostShownBytes) {
            fresh.remove_prefix(before->output.size());
        } else if (m_text->clear(); fresh.size() > kMostShownBytes) {
            fresh.remove_prefix(fresh.size() - kMostShownBytes);
            m_text->setPlainText("(Only the end is shown.)\n");
        }
        if (!fresh.empty()) {
            m_text->moveCursor(QTextCursor::End);
            m_text->insertPlainText(qs(fresh));
            m_text->ensureCursorVisible();
        }
    }

    Page* m_body = new Page("code");
    Banner* m_ending = new Banner("How the program ended");
    QPlainTextEdit* m_text = named(new QPlainTextEdit, "Program output");
    std::shared_ptr<const api::Recording> m_shown;
};
} // namespace

QWidget* makeProgramLog(Workbench& bench)
{
    return new ProgramLog(bench);
}
} // namespace ks::ui
