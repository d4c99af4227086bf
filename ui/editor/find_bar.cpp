#include "ui/editor/find_bar.h"

#include "ui/widgets/format.h"

#include <QKeyEvent>

namespace ks::ui {
FindBar::FindBar(std::function<CodeEditor&()> editor) : m_editor(std::move(editor))
{
    const auto replaceAll = [this] {
        m_count->setText(formatCount(m_editor().replaceAll(terms(), m_replacement->text())) + " replaced");
    };
    m_replaceRow = boxed(
        row({{m_replacement, 1}, makeButton("Replace", [this] { replace(); }), makeButton("Replace all", replaceAll)}));
    QLayout* findRow = row({{m_find, 1},
                            m_count,
                            m_matchCase,
                            m_wholeWords,
                            makeToolButton("up", "Previous match", [this] { findAgain(false); }),
                            makeToolButton("down", "Next match", [this] { findAgain(true); }),
                            makeToolButton("close", "Close the search", [this] { dismiss(); })});
    setLayout(column({makeRule(), column({findRow, m_replaceRow}, kGap, 4)}, 0, 0));
    setTabOrder(m_find, m_replacement);
    hide();
}

SearchTerms FindBar::terms() const
{
    return {m_find->text(), m_matchCase->isChecked(), m_wholeWords->isChecked()};
}

void FindBar::open(bool replacing)
{
    if (const QString selected = m_editor().selectedText(); !selected.isEmpty() && !selected.contains('\n'))
        m_find->setText(selected);
    m_replaceRow->setVisible(replacing);
    show();
    m_find->selectAll();
    m_find->setFocus();
    recount();
}

void FindBar::search()
{
    m_editor().findAgain(terms(), true, true);
    recount();
}

void FindBar::recount()
{
    const int count = m_editor().markMatches(terms());
    m_count->setText(m_find->text().isEmpty() ? QString() : formatCount(count) + " found");
    markInvalid(m_find, count == 0 && !m_find->text().isEmpty() ? "There is no match." : "");
}

void FindBar::findAgain(bool forwards)
{
    if (m_find->text().isEmpty())
        open(false);
    else
        m_editor().findAgain(terms(), forwards);
}

void FindBar::replace()
{
    m_editor().replaceMatch(terms(), m_replacement->text());
    recount();
}

void FindBar::dismiss()
{
    m_editor().markMatches({});
    m_editor().setFocus();
    hide();
}

void FindBar::keyPressEvent(QKeyEvent* event)
{
    const bool enter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    if (event->key() == Qt::Key_Escape)
        dismiss();
    else if (enter && m_replacement->hasFocus())
        replace();
    else if (enter)
        findAgain(!event->modifiers().testFlag(Qt::ShiftModifier));
    else
        QWidget::keyPressEvent(event);
}
} // namespace ks::ui
