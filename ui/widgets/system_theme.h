#pragma once
#include <QDBusVariant>
#include <QObject>

namespace ks::ui {
/// Whether the desktop is dark: by its settings portal where there is one, else by the palette it gave Qt.
class SystemTheme : public QObject {
    Q_OBJECT
public:
    explicit SystemTheme(QObject* parent);
    [[nodiscard]] bool isDark() const { return m_dark; }

signals:
    void changed();

private slots:
    void takeSetting(const QString& group, const QString& key, const QDBusVariant& value);
    void takeColourScheme(const QDBusVariant& value);

private:
    bool m_paletteIsDark;
    bool m_dark;
};
} // namespace ks::ui
