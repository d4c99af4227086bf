#pragma once
#include <QProxyStyle>

namespace ks::ui {
/// A button with this property set is filled with the accent colour.
inline constexpr const char* kPrimaryProperty = "primary";
/// Set on a combo box that has no room for an arrow.
inline constexpr const char* kCompactProperty = "ksCompact";

/// Fusion's layout, drawn flat in the theme's colours. A style rather than a style sheet keeps palettes working.
class FlatStyle : public QProxyStyle {
public:
    FlatStyle();

    using QProxyStyle::polish;
    void polish(QWidget* widget) override;
    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override;
    void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override;
    void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                            const QWidget* widget) const override;
    int pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const override;
    QRect subElementRect(SubElement element, const QStyleOption* option, const QWidget* widget) const override;
    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* result) const override;
    QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                           const QWidget* widget) const override;
    QIcon standardIcon(StandardPixmap icon, const QStyleOption* option, const QWidget* widget) const override;
};
} // namespace ks::ui
