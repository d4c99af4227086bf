// Quantities as the window spells them, whatever the locale.
#pragma once
#include <QString>
#include <cstdint>
#include <string_view>

namespace ks::ui {
[[nodiscard]] inline QString qs(std::string_view text)
{
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// "512 B", "1.50 MiB".
[[nodiscard]] QString formatBytes(std::int64_t bytes);
/// "12.3 µs", "4.56 ms", "1.20 s".
[[nodiscard]] QString formatTime(double milliseconds);
/// "1,048,576".
[[nodiscard]] QString formatCount(std::int64_t count);
/// formatRate(2.5e12, "B/s") is "2.50 TB/s".
[[nodiscard]] QString formatRate(double perSecond, const QString& unit);
[[nodiscard]] QString formatPercent(double fraction);
[[nodiscard]] QString formatNumber(double value, int digits = 6);
/// "1 run", "2 runs".
[[nodiscard]] QString plural(std::int64_t count, const QString& noun);
/// Tool tips are HTML; this keeps the user's text from being read as markup.
[[nodiscard]] QString plainTip(const QString& text);
} // namespace ks::ui
