#include "ui/shell/main_window.h"

#include "core/base/version.h"
#include "core/data/array_file.h"
#include "ui/arguments/arguments_panel.h"
#include "ui/bridge/devices.h"
#include "ui/bridge/files.h"
#include "ui/bridge/programs.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/editor/editor_area.h"
#include "ui/editor/severity.h"
#include "ui/library/examples.h"
#include "ui/library/panels.h"
#include "ui/shell/file_commands.h"
#include "ui/shell/panel_area.h"
#include "ui/shell/preferences.h"
#include "ui/shell/status_line.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/format.h"

#include <QActionGroup>
#include <QCloseEvent>
#include <QFileInfo>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QScreen>
#include <QSettings>

namespace ks::ui {
namespace {
constexpr const char* kFirstExample = "matmul.py";
constexpr int kArgumentsWidth = 372;
/// What a title bar and borders may add. Their real size is not known until the window is on screen.
constexpr QSize kFrameRoom(16, 48);

QString withKeys(const QAction& action)
{
    return action.statusTip() + " (" + action.shortcut().toString(QKeySequence::NativeText) + ')';
}

QToolButton* labelled(QToolButton* button)
{
    button->setText(button->accessibleName());
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    return button;
}
} // namespace

MainWindow::MainWindow(Workbench& bench, bool remember)
    : m_bench(bench), m_remember(remember), m_files(new FileCommands(bench, this)), m_notice(new Banner("Notice")),
      m_arguments(makeArgumentsPanel(bench)),
      m_editors(new EditorArea(bench, [this](Document& document) { m_files->close(document); })),
      m_panels(new PanelArea(bench, [this] { enlargePanels(m_usualHeights.isEmpty()); })),
      m_codeSplit(split(Qt::Horizontal, {m_editors, m_panels->codeTabs()})),
      m_workSplit(split(Qt::Vertical, {m_codeSplit, m_panels})),
      m_mainSplit(split(Qt::Horizontal, {m_arguments, m_workSplit}))
{
    setWindowIcon(QIcon(themedIcon("kernelsmith").pixmap(128)));
    setAcceptDrops(true);
    m_mainSplit->setStretchFactor(1, 1);
    buildMenus();
    buildToolBar();
    setStatusBar(makeStatusLine(bench));
    resize(QSize(1500, 920).boundedTo(screen()->availableSize() - kFrameRoom));
    resetLayout();
    if (const QSettings settings; remember && restoreGeometry(settings.value("layout/window").toByteArray())) {
        m_mainSplit->restoreState(settings.value("layout/main").toByteArray());
        m_workSplit->restoreState(settings.value("layout/work").toByteArray());
        m_codeSplit->restoreState(settings.value("layout/code").toByteArray());
    }

    connect(&bench, &Workbench::notice, this, &MainWindow::showNotice);
    connect(&bench, &Workbench::toolkitWanted, this, [this] { showFetchToolkit(m_bench, this); });
    bench.watch(this, Aspect::Devices, [this] { offerCompiler(); });
    bench.watch(this, Aspect::File, [this] {
        // "[*]" in a file's name would be taken for the place of the modification mark.
        setWindowTitle(m_bench.document().title().replace("[*]", "[*][*]") + "[*] – Kernelsmith");
        setWindowModified(m_bench.document().isModified());
    });
    bench.watch(this, Aspect::Activity, [this] {
        for (QAction* action : m_runActions)
            action->setEnabled(m_bench.runner().isBusy() == (action == m_runActions.back()));
    });
    m_editors->setFocus();
}

void MainWindow::start(const QString& file, const std::function<void()>& then)
{
    const auto open = [this, file, then](int recovered) {
        if (recovered > 0)
            showNotice({.severity = Severity::Note,
                        .message = "Kernelsmith did not close properly. The unsaved edits to " +
                                   plural(recovered, "file").toStdString() + " are back"});
        if (!file.isEmpty()) {
            m_bench.files().open(file, then);
            return;
        }
        const auto orExample = [this, then] {
            if (m_bench.document().isBlank())
                openExample(m_bench, kFirstExample);
            then();
        };
        m_bench.files().reopen(m_remember && recovered == 0 ? QSettings().value("open").toStringList() : QStringList(),
                               orExample);
    };
    m_remember ? m_bench.files().recover(open) : open(0);
}

void MainWindow::buildMenus()
{
    QMenu* file = menuBar()->addMenu("&File");
    m_files->fillMenu(*file);
    file->addSeparator();
    file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);
    m_editors->addEditActions(*menuBar()->addMenu("&Edit"));
    addViewMenu(*menuBar()->addMenu("&View"));
    addRunMenu(*menuBar()->addMenu("&Run"));
    QMenu* help = menuBar()->addMenu("&Help");
    help->addAction("&Examples…", QKeySequence("F1"), this, [this] { showGallery(m_bench, this); });
    help->addAction("&Fetch NVIDIA's tools…", this, [this] { showFetchToolkit(m_bench, this); });
    help->addAction("&About Kernelsmith", this, [this] {
        openDialog(
            new QMessageBox(QMessageBox::Information, "About Kernelsmith",
                            "Kernelsmith " + qs(version()) +
                                ", a workbench for GPU kernels.\n\nThis window is free software under the GNU General "
                                "Public License, version 3, and comes with no warranty. It uses Qt and QScintilla. The "
                                "code that you export is yours.",
                            QMessageBox::Close, this));
    });
}

