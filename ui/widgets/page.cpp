#include "ui/widgets/page.h"

#include <QPainter>

namespace ks::ui {
namespace {
class LargeIcon : public QWidget {
public:
    explicit LargeIcon(const QString& name) : m_icon(themedIcon(name)) { setFixedHeight(32); }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        QPainter painter(this);
        m_icon.paint(&painter, QRect(width() / 2 - 16, 0, 32, 32), Qt::AlignCenter, QIcon::Disabled);
    }

private:
    QIcon m_icon;
};
} // namespace

Page::Page(const QString& icon)
    : m_stack(new QStackedLayout(this)), m_hint(named(makeParagraph({}, Tone::Muted), "What to do")), m_action(row({}))
{
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    m_hint->setAlignment(Qt::AlignCenter);
    m_action->setAlignment(Qt::AlignCenter);
    m_stack->addWidget(boxed(column({{}, new LargeIcon(icon), row({{}, {m_hint, 5}, {}}), m_action, {}}, 12, 10)));
}

void Page::setContents(QLayout* contents)
{
    m_stack->addWidget(boxed(contents));
}

void Page::showContents()
{
    m_stack->setCurrentIndex(1);
}

void Page::showEmpty(const QString& text, const QString& action, const Callback& clicked)
{
    m_hint->setText(text);
    clearLayout(m_action);
    if (!action.isEmpty()) {
        QPushButton* button = makeButton(action, clicked);
        // It is about to vanish, so a click leaves the focus where it was.
        button->setFocusPolicy(Qt::TabFocus);
        m_action->addWidget(button);
    }
    m_stack->setCurrentIndex(0);
}

void Page::invalidate()
{
    m_stale = !isVisible();
    if (!m_stale)
        refresh();
}

void Page::showEvent(QShowEvent* /*event*/)
{
    if (std::exchange(m_stale, false))
        refresh();
}
} // namespace ks::ui
