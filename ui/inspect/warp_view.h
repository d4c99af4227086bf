#pragma once
#include "core/model/check_report.h"

#include <QWidget>

namespace ks::ui {
/// One warp's 32 lanes, joined to the sectors of global memory or the banks of shared memory that they touch.
class WarpView : public QWidget {
public:
    WarpView();
    void setAccess(std::optional<WarpPicture> access);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    /// Each draws the memory in `area` and returns where the lanes' lines end.
    std::vector<QPointF> paintSectors(QPainter& painter, const QRectF& area) const;
    std::vector<QPointF> paintBanks(QPainter& painter, const QRectF& area) const;

    std::optional<WarpPicture> m_access;
};
} // namespace ks::ui