void MainWindow::addRunMenu(QMenu& menu)
{
    const auto add = [&](const QString& text, const QString& icon, const QString& keys, const QString& tip,
                         const Callback& act) {
        m_runActions << menu.addAction(themedIcon(icon), text, QKeySequence(keys), this, act);
        m_runActions.back()->setStatusTip(tip);
    };
    const auto runs = [this](RunKind kind) { return [this, kind] { m_bench.runner().run(kind); }; };
    add("&Run", "run", "F5", "Run the kernel and show its arrays", runs(RunKind::Run));
    m_runActions.back()->setShortcuts({QKeySequence("F5"), QKeySequence("Ctrl+Return")});
    add("&Check", "check", "F6", "Look for bad accesses, races and unset memory, and count each line's costs",
        runs(RunKind::Check));
    add("&Profile", "profile", "F7", "Time the kernel until the figure is steady, and say what limits it",
        runs(RunKind::Profile));
    add("&Tune", "tune", "F9", "Find a faster way to lay the same work on the GPU",
        [this] { m_bench.runner().tune(); });
    add("Run pro&gram", "code", "Ctrl+F5", "Run this file in your own Python, and record its kernels",
        [this] { m_bench.programs().run(); });
    add("&Stop", "stop", "Shift+F5", "Stop what is running", [this] { m_bench.runner().stop(); });
    menu.addSeparator();
    menu.addAction("Add a r&emote GPU…", this, [this] {
        m_panels->show(Panel::Devices);
        showAddRemote(m_bench, this);
    });
}

void MainWindow::addViewMenu(QMenu& menu)
{
    menu.addAction("&Editor", QKeySequence("Alt+1"), this, [this] { m_editors->setFocus(); });
    menu.addAction("&Arguments", QKeySequence("Alt+2"), this,
                   [this] { m_arguments->findChild<QComboBox*>()->setFocus(Qt::ShortcutFocusReason); });
    m_panels->addViewActions(menu);
    menu.addSeparator();
    menu.addAction("En&large the panels", QKeySequence("Ctrl+J"), this,
                   [this] { enlargePanels(m_usualHeights.isEmpty()); });
    menu.addAction("&Reset the layout", this, [this] { resetLayout(); });
    menu.addSeparator();
    m_editors->addViewActions(menu);
    menu.addSeparator();
    QMenu* themes = menu.addMenu("&Theme");
    auto* group = new QActionGroup(themes);
    for (const auto& [title, choice] : {std::pair{"Follow the &system", ThemeChoice::System},
                                        {"&Light", ThemeChoice::Light},
                                        {"&Dark", ThemeChoice::Dark}}) {
        QAction* action = group->addAction(themes->addAction(title, this, [choice = choice] { chooseTheme(choice); }));
        action->setCheckable(true);
        action->setChecked(choice == chosenTheme());
    }
}

