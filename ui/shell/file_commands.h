#pragma once
#include "ui/bridge/workbench.h"
#include "ui/widgets/controls.h"

namespace ks::ui {
/// The File menu, and the questions that come before work could be lost.
class FileCommands : public QObject {
public:
    FileCommands(Workbench& bench, QWidget* window);

    void fillMenu(QMenu& menu);
    void fillNewMenu(QMenu& menu);

    void open();
    void save(Document& document, const Callback& then = {});
    void close(Document& document);
    /// Has the user save or give up each document's edits. `then` does not follow if they cancel or a save fails.
    void settleAll(const Callback& then, std::size_t first = 0);

private:
    void saveAs(Document& document, const Callback& then = {});
    void settle(Document& document, const Callback& then);
    void fillRecentMenu(QMenu& menu);

    Workbench& m_bench;
    QWidget* m_window;
};
} // namespace ks::ui
