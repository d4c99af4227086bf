#pragma once
#include <QWidget>
#include <functional>

class QMenu;
class QTabWidget;

namespace ks::ui {
class Banner;
class Document;
class FindBar;
class KernelEditor;
class Workbench;

/// A tab for each open document, with the search bar and what there is to say about the cursor's line.
class EditorArea : public QWidget {
public:
    /// `close` is asked to close a document, which may need saving first.
    EditorArea(Workbench& bench, const std::function<void(Document&)>& close);

    void addEditActions(QMenu& menu);
    void addViewActions(QMenu& menu);

private:
    [[nodiscard]] KernelEditor& editor() const;
    [[nodiscard]] KernelEditor* editorOf(const Document& document) const;
    void addEditor(Document& document);
    void showTitle(const Document& document);
    void showConflict();
    void showAdvice();
    void applyFirstFix();
    void askForLine();
    void zoom(int points);

    Workbench& m_bench;
    QTabWidget* m_tabs;
    Banner* m_conflict;
    Banner* m_advice;
    FindBar* m_findBar;
};
} // namespace ks::ui
