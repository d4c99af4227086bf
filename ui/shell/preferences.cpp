#include "ui/shell/preferences.h"

#include <QApplication>
#include <QSettings>
#include <clocale>

namespace ks::ui {
namespace {
QStringList themeNames()
{
    return {"system", "light", "dark"};
}
} // namespace

void prepareApplication()
{
    QApplication::setOrganizationName("kernelsmith");
    QApplication::setApplicationName("kernelsmith");
    QApplication::setDesktopFileName("kernelsmith");
    // Qt adopts the user's locale, but numbers in code and data always have a decimal point.
    std::setlocale(LC_NUMERIC, "C"); // NOLINT(concurrency-mt-unsafe): no other thread of ours has started
    applyTheme(chosenTheme());
}

ThemeChoice chosenTheme()
{
    return static_cast<ThemeChoice>(
        std::max<qsizetype>(0, themeNames().indexOf(QSettings().value("theme").toString())));
}

void chooseTheme(ThemeChoice choice)
{
    QSettings().setValue("theme", themeNames()[static_cast<int>(choice)]);
    applyTheme(choice);
}
} // namespace ks::ui
