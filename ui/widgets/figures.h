#pragma once
#include "ui/widgets/theme.h"

#include <QWidget>
#include <vector>

namespace ks::ui {
struct Figure {
    QString caption;
    QString value;
    Tone tone = Tone::Plain;
};

/// Headline numbers, each under its caption, flowing onto as many rows as the width needs.
class Figures : public QWidget {
public:
    explicit Figures(const QString& name);
    void setFigures(std::vector<Figure> figures);

    [[nodiscard]] int heightForWidth(int width) const override;
    [[nodiscard]] QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    [[nodiscard]] QFont valueFont() const;
    [[nodiscard]] std::vector<QRect> place(int width) const;

    std::vector<Figure> m_figures;
};
} // namespace ks::ui
