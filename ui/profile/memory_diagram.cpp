#include "ui/profile/memory_diagram.h"

#include "ui/widgets/format.h"
#include "ui/widgets/theme.h"

#include <QPainter>

namespace ks::ui {
namespace {
constexpr double kWidestBand = 15;

/// An arrow through the gap, with its text on the outer side. Reads go up, towards the threads.
void paintFlow(QPainter& painter, const QRectF& gap, bool isRead, double width, const QString& text)
{
    const double side = isRead ? -1 : 1;
    const double x = gap.center().x() + side * (kWidestBand / 2 + 5);
    const double half = 0.75 + (kWidestBand - 1.5) / 2 * (width > 0 ? std::min(width, 1.0) : 0);
    const double tip = isRead ? gap.top() + 1 : gap.bottom() - 1;
    const double tail = isRead ? gap.bottom() : gap.top();
    const double neck = tip - side * 7;
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().series[isRead ? 0 : 1]);
    painter.drawPolygon(QPolygonF{{QPointF(x - half, tail),
                                   {x - half, neck},
                                   {x - half - 3, neck},
                                   {x, tip},
                                   {x + half + 3, neck},
                                   {x + half, neck},
                                   {x + half, tail}}});
    const double inner = gap.width() / 2 + kWidestBand + 12;
    const QRectF room = isRead ? gap.adjusted(0, 0, -inner, 0) : gap.adjusted(inner, 0, 0, 0);
    const QString whole = text + (isRead ? " read" : " written");
    painter.setPen(theme().muted);
    painter.drawText(room, Qt::AlignVCenter | (isRead ? Qt::AlignRight : Qt::AlignLeft),
                     painter.fontMetrics().horizontalAdvance(whole) <= room.width() ? whole : text);
}
} // namespace

MemoryDiagram::MemoryDiagram()
{
    setAccessibleName("Bytes through the memory levels");
}

void MemoryDiagram::setStages(std::vector<api::MemoryStage> stages)
{
    m_stages = std::move(stages);
    QStringList spoken;
    for (const api::MemoryStage& stage : m_stages)
        spoken << qs(stage.name + ": " + stage.note +
                     (stage.read.empty() ? "" : ", " + stage.read + " read, " + stage.written + " written"));
    setAccessibleDescription(spoken.join("; "));
    setToolTip(plainTip("Each level is filled as far as it is busy.\n" + spoken.join('\n')));
    update();
}

QSize MemoryDiagram::sizeHint() const
{
    return {280, 7 * (fontMetrics().height() + 9) + 1};
}

void MemoryDiagram::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const double pitch = fontMetrics().height() + 9;
    QRectF box(0.5, 0.5, width() - 1, pitch);
    for (const api::MemoryStage& stage : m_stages) {
        if (!stage.read.empty()) {
            paintFlow(painter, box.translated(0, -pitch), true, stage.readWidth, qs(stage.read));
            paintFlow(painter, box.translated(0, -pitch), false, stage.writtenWidth, qs(stage.written));
        }
        painter.fillRect(
            QRectF(box.topLeft(), QSizeF(box.width() * (stage.busy > 0 ? std::min(stage.busy, 1.0) : 0), pitch)),
            theme().wash(theme().accent, 0.22));
        painter.setPen(theme().border);
        painter.setBrush(Qt::NoBrush);
        painter.drawRoundedRect(box, 3, 3);
        const QRectF inside = box.adjusted(8, 0, -8, 0);
        painter.setPen(theme().text);
        painter.drawText(inside, Qt::AlignVCenter, qs(stage.name));
        painter.drawText(inside, Qt::AlignVCenter | Qt::AlignRight, qs(stage.note));
        box.translate(0, 2 * pitch);
    }
}
} // namespace ks::ui
