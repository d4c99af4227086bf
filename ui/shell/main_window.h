#pragma once
#include "ui/bridge/workbench.h"

#include <QMainWindow>

class QSplitter;

namespace ks::ui {
class Banner;
class EditorArea;
class FileCommands;
class PanelArea;

class MainWindow : public QMainWindow {
public:
    /// With `remember`, the layout and the open files are restored now and saved on closing.
    MainWindow(Workbench& bench, bool remember);

    [[nodiscard]] PanelArea& panels() const { return *m_panels; }
    /// Brings back what a crash left unsaved and the files of last time, or with neither shows an example.
    /// `file`, unless empty, is opened in place of those files. `then` follows if all went well.
    void start(const QString& file, const std::function<void()>& then);

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void buildMenus();
    void addRunMenu(QMenu& menu);
    void addViewMenu(QMenu& menu);
    void buildToolBar();
    void showNotice(const Diagnostic& notice);
    /// Once ever; after that the offer stays in the Devices panel and the PTX pane.
    void offerCompiler();
    void resetLayout();
    void enlargePanels(bool enlarged);
    void saveLayout() const;

    Workbench& m_bench;
    bool m_remember;
    bool m_mayClose = false;
    FileCommands* m_files;
    Banner* m_notice;
    QWidget* m_arguments;
    EditorArea* m_editors;
    PanelArea* m_panels;
    QSplitter* m_codeSplit;
    QSplitter* m_workSplit;
    QSplitter* m_mainSplit;
    QList<int> m_usualHeights;    ///< While the panels are enlarged.
    QList<QAction*> m_runActions; ///< Run, Check, Profile and Stop.
};
} // namespace ks::ui
