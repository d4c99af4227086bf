#include "ui/widgets/figures.h"

#include <QPainter>

namespace ks::ui {
namespace {
constexpr int kFigureMargin = 10;
constexpr int kFigureGap = 22;
} // namespace

Figures::Figures(const QString& name)
{
    setAccessibleName(name);
    QSizePolicy policy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    policy.setHeightForWidth(true);
    setSizePolicy(policy);
}

void Figures::setFigures(std::vector<Figure> figures)
{
    m_figures = std::move(figures);
    QStringList spoken;
    for (const Figure& figure : m_figures)
        spoken << figure.caption + ": " + figure.value;
    setAccessibleDescription(spoken.join("; "));
    updateGeometry();
    update();
}

QFont Figures::valueFont() const
{
    QFont large = font();
    large.setPointSizeF(large.pointSizeF() * 1.2);
    large.setBold(true);
    return large;
}

std::vector<QRect> Figures::place(int width) const
{
    const QFontMetrics values(valueFont());
    const int height = fontMetrics().height() + values.height() + 2;
    std::vector<QRect> places;
    QPoint corner(kFigureMargin, kFigureMargin - 2);
    for (const Figure& figure : m_figures) {
        const int needed =
            std::max(fontMetrics().horizontalAdvance(figure.caption), values.horizontalAdvance(figure.value)) + 2;
        if (corner.x() > kFigureMargin && corner.x() + needed > width - kFigureMargin)
            corner = {kFigureMargin, corner.y() + height + kFigureMargin};
        places.emplace_back(corner, QSize(needed, height));
        corner.rx() += needed + kFigureGap;
    }
    return places;
}

int Figures::heightForWidth(int width) const
{
    return m_figures.empty() ? 0 : place(width).back().bottom() + kFigureMargin - 2;
}

QSize Figures::sizeHint() const
{
    return {200, heightForWidth(width())};
}

void Figures::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    const std::vector<QRect> places = place(width());
    for (std::size_t index = 0; index < places.size(); ++index) {
        painter.setFont(font());
        painter.setPen(theme().muted);
        painter.drawText(places[index], Qt::AlignTop, m_figures[index].caption);
        painter.setFont(valueFont());
        painter.setPen(theme().colour(m_figures[index].tone));
        painter.drawText(places[index], Qt::AlignBottom, m_figures[index].value);
    }
}
} // namespace ks::ui
