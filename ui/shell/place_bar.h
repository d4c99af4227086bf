#pragma once
#include "ui/widgets/theme.h"

#include <QTabBar>

namespace ks::ui {
/// A row of tabs, one of which can carry a count. Room for the count is always kept, so that no tab moves.
class PlaceBar : public QTabBar {
public:
    explicit PlaceBar(int countedTab);
    /// A count of 0 is not shown.
    void setCount(int count, Tone tone);

protected:
    [[nodiscard]] QSize tabSizeHint(int index) const override;
    void paintEvent(QPaintEvent* event) override;

private:
    int m_countedTab;
    int m_count = 0;
    Tone m_tone = Tone::Muted;
};
} // namespace ks::ui
