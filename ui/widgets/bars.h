#pragma once
#include <QWidget>
#include <optional>
#include <vector>

namespace ks::ui {
struct Bar {
    QString label;
    double share = 0;             ///< From 0 to 1.
    std::optional<double> before; ///< Drawn as a thin grey bar below.
    QString text;
    QString tip;
};

/// Labelled shares of a whole, with the largest picked out.
class Bars : public QWidget {
public:
    explicit Bars(const QString& name);
    void setBars(std::vector<Bar> bars);
    [[nodiscard]] QSize sizeHint() const override;
    [[nodiscard]] QSize minimumSizeHint() const override { return {160, sizeHint().height()}; }

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    [[nodiscard]] int pitch() const { return fontMetrics().height() + 4; }

    std::vector<Bar> m_bars;
};
} // namespace ks::ui
