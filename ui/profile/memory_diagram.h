#pragma once
#include "core/api/session.h"

#include <QWidget>

namespace ks::ui {
/// The memory levels one above another, each filled as far as it is busy, with bands between them as wide as their
/// traffic.
class MemoryDiagram : public QWidget {
public:
    MemoryDiagram();
    void setStages(std::vector<api::MemoryStage> stages);
    [[nodiscard]] QSize sizeHint() const override;
    [[nodiscard]] QSize minimumSizeHint() const override { return {200, sizeHint().height()}; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::vector<api::MemoryStage> m_stages;
};
} // namespace ks::ui
