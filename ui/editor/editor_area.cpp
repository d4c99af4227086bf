#include "ui/editor/editor_area.h"

#include "ui/bridge/wording.h"
#include "ui/bridge/workbench.h"
#include "ui/editor/find_bar.h"
#include "ui/editor/kernel_editor.h"
#include "ui/editor/severity.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/format.h"

#include <QMenu>
#include <QSettings>
#include <QTabBar>
#include <QTabWidget>

namespace ks::ui {
EditorArea::EditorArea(Workbench& bench, const std::function<void(Document&)>& close)
    : m_bench(bench), m_tabs(named(new QTabWidget, "Open files")), m_conflict(new Banner("Changed on disk")),
      m_advice(new Banner("Advice for this line")), m_findBar(new FindBar([this]() -> CodeEditor& { return editor(); }))
{
    m_tabs->setDocumentMode(true);
    m_tabs->setTabsClosable(true);
    m_tabs->setMovable(true);
    m_tabs->tabBar()->setAccessibleName("Tabs of the open files");
    m_advice->stackButtons();
    m_conflict->stackButtons();
    setLayout(column({{m_tabs, 1}, m_conflict, m_advice, m_findBar}, 0, 0));
    setFocusProxy(m_tabs);

    for (Document* document : bench.documents())
        addEditor(*document);
    const auto documentAt = [this](int index) -> Document& {
        return static_cast<KernelEditor*>(m_tabs->widget(index))->document();
    };
    connect(m_tabs, &QTabWidget::tabCloseRequested, this, [documentAt, close](int index) { close(documentAt(index)); });
    connect(m_tabs, &QTabWidget::currentChanged, this, [this, documentAt](int index) {
        if (index >= 0)
            m_bench.setCurrent(documentAt(index));
    });
    connect(&bench, &Workbench::documentAdded, this, [this](Document* document) { addEditor(*document); });
    connect(&bench, &Workbench::documentClosing, this, [this](Document* document) { delete editorOf(*document); });
    connect(&bench, &Workbench::steppedTo, this, [this](int line) { editor().showStep(line); });
    connect(&bench, &Workbench::spanWanted, this, [this](const SourceSpan& span) { editor().goTo(span); });
    bench.watch(this, Aspect::File, [this] {
        if (m_tabs->currentWidget() != &editor()) {
            m_tabs->setCurrentWidget(&editor());
            editor().setFocus();
        }
        setFocusProxy(&editor());
        showConflict();
        showAdvice();
    });
    connect(&bench, &Workbench::lineLinked, this, &EditorArea::showAdvice);
}

KernelEditor& EditorArea::editor() const
{
    return *editorOf(m_bench.document());
}

KernelEditor* EditorArea::editorOf(const Document& document) const
{
    for (int index = 0; index < m_tabs->count(); ++index) {
        if (auto* each = static_cast<KernelEditor*>(m_tabs->widget(index)); &each->document() == &document)
            return each;
    }
    return nullptr;
}

void EditorArea::addEditor(Document& document)
{
    auto* added = new KernelEditor(m_bench, document);
    added->zoomTo(QSettings().value("zoom").toInt());
    const int index = m_tabs->addTab(added, {});
    if (QWidget* button = m_tabs->tabBar()->tabButton(index, QTabBar::RightSide))
        button->setAccessibleName("Close the file");
    showTitle(document);
    connect(&document, &Document::changed, this, [this, &document](Aspects aspects) {
        if (aspects.testFlag(Aspect::File))
            showTitle(document);
        // Connected after the editor, which by now has marked the problems.
        if (aspects.testAnyFlags(kProblemAspects))
            showAdvice();
    });
}

void EditorArea::showTitle(const Document& document)
{
    const int index = m_tabs->indexOf(editorOf(document));
    const QString run = document.recorded() ? QString(" (run %1)").arg(document.recorded()->summary.id) : QString();
    m_tabs->setTabText(index, document.title().replace('&', "&&") + run + (document.isModified() ? " •" : ""));
    m_tabs->setTabToolTip(index, plainTip(document.path().isEmpty() ? "Not saved to a file" : document.path()));
}

void EditorArea::showConflict()
{
    const Document& document = m_bench.document();
    m_conflict->say(Tone::Warning, document.conflict()
                                       ? "Another program changed " + document.title() +
                                             ", and you have unsaved edits here. Undo brings them back after a reload."
                                       : "");
    if (!document.conflict())
        return;
    m_conflict->offer("Reload", [this] { m_bench.document().settleConflict(false); });
    m_conflict->offer("Keep my edits", [this] { m_bench.document().settleConflict(true); });
}

void EditorArea::showAdvice()
{
    const Diagnostic* problem = editor().problemAtCursor();
    if (problem == nullptr) {
        m_advice->say(Tone::Plain, {});
        return;
    }
    m_advice->say(toneOf(problem->severity), explain(*problem));
    for (const Fix& fix : problem->fixes)
        m_advice->offer(
            capitalised(fix.title), [this, fix] { m_bench.document().applyFix(fix); }, "fix");
    if (const std::optional<Fix> silence = m_bench.document().silencing(*problem))
        m_advice->offer(qs(silence->title), [this, silence] { m_bench.document().applyFix(*silence); });
}

void EditorArea::applyFirstFix()
{
    if (const Diagnostic* problem = editor().problemAtCursor(); problem != nullptr && !problem->fixes.empty())
        m_bench.document().applyFix(Fix(problem->fixes.front()));
}

void EditorArea::askForLine()
{
    askText(this, "Go to line", QString("Line, from 1 to %1:").arg(editor().lines()),
            QString::number(editor().cursorLine()), [this](const QString& answer) {
                if (const int line = answer.toInt(); line > 0)
                    editor().goTo({.line = line});
                editor().setFocus();
            });
}

void EditorArea::zoom(int points)
{
    points = std::clamp(points, -5, 20);
    QSettings().setValue("zoom", points);
    for (QsciScintilla* view : window()->findChildren<QsciScintilla*>())
        view->zoomTo(points);
}

void EditorArea::addEditActions(QMenu& menu)
{
    const auto add = [&](const QString& text, const QKeySequence& keys, const Callback& act) {
        return menu.addAction(text, keys, this, act);
    };
    // Other panels have their own use for these keys.
    const auto addLocal = [&](const QString& text, const QKeySequence& keys, const Callback& act) {
        add(text, keys, act)->setShortcutContext(Qt::WidgetShortcut);
    };
    add("&Undo", QKeySequence::Undo, [this] { editor().undo(); });
    add("&Redo", QKeySequence::Redo, [this] { editor().redo(); });
    menu.addSeparator();
    addLocal("Cu&t", QKeySequence::Cut, [this] { editor().cut(); });
    addLocal("&Copy", QKeySequence::Copy, [this] { editor().copy(); });
    addLocal("&Paste", QKeySequence::Paste, [this] { editor().paste(); });
    addLocal("Select &all", QKeySequence::SelectAll, [this] { editor().selectAll(); });
    menu.addSeparator();
    add("&Find…", QKeySequence("Ctrl+F"), [this] { m_findBar->open(false); });
    add("Find &next", QKeySequence("F3"), [this] { m_findBar->findAgain(true); });
    add("Find pre&vious", QKeySequence("Shift+F3"), [this] { m_findBar->findAgain(false); });
    add("R&eplace…", QKeySequence("Ctrl+H"), [this] { m_findBar->open(true); });
    menu.addSeparator();
    add("Go to &line…", QKeySequence("Ctrl+G"), [this] { askForLine(); });
    add("Go to &definition", QKeySequence("F12"), [this] { editor().goToDefinition(); });
    add("Go to next pro&blem", QKeySequence("F8"), [this] { editor().goToNextProblem(); });
    menu.addSeparator();
    add("Toggle co&mment", QKeySequence("Ctrl+/"), [this] { editor().toggleComment(); });
    add("C&omplete", QKeySequence("Ctrl+Space"), [this] { editor().complete(); });
    add("Apply the fi&x", QKeySequence("Alt+Return"), [this] { applyFirstFix(); });
}

void EditorArea::addViewActions(QMenu& menu)
{
    const auto zoomBy = [this](int step) {
        zoom(static_cast<int>(editor().SendScintilla(QsciScintilla::SCI_GETZOOM)) + step);
    };
    const auto turnBy = [this](int step) {
        m_tabs->setCurrentIndex((m_tabs->currentIndex() + m_tabs->count() + step) % m_tabs->count());
    };
    menu.addAction("Zoom &in", this, [zoomBy] { zoomBy(1); })
        ->setShortcuts({QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")});
    menu.addAction("Zoom &out", QKeySequence("Ctrl+-"), this, [zoomBy] { zoomBy(-1); });
    menu.addAction("Usual &size", QKeySequence("Ctrl+0"), this, [this] { zoom(0); });
    menu.addAction("&Next file", QKeySequence("Ctrl+PgDown"), this, [turnBy] { turnBy(1); });
    menu.addAction("Pre&vious file", QKeySequence("Ctrl+PgUp"), this, [turnBy] { turnBy(-1); });
}
} // namespace ks::ui
