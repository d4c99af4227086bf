#include "ui/widgets/banner.h"

#include <QPainter>

namespace ks::ui {
Banner::Banner(const QString& name)
    : m_text(named(makeParagraph(), name)), m_buttons(row({})), m_layout(row({{m_text, 1}, m_buttons}))
{
    m_layout->setContentsMargins(32, 5, 6, 5);
    m_text->setMinimumHeight(18);
    setLayout(m_layout);
    hide();
}

void Banner::say(Tone tone, const QString& text)
{
    m_tone = tone;
    m_text->setText(text);
    clearLayout(m_buttons);
    setVisible(!text.isEmpty());
    update();
}

void Banner::offer(const QString& title, const Callback& clicked, const QString& icon)
{
    m_buttons->addWidget(makeButton(title, clicked, icon));
}

void Banner::offerDismissal()
{
    m_buttons->addWidget(makeToolButton("close", "Dismiss", [this] { say(m_tone, {}); }));
}

void Banner::stackButtons()
{
    m_layout->setDirection(QBoxLayout::TopToBottom);
    m_layout->setSpacing(3);
    m_buttons->setAlignment(Qt::AlignLeft);
}

void Banner::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().wash(theme().colour(m_tone), 0.12));
    toneIcon(m_tone).paint(&painter, QRect(9, m_text->geometry().center().y() - 7, 16, 16));
}
} // namespace ks::ui
