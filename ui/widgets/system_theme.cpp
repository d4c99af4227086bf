#include "ui/widgets/system_theme.h"

#include <QApplication>
#include <QDBusConnection>
#include <QDBusMessage>
#include <QPalette>

namespace ks::ui {
namespace {
constexpr const char* kAppearanceGroup = "org.freedesktop.appearance";
constexpr const char* kColourSchemeKey = "color-scheme";
} // namespace

SystemTheme::SystemTheme(QObject* parent)
    : QObject(parent), m_paletteIsDark(QApplication::palette().window().color().lightness() < 128),
      m_dark(m_paletteIsDark)
{
    // With no bus running, asking for one would start it.
    if (qEnvironmentVariableIsEmpty("DBUS_SESSION_BUS_ADDRESS") || QApplication::platformName() == "offscreen")
        return;
    const QString path = "/org/freedesktop/portal/desktop";
    const QString interface = "org.freedesktop.portal.Settings";
    QDBusConnection bus = QDBusConnection::sessionBus();
    bus.connect({}, path, interface, "SettingChanged", this, SLOT(takeSetting(QString, QString, QDBusVariant)));
    QDBusMessage read = QDBusMessage::createMethodCall("org.freedesktop.portal.Desktop", path, interface, "Read");
    read << kAppearanceGroup << kColourSchemeKey;
    bus.callWithCallback(read, this, SLOT(takeColourScheme(QDBusVariant)));
}

void SystemTheme::takeSetting(const QString& group, const QString& key, const QDBusVariant& value)
{
    if (group == kAppearanceGroup && key == kColourSchemeKey)
        takeColourScheme(value);
}

void SystemTheme::takeColourScheme(const QDBusVariant& value)
{
    // "Read" wraps its answer twice. 0 is no preference, 1 dark and 2 light.
    QVariant scheme = value.variant();
    if (scheme.metaType() == QMetaType::fromType<QDBusVariant>())
        scheme = scheme.value<QDBusVariant>().variant();
    const bool dark = scheme.toUInt() == 0 ? m_paletteIsDark : scheme.toUInt() == 1;
    if (std::exchange(m_dark, dark) != dark)
        emit changed();
}
} // namespace ks::ui
