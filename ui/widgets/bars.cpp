#include "ui/widgets/bars.h"

#include "ui/widgets/format.h"
#include "ui/widgets/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace ks::ui {
Bars::Bars(const QString& name)
{
    setAccessibleName(name);
}

void Bars::setBars(std::vector<Bar> bars)
{
    m_bars = std::move(bars);
    QStringList spoken;
    for (const Bar& bar : m_bars)
        spoken << bar.label + ": " + bar.text;
    setAccessibleDescription(spoken.join("; "));
    updateGeometry();
    update();
}

QSize Bars::sizeHint() const
{
    return {280, pitch() * static_cast<int>(m_bars.size())};
}

bool Bars::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    if (const int row = help->pos().y() / pitch(); row >= 0 && row < std::ssize(m_bars))
        QToolTip::showText(help->globalPos(), plainTip((m_bars[row].label + '\n' + m_bars[row].tip).trimmed()), this);
    return true;
}

void Bars::paintEvent(QPaintEvent* /*event*/)
{
    constexpr int kSpace = 6;
    constexpr int kLeastTrack = 36;
    int labels = 0;
    int texts = 0;
    double most = 0;
    for (const Bar& bar : m_bars) {
        labels = std::max(labels, fontMetrics().horizontalAdvance(bar.label) + 2);
        texts = std::max(texts, fontMetrics().horizontalAdvance(bar.text) + 2);
        most = std::max(most, bar.share);
    }
    labels = std::min(labels, width() - texts - kLeastTrack - 2 * kSpace);
    QPainter painter(this);
    QRect line(0, 0, width(), pitch());
    for (const Bar& bar : m_bars) {
        const QRectF track = QRectF(line).adjusted(labels + kSpace, 3, -texts - kSpace, -3);
        const auto fill = [&](double share, double from, double to, const QColor& colour) {
            painter.fillRect(QRectF(track.left(), track.top() + from * track.height(),
                                    track.width() * (share > 0 ? std::min(share, 1.0) : 0),
                                    (to - from) * track.height()),
                             colour);
        };
        fill(1, 0, 1, blend(theme().base, theme().border, 0.45));
        fill(bar.share, 0, bar.before ? 0.7 : 1,
             bar.share == most ? theme().accent : theme().wash(theme().accent, 0.55));
        fill(bar.before.value_or(0), 0.7, 1, theme().muted);
        painter.setPen(theme().text);
        painter.drawText(line, Qt::AlignVCenter, fontMetrics().elidedText(bar.label, Qt::ElideRight, labels));
        painter.drawText(line, Qt::AlignVCenter | Qt::AlignRight, bar.text);
        line.translate(0, pitch());
    }
}
} // namespace ks::ui
