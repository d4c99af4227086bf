#pragma once
#include "ui/bridge/document.h"
#include "ui/editor/code_editor.h"

namespace ks::ui {
class Workbench;

/// The editor of one document, with what is known about its kernels drawn in: problems, types, costs and links.
class KernelEditor : public CodeEditor {
public:
    KernelEditor(Workbench& bench, Document& document);

    [[nodiscard]] Document& document() const { return m_document; }
    /// The most severe on the cursor's line, or null.
    [[nodiscard]] const Diagnostic* problemAtCursor() const;
    void complete();
    void goToDefinition();
    void goToNextProblem();
    /// Points at the line where the thread inspector is; 0 for none.
    void showStep(int line);

protected:
    void restyle() override;
    bool viewportEvent(QEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void takeEdit();
    void takeChange(Aspects aspects);
    void takeCursor();
    void assist(int character);
    void offerCompletions(bool asked);
    void showCallTip();
    void markProblems();
    void annotateProblems();
    void markCosts();
    void tintLinkedLines();
    [[nodiscard]] bool isAnalysed() const;
    [[nodiscard]] QString tipAt(const QPoint& point) const;

    Workbench& m_bench;
    Document& m_document;
    Diagnostics m_problems;  ///< Those that lie in this document.
    bool m_adopting = false; ///< The document's text is being copied in, so changes are not the user's.
    int m_typedLine = 0;     ///< Its problems are not spelled out below it, since it is probably unfinished.
    int m_linkedLine = 0;
};
} // namespace ks::ui
