#pragma once
#include "ui/editor/code_editor.h"
#include "ui/widgets/controls.h"

namespace ks::ui {
/// Find and replace, for whichever editor is current.
class FindBar : public QWidget {
public:
    explicit FindBar(std::function<CodeEditor&()> editor);

    void open(bool replacing);
    void findAgain(bool forwards);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] SearchTerms terms() const;
    void search();
    void recount();
    void replace();
    void dismiss();

    std::function<CodeEditor&()> m_editor;
    QLineEdit* m_find = makeField("Find", "Find", [this] { search(); });
    QLineEdit* m_replacement = makeField("Replace with", "Replace with");
    QCheckBox* m_matchCase = named(makeCheck("Case", [this] { search(); }), "Match case");
    QCheckBox* m_wholeWords = named(makeCheck("Word", [this] { search(); }), "Whole words");
    QLabel* m_count = named(makeLabel({}, Tone::Muted), "Matches");
    QWidget* m_replaceRow = nullptr;
};
} // namespace ks::ui
