#include "ui/shell/place_bar.h"

#include <QPainter>

namespace ks::ui {
namespace {
constexpr int kBadgeWidth = 16;
} // namespace

PlaceBar::PlaceBar(int countedTab) : m_countedTab(countedTab)
{
    setAccessibleName("Places");
    setDocumentMode(true);
    setDrawBase(false);
    setExpanding(false);
    setUsesScrollButtons(false);
}

void PlaceBar::setCount(int count, Tone tone)
{
    m_count = count;
    m_tone = tone;
    setAccessibleDescription(tabText(m_countedTab) + ": " + QString::number(count));
    update();
}

QSize PlaceBar::tabSizeHint(int index) const
{
    return QTabBar::tabSizeHint(index) + QSize(index == m_countedTab ? kBadgeWidth : 0, 0);
}

void PlaceBar::paintEvent(QPaintEvent* event)
{
    QTabBar::paintEvent(event);
    if (m_count == 0)
        return;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QRect tab = tabRect(m_countedTab);
    const QRectF badge(tab.right() - kBadgeWidth + 1, tab.center().y() - 7, kBadgeWidth, 15);
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().colour(m_tone));
    painter.drawRoundedRect(badge, 7, 7);
    QFont small = font();
    small.setPixelSize(10);
    small.setBold(true);
    painter.setFont(small);
    painter.setPen(theme().base);
    painter.drawText(badge, Qt::AlignCenter, m_count > 9 ? "9+" : QString::number(m_count));
}
} // namespace ks::ui
