#include "ui/widgets/theme.h"

#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QPixmapCache>
#include <QSvgRenderer>

namespace ks::ui {
namespace {
class ThemedIconEngine : public QIconEngine {
public:
    ThemedIconEngine(QString name, Tone tone) : m_name(std::move(name)), m_tone(tone) {}

    [[nodiscard]] QIconEngine* clone() const override { return new ThemedIconEngine(m_name, m_tone); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override
    {
        painter->drawPixmap(rect, pixmap(rect.size() * painter->device()->devicePixelRatioF(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override
    {
        const QColor colour =
            mode == QIcon::Disabled ? blend(theme().muted, theme().window, 0.45) : theme().colour(m_tone);
        const QString key = QString("icon %1 %2 %3").arg(m_name, colour.name()).arg(size.width());
        QPixmap picture;
        if (size.isEmpty() || QPixmapCache::find(key, &picture))
            return picture;
        picture = QPixmap(size);
        picture.fill(Qt::transparent);
        if (QFile file(":/icons/" + m_name + ".svg"); file.open(QIODevice::ReadOnly)) {
            QPainter painter(&picture);
            QSvgRenderer(file.readAll().replace("currentColor", colour.name().toLatin1())).render(&painter);
        }
        QPixmapCache::insert(key, picture);
        return picture;
    }

private:
    QString m_name;
    Tone m_tone;
};
} // namespace

QIcon themedIcon(const QString& name, Tone tone)
{
    return QIcon(new ThemedIconEngine(name, tone));
}

QIcon toneIcon(Tone tone)
{
    switch (tone) {
    case Tone::Good: return themedIcon("good", tone);
    case Tone::Warning: return themedIcon("warning", tone);
    case Tone::Error: return themedIcon("error", tone);
    default: return themedIcon("info", tone);
    }
}
} // namespace ks::ui