void MainWindow::buildToolBar()
{
    QHBoxLayout* bar = row({labelled(makeMenuButton("new", "New", [this](QMenu& menu) { m_files->fillNewMenu(menu); })),
                            labelled(makeToolButton("open", "Open", [this] { m_files->open(); })),
                            labelled(makeToolButton("save", "Save", [this] { m_files->save(m_bench.document()); })),
                            labelled(makeToolButton("examples", "Examples", [this] { showGallery(m_bench, this); }))},
                           0, 4);
    bar->addSpacing(26);
    for (QAction* action : m_runActions) {
        QPushButton* button = makeButton(action->text().remove('&'), [action] { action->trigger(); });
        button->setIcon(action == m_runActions.front() ? themedIcon("run", Tone::OnAccent) : action->icon());
        button->setToolTip(withKeys(*action));
        // A click leaves the cursor where the user was typing.
        button->setFocusPolicy(Qt::TabFocus);
        connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
        bar->addWidget(action == m_runActions.front() ? makePrimary(button) : button);
        if (button->text() == "Run program")
            m_bench.watch(button, Aspect::Analysis,
                          [this, button] { button->setHidden(!m_bench.document().analysis()->outline.hasHostCode); });
    }
    bar->addSpacing(8);
    bar->addWidget(makeLabel("on", Tone::Muted));
    bar->addSpacing(2);
    bar->addWidget(makeDeviceChoice(m_bench));
    bar->addStretch();
    bar->addWidget(labelled(makeToolButton("export", "Export", [this] { showExport(m_bench, this); })));
    bar->setContentsMargins(kGap, 2, kGap, kGap);
    setCentralWidget(boxed(column({bar, makeRule(), m_notice, {m_mainSplit, 1}}, 0, 0)));
}

void MainWindow::showNotice(const Diagnostic& notice)
{
    m_notice->say(toneOf(notice.severity), explainWithFile(notice));
    m_notice->offerDismissal();
}

void MainWindow::offerCompiler()
{
    const Devices& devices = m_bench.devices();
    const bool missing = devices.isKnown() && !devices.all().empty() && devices.local().nvrtcVersion.empty();
    if (!missing || !m_remember || m_notice->isVisible() || QSettings().value("compilerOffered").toBool())
        return;
    QSettings().setValue("compilerOffered", true);
    m_notice->say(
        Tone::Accent,
        "NVIDIA's compiler is not installed. The simulator works without it; PTX, SASS and runs on a GPU need it.");
    m_notice->offer("Fetch it…", [this] {
        m_notice->say(Tone::Accent, {});
        emit m_bench.toolkitWanted();
    });
    m_notice->offerDismissal();
}

void MainWindow::resetLayout()
{
    m_usualHeights.clear();
    m_mainSplit->setSizes({kArgumentsWidth, width() - kArgumentsWidth});
    m_workSplit->setSizes({5300, 4700});
    m_codeSplit->setSizes({5500, 4500});
}

void MainWindow::enlargePanels(bool enlarged)
{
    const QList<int> sizes = enlarged ? QList<int>{2200, 7800} : m_usualHeights;
    m_usualHeights = enlarged ? m_workSplit->sizes() : QList<int>();
    m_workSplit->setSizes(sizes);
}

void MainWindow::saveLayout() const
{
    QSettings settings;
    settings.setValue("layout/window", saveGeometry());
    settings.setValue("layout/main", m_mainSplit->saveState());
    settings.setValue("layout/work", m_workSplit->saveState());
    settings.setValue("layout/code", m_codeSplit->saveState());
    QStringList paths;
    for (const Document* document : m_bench.documents())
        paths << document->path();
    paths.removeAll(QString());
    settings.setValue("open", paths);
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    const auto finish = [this] {
        if (m_remember)
            saveLayout();
        // Closing the documents drops the copies that are kept against a crash.
        for (Document* document : std::vector(m_bench.documents()))
            m_bench.close(*document);
        m_mayClose = true;
        QTimer::singleShot(0, this, &QWidget::close);
    };
    // With nothing to ask about it finishes at once, so that logging out is not held up.
    if (!m_mayClose)
        m_files->settleAll(finish);
    event->setAccepted(m_mayClose);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    event->setAccepted(event->mimeData()->hasUrls());
}

void MainWindow::dropEvent(QDropEvent* event)
{
    for (const QUrl& url : event->mimeData()->urls()) {
        const QString path = url.toLocalFile();
        if (data::formatNamedBy(path.toStdString()))
            showNotice({.severity = Severity::Note, .message = "drop a data file on the argument that it should fill"});
        else if (!path.isEmpty())
            m_bench.files().open(path);
    }
}
} // namespace ks::ui
