#include "ui/shell/file_commands.h"

#include "ui/bridge/files.h"
#include "ui/bridge/session_log.h"
#include "ui/library/examples.h"
#include "ui/library/panels.h"

#include <QMenu>

namespace ks::ui {
FileCommands::FileCommands(Workbench& bench, QWidget* window) : QObject(window), m_bench(bench), m_window(window) {}

void FileCommands::fillMenu(QMenu& menu)
{
    QMenu* fresh = menu.addMenu("&New");
    fillNewMenu(*fresh);
    fresh->actions().front()->setShortcut(QKeySequence::New);
    menu.addAction("&Open…", QKeySequence::Open, this, [this] { open(); });
    QMenu* recent = menu.addMenu("Open &recent");
    connect(recent, &QMenu::aboutToShow, this, [this, recent] { fillRecentMenu(*recent); });
    menu.addAction("E&xamples…", this, [this] { showGallery(m_bench, m_window); });
    menu.addSeparator();
    menu.addAction("&Save", QKeySequence::Save, this, [this] { save(m_bench.document()); });
    menu.addAction("Save &as…", QKeySequence("Ctrl+Shift+S"), this, [this] { saveAs(m_bench.document()); });
    menu.addAction("&Export…", QKeySequence("Ctrl+E"), this, [this] { showExport(m_bench, m_window); });
    menu.addSeparator();
    menu.addAction("&Close", QKeySequence("Ctrl+W"), this, [this] { close(m_bench.document()); });
}

void FileCommands::fillNewMenu(QMenu& menu)
{
    addItem(menu, "Numba kernel", [this] { openTemplate(m_bench, "kernel.py"); });
    addItem(menu, "CuPy kernel", [this] { openTemplate(m_bench, "cupy_kernel.py"); });
    addItem(menu, "CUDA C++ kernel", [this] { openTemplate(m_bench, "cuda_kernel.cu"); });
    addItem(menu, "Ufunc…", [this] { showNewUfunc(m_bench, m_window); });
    addItem(menu, "Tiled matrix product", [this] { openExample(m_bench, "matmul.py"); });
    addItem(menu, "Empty file", [this] { m_bench.add({"untitled.py"}); });
    menu.addSeparator();
    addItem(menu, "Profiling session…", [this] {
        askFile(m_window, FileUse::Save, "New session", "runs.ksession", "Kernelsmith sessions (*.ksession)",
                [this](const QString& path) { m_bench.session().create(path); });
    });
}

void FileCommands::fillRecentMenu(QMenu& menu)
{
    menu.clear();
    for (const QString& path : Files::recent())
        addItem(menu, path, [this, path] { m_bench.files().open(path); });
    menu.addSeparator();
    addItem(menu, "Clear the list", &Files::clearRecent, !Files::recent().isEmpty());
}

void FileCommands::open()
{
    askFile(m_window, FileUse::Open, "Open", {},
            "Kernels and sessions (*.py *.ipynb *.cu *.cuh *.ksession);;All files (*)",
            [this](const QString& path) { m_bench.files().open(path); });
}

void FileCommands::save(Document& document, const Callback& then)
{
    if (document.path().isEmpty())
        saveAs(document, then);
    else if (document.conflict())
        confirm(m_window, "Another program has changed " + document.title() + ". Replace its changes with yours?",
                "Replace", [this, &document, then] { m_bench.files().save(document, document.path(), then); });
    else
        m_bench.files().save(document, document.path(), then);
}

void FileCommands::saveAs(Document& document, const Callback& then)
{
    askFile(m_window, FileUse::Save, "Save as", document.path().isEmpty() ? document.title() : document.path(),
            "Kernels (*.py *.cu);;All files (*)",
            [this, &document, then](const QString& path) { m_bench.files().save(document, path, then); });
}

void FileCommands::settle(Document& document, const Callback& then)
{
    if (!document.isModified()) {
        then();
        return;
    }
    m_bench.setCurrent(document);
    auto* dialog = new QDialog(m_window);
    QPushButton* discard = makeButton("Discard the edits", [dialog, then] {
        dialog->reject();
        then();
    });
    layOutDialog(dialog, "Unsaved edits", column({makeLabel("Save the edits to " + document.title() + " first?")}),
                 "Save", discard);
    connect(dialog, &QDialog::accepted, &document, [this, &document, then] { save(document, then); });
    openDialog(dialog);
}

void FileCommands::close(Document& document)
{
    settle(document, [this, &document] { m_bench.close(document); });
}

void FileCommands::settleAll(const Callback& then, std::size_t first)
{
    if (first >= m_bench.documents().size())
        then();
    else
        settle(*m_bench.documents()[first], [this, then, first] { settleAll(then, first + 1); });
}
} // namespace ks::ui
