#include "ui/widgets/theme.h"

#include "ui/widgets/flat_style.h"
#include "ui/widgets/system_theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QPalette>
#include <QPointer>
#include <QToolTip>
#include <algorithm>
#include <vector>

namespace ks::ui {
namespace {
Theme lightTheme()
{
    return {.dark = false,
            .window = 0xf3f4f7,
            .base = 0xffffff,
            .control = 0xffffff,
            .border = 0xd9dce3,
            .text = 0x1d2330,
            .muted = 0x636c7e,
            .accent = 0x2b63d9,
            .good = 0x17804a,
            .warning = 0xa86400,
            .error = 0xcc2f3a,
            .keyword = 0x8a35c2,
            .type = 0x0b7a85,
            .string = 0x2a7d33,
            .number = 0xb4530a,
            .comment = 0x6f7889,
            .function = 0x2458c6,
            .series = {0x3b76e8, 0xf08c1e, 0x22a565, 0xb05bd8, 0x14a5b8, 0xe2557b}};
}

Theme darkTheme()
{
    return {.dark = true,
            .window = 0x20242d,
            .base = 0x171a21,
            .control = 0x2a2f3a,
            .border = 0x373d4a,
            .text = 0xdfe3ec,
            .muted = 0x939cae,
            .accent = 0x6ea2ff,
            .good = 0x56cb8c,
            .warning = 0xf0b44c,
            .error = 0xff7b82,
            .keyword = 0xcf9bff,
            .type = 0x5fd0d8,
            .string = 0x9bd67f,
            .number = 0xffab6b,
            .comment = 0x838da1,
            .function = 0x82b1ff,
            .series = {0x6ea2ff, 0xffab4d, 0x4fcf8f, 0xc98bf0, 0x45c8da, 0xff7fa1}};
}

struct ThemeState {
    Theme current = lightTheme();
    ThemeChoice choice = ThemeChoice::System;
    QPointer<SystemTheme> system;
    std::vector<std::pair<QPointer<QObject>, std::function<void()>>> followers;
};

ThemeState& themeState()
{
    static ThemeState state;
    return state;
}

QPalette paletteOf(const Theme& colours)
{
    QPalette palette(colours.control, colours.window);
    palette.setColor(QPalette::Base, colours.base);
    palette.setColor(QPalette::AlternateBase, blend(colours.base, colours.window, 0.5));
    palette.setColor(QPalette::Highlight, colours.wash(colours.accent, colours.dark ? 0.3 : 0.2));
    palette.setColor(QPalette::PlaceholderText, colours.muted);
    palette.setColor(QPalette::Link, colours.accent);
    palette.setColor(QPalette::Mid, colours.border);
    palette.setColor(QPalette::ToolTipBase, colours.control);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::HighlightedText,
                            QPalette::ToolTipText}) {
        palette.setColor(role, colours.text);
        palette.setColor(QPalette::Disabled, role, blend(colours.muted, colours.window, 0.35));
    }
    return palette;
}
} // namespace

QColor Theme::colour(Tone tone) const
{
    switch (tone) {
    case Tone::Plain: break;
    case Tone::Muted: return muted;
    case Tone::Accent: return accent;
    case Tone::OnAccent: return base;
    case Tone::Good: return good;
    case Tone::Warning: return warning;
    case Tone::Error: return error;
    }
    return text;
}

QColor Theme::wash(const QColor& colour, double strength) const
{
    return blend(base, colour, strength);
}

const Theme& theme()
{
    return themeState().current;
}

void applyTheme(ThemeChoice choice)
{
    ThemeState& state = themeState();
    if (!state.system) {
        state.system = new SystemTheme(qApp);
        QObject::connect(state.system, &SystemTheme::changed, qApp, [] { applyTheme(themeState().choice); });
        QApplication::setStyle(new FlatStyle);
    }
    state.choice = choice;
    const bool dark = choice == ThemeChoice::System ? state.system->isDark() : choice == ThemeChoice::Dark;
    state.current = dark ? darkTheme() : lightTheme();
    QApplication::setPalette(paletteOf(state.current));
    QToolTip::setPalette(QApplication::palette());
    for (const auto& [owner, restyle] : std::vector(state.followers)) {
        if (owner)
            restyle();
    }
}

void followTheme(QObject* owner, std::function<void()> restyle)
{
    auto& followers = themeState().followers;
    std::erase_if(followers, [](const auto& follower) { return follower.first.isNull(); });
    restyle();
    followers.emplace_back(owner, std::move(restyle));
}

QColor blend(const QColor& from, const QColor& to, double fraction)
{
    const auto mix = [fraction](int a, int b) { return qRound(a + (b - a) * fraction); };
    return {mix(from.red(), to.red()), mix(from.green(), to.green()), mix(from.blue(), to.blue())};
}

QRgb scaleColour(double fraction)
{
    static constexpr std::array<QRgb, 6> stops{0x1b1445, 0x3c4a9a, 0x22859a, 0x3cb57a, 0xaad647, 0xfdf07a};
    const double position = (fraction > 0 ? std::min(fraction, 1.0) : 0.0) * (stops.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
    return blend(stops[below], stops[below + 1], position - static_cast<double>(below)).rgb();
}

QFont codeFont()
{
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setFamilies({"JetBrains Mono", "DejaVu Sans Mono", font.family()});
    font.setStyleHint(QFont::Monospace);
    font.setPointSizeF(QApplication::font().pointSizeF());
    return font;
}
} // namespace ks::ui
