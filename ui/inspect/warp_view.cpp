#include "ui/inspect/warp_view.h"

#include "ui/widgets/format.h"
#include "ui/widgets/theme.h"

#include <QPainter>
#include <set>

namespace ks::ui {
namespace {
constexpr int kLanes = 32;
constexpr int kSectorBytes = 32;
constexpr int kBanks = 32;
constexpr int kBankBytes = 4;

/// The distinct units of `unitBytes` that the active lanes touch.
std::set<std::int64_t> unitsTouched(const WarpPicture& access, int unitBytes)
{
    std::set<std::int64_t> units;
    for (const std::int64_t offset : access.laneOffsets) {
        for (std::int64_t unit = offset / unitBytes;
             offset >= 0 && unit <= (offset + access.accessBytes - 1) / unitBytes; ++unit)
            units.insert(unit);
    }
    return units;
}

std::array<int, kBanks> wordsPerBank(const WarpPicture& access)
{
    std::array<int, kBanks> words{};
    for (const std::int64_t word : unitsTouched(access, kBankBytes))
        ++words[word % kBanks];
    return words;
}

QString captionOf(const WarpPicture& access)
{
    const QString action = (access.store ? "One warp writes " : "One warp reads ") + qs(access.array);
    if (access.shared) {
        const std::array<int, kBanks> words = wordsPerBank(access);
        return action + ": up to " + plural(*std::max_element(words.begin(), words.end()), "word") +
               " in one of the 32 banks";
    }
    const auto sectors = std::ssize(unitsTouched(access, kSectorBytes));
    const double used = static_cast<double>(unitsTouched(access, 1).size()) /
                        static_cast<double>(std::max<std::int64_t>(sectors, 1) * kSectorBytes);
    return action + ": " + plural(sectors, "sector") + " of 32 B, " + formatPercent(used) + " used";
}
} // namespace

WarpView::WarpView()
{
    setAccessibleName("What one warp touches");
    setMinimumSize(260, 96);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void WarpView::setAccess(std::optional<WarpPicture> access)
{
    m_access = std::move(access);
    setAccessibleDescription(m_access ? captionOf(*m_access) : "This line touches no memory.");
    update();
}

void WarpView::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(m_access ? theme().text : theme().muted);
    painter.drawText(rect(), m_access ? Qt::AlignTop : Qt::AlignCenter,
                     fontMetrics().elidedText(accessibleDescription(), Qt::ElideRight, width()));
    if (!m_access)
        return;
    const double left = fontMetrics().horizontalAdvance("sectors") + 10;
    const QRectF lanes(left, fontMetrics().height() + 10, width() - left, 12);
    const double depth = m_access->shared ? std::max(18.0, (height() - lanes.bottom()) * 0.5) : 20;
    const QRectF memory(left, std::min(height() - depth - 1, lanes.bottom() + 90), lanes.width(), depth);
    painter.setPen(theme().muted);
    painter.drawText(QRectF(0, lanes.top() - 4, left, 20), Qt::AlignVCenter, "lanes");
    painter.drawText(QRectF(0, memory.top(), left, 20), Qt::AlignVCenter, m_access->shared ? "banks" : "sectors");

    const std::vector<QPointF> ends = m_access->shared ? paintBanks(painter, memory) : paintSectors(painter, memory);
    const double pitch = lanes.width() / kLanes;
    for (int lane = 0; lane < std::min<int>(kLanes, static_cast<int>(ends.size())); ++lane) {
        const bool active = m_access->laneOffsets[lane] >= 0;
        const QRectF box(lanes.left() + lane * pitch + 1, lanes.top(), pitch - 2, lanes.height());
        painter.fillRect(box, active ? theme().accent : theme().border);
        painter.setPen(theme().wash(theme().accent, 0.55));
        if (active)
            painter.drawLine(QPointF(box.center().x(), box.bottom()), ends[lane]);
    }
}

std::vector<QPointF> WarpView::paintSectors(QPainter& painter, const QRectF& area) const
{
    // Sectors that are not neighbours in memory stand apart.
    constexpr double apart = 0.35;
    std::map<std::int64_t, double> starts;
    double next = 0;
    for (const std::int64_t sector : unitsTouched(*m_access, kSectorBytes)) {
        next += starts.empty() || starts.contains(sector - 1) ? 0 : apart;
        starts[sector] = next++;
    }
    const double pitch = area.width() / std::max(next, 4.0);
    const auto xOf = [&](std::int64_t offset) {
        return area.left() +
               (starts[offset / kSectorBytes] + static_cast<double>(offset % kSectorBytes) / kSectorBytes) * pitch;
    };
    const double accessWidth = pitch * m_access->accessBytes / kSectorBytes;
    for (const auto& [sector, start] : starts)
        painter.fillRect(QRectF(area.left() + start * pitch, area.top(), pitch, area.height()),
                         theme().wash(theme().error, 0.16));
    std::vector<QPointF> ends;
    for (const std::int64_t offset : m_access->laneOffsets) {
        ends.emplace_back(offset >= 0 ? xOf(offset) + accessWidth / 2 : 0, area.top());
        if (offset >= 0)
            painter.fillRect(QRectF(xOf(offset), area.top(), std::max(accessWidth, 1.5), area.height()),
                             theme().series[2]);
    }
    painter.setPen(theme().muted);
    for (const auto& [sector, start] : starts)
        painter.drawRect(QRectF(area.left() + start * pitch, area.top(), pitch - 0.5, area.height()));
    return ends;
}

std::vector<QPointF> WarpView::paintBanks(QPainter& painter, const QRectF& area) const
{
    const std::array<int, kBanks> words = wordsPerBank(*m_access);
    const int unavoidable = static_cast<int>((unitsTouched(*m_access, kBankBytes).size() + kBanks - 1) / kBanks);
    const double pitch = area.width() / kBanks;
    const double level = std::min(14.0, area.height() / std::max(1, *std::max_element(words.begin(), words.end())));
    for (int bank = 0; bank < kBanks; ++bank) {
        const double x = area.left() + bank * pitch + 1;
        painter.fillRect(QRectF(x, area.top(), pitch - 2, 13), theme().wash(theme().border, 0.6));
        for (int word = 0; word < words[bank]; ++word)
            painter.fillRect(QRectF(x, area.top() + word * level, pitch - 2, level > 3 ? level - 1 : level),
                             word < unavoidable ? theme().series[2] : theme().error);
    }
    std::vector<QPointF> ends;
    for (const std::int64_t offset : m_access->laneOffsets)
        ends.emplace_back(area.left() + (static_cast<double>(offset / kBankBytes % kBanks) + 0.5) * pitch, area.top());
    return ends;
}
} // namespace ks::ui
