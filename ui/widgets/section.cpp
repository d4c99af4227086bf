#include "ui/widgets/section.h"

#include <QSettings>

namespace ks::ui {
Section::Section(const QString& title, QLayout* contents, bool open)
    : m_header(makeToolButton("down", title)), m_summary(named(makeElided(), title + " summary")),
      m_body(boxed(contents))
{
    QFont bold = font();
    bold.setBold(true);
    m_header->setFont(bold);
    m_header->setText(title);
    m_header->setToolTip({});
    m_header->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    m_summary->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    contents->setContentsMargins(10, 0, 10, 10);
    QHBoxLayout* heading = row({m_header, {m_summary, 1}});
    heading->setContentsMargins(3, 3, 10, 3);
    setLayout(column({makeRule(), heading, m_body}, 0, 0));

    const QString key = "sections/" + title;
    setOpen(QSettings().value(key, open).toBool());
    connect(m_header, &QToolButton::clicked, this, [this, key] {
        setOpen(m_body->isHidden());
        QSettings().setValue(key, !m_body->isHidden());
    });
}

void Section::setOpen(bool open)
{
    m_body->setVisible(open);
    m_header->setIcon(themedIcon(open ? "down" : "right", Tone::Muted));
    m_header->setAccessibleDescription(open ? "Open" : "Folded");
}
} // namespace ks::ui
