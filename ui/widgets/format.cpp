#include "ui/widgets/format.h"

#include <QLocale>
#include <QStringList>
#include <cmath>

namespace ks::ui {
namespace {
QString threeDigits(double value)
{
    return QString::number(value, 'f', value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

QString scaled(double value, double step, const QStringList& units)
{
    qsizetype unit = 0;
    for (; value >= step && unit + 1 < units.size(); ++unit)
        value /= step;
    return threeDigits(value) + ' ' + units[unit];
}
} // namespace

QString formatBytes(std::int64_t bytes)
{
    if (bytes < 1024)
        return QString::number(bytes) + " B";
    return scaled(static_cast<double>(bytes) / 1024, 1024, {"KiB", "MiB", "GiB", "TiB"});
}

QString formatTime(double milliseconds)
{
    return milliseconds == 0 ? "0" : scaled(milliseconds * 1000, 1000, {"µs", "ms", "s"});
}

QString formatCount(std::int64_t count)
{
    return QLocale(QLocale::English).toString(static_cast<qlonglong>(count));
}

QString formatRate(double perSecond, const QString& unit)
{
    return scaled(perSecond, 1000, {"", "k", "M", "G", "T", "P"}) + unit;
}

QString formatPercent(double fraction)
{
    return QString::number(100 * fraction, 'f', fraction > 0 && fraction < 0.1 ? 1 : 0) + " %";
}

QString formatNumber(double value, int digits)
{
    return QString::number(value, 'g', digits);
}

QString plural(std::int64_t count, const QString& noun)
{
    return formatCount(count) + ' ' + noun + (count == 1 ? "" : "s");
}

QString plainTip(const QString& text)
{
    return text.isEmpty() ? text : "<qt>" + text.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}
} // namespace ks::ui
