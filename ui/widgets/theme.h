// The window's colours, fonts and icons.
#pragma once
#include <QColor>
#include <QFont>
#include <QIcon>
#include <array>
#include <cstdint>
#include <functional>

class QObject;

namespace ks::ui {
/// What a colour means; the theme decides what it is.
enum class Tone : std::uint8_t { Plain, Muted, Accent, OnAccent, Good, Warning, Error };
enum class ThemeChoice : std::uint8_t { System, Light, Dark };

struct Theme {
    bool dark = false;
    QColor window, base, control, border, text, muted, accent, good, warning, error;
    QColor keyword, type, string, number, comment, function;
    std::array<QColor, 6> series;

    [[nodiscard]] QColor colour(Tone tone) const;
    /// `colour` laid thinly over the base, as a background for text.
    [[nodiscard]] QColor wash(const QColor& colour, double strength) const;
};

[[nodiscard]] const Theme& theme();
void applyTheme(ThemeChoice choice);
/// Calls `restyle` now, and after each change of theme for as long as `owner` lives.
void followTheme(QObject* owner, std::function<void()> restyle);

[[nodiscard]] QColor blend(const QColor& from, const QColor& to, double fraction);
/// A colour scale from 0 to 1 that brightens steadily, so that it also reads in grey.
[[nodiscard]] QRgb scaleColour(double fraction);
[[nodiscard]] QFont codeFont();
/// One of resources/icons, drawn at the size and in the theme of the moment.
[[nodiscard]] QIcon themedIcon(const QString& name, Tone tone = Tone::Plain);
/// The icon that goes with a verdict: a tick, a warning sign, a cross or an "i".
[[nodiscard]] QIcon toneIcon(Tone tone);
} // namespace ks::ui
