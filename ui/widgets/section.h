#pragma once
#include "ui/widgets/controls.h"

namespace ks::ui {
/// A titled group of controls that folds away. Whether it is open is remembered.
class Section : public QWidget {
public:
    Section(const QString& title, QLayout* contents, bool open);
    /// A few words beside the title, which say what is inside while it is folded.
    void setSummary(const QString& summary) { m_summary->setText(summary); }

private:
    void setOpen(bool open);

    QToolButton* m_header;
    QLabel* m_summary;
    QWidget* m_body;
};
} // namespace ks::ui
