#include "ui/bridge/file_filters.h"

#include "core/data/array_file.h"

#include <QStringList>

namespace ks::ui {
namespace {
QString patternsOf(const data::ArrayFormat& format)
{
    QStringList patterns;
    for (const std::string_view extension : format.extensions)
        patterns << '*' + QString::fromUtf8(extension);
    return patterns.join(' ');
}
} // namespace

QString filterForOpeningArrays()
{
    QStringList patterns;
    for (const data::ArrayFormat& format : data::arrayFormats())
        patterns << patternsOf(format);
    return "Arrays and images (" + patterns.join(' ') + ");;All files (*)";
}

QString filterForSavingArrays()
{
    QStringList filters;
    for (const data::ArrayFormat& format : data::arrayFormats()) {
        if (format.save)
            filters << QString::fromUtf8(format.name) + " (" + patternsOf(format) + ')';
    }
    return filters.join(";;");
}
} // namespace ks::ui
