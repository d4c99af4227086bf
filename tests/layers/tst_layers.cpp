// The direction of includes between folders, as docs/architecture.md describes it.
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QDirIterator>
#include <QRegularExpression>

namespace {
/// A folder may include itself, those listed for it, and whatever they may include.
const QMap<QString, QStringList>& layerUses()
{
    const QStringList feature{"ui/bridge", "ui/widgets"};
    static const QMap<QString, QStringList> uses{
        {"core/base", {}},
        {"core/prelude", {}},
        {"core/model", {"core/base"}},
        {"core/frontend/python/syntax", {"core/base"}},
        {"core/ir", {"core/model"}},
        {"core/data", {"core/model"}},
        {"core/store", {"core/data"}},
        {"core/device", {"core/data"}},
        {"core/frontend/python/sema", {"core/frontend/python/syntax", "core/ir"}},
        {"core/cost", {"core/model"}},
        {"core/passes", {"core/ir", "core/cost"}},
        {"core/codegen", {"core/ir", "core/prelude"}},
        {"core/export", {"core/codegen"}},
        {"core/sim", {"core/ir", "core/prelude", "core/device"}},
        {"core/cuda", {"core/device", "core/store"}},
        {"core/worker", {"core/device"}},
        {"core/frontend/cuda", {"core/data", "core/ir"}},
        {"core/frontend", {"core/frontend/python/sema", "core/frontend/cuda"}},
        {"core/plan", {"core/frontend", "core/passes", "core/codegen"}},
        {"core/report", {"core/store"}},
        {"core/export_driver", {"core/export", "core/plan"}},
        {"core/record", {"core/plan", "core/store", "core/worker"}},
        {"core/api", {"core/plan", "core/export_driver", "core/record", "core/report", "core/worker"}},
        {"ui/widgets", {}},
        {"ui/bridge", {"core/api", "ui/widgets"}},
        {"ui/arguments", feature},
        {"ui/data", feature},
        {"ui/editor", feature},
        {"ui/inspect", feature},
        {"ui/library", feature},
        {"ui/profile", feature},
        {"ui/program", feature},
        {"ui/shell", {"ui/arguments", "ui/data", "ui/editor", "ui/inspect", "ui/library", "ui/profile", "ui/program"}},
        {"app/gui", {"ui/shell"}},
        {"app/cli", {"core/api"}},
        {"app/worker", {"core/worker", "core/sim", "core/cuda"}},
    };
    return uses;
}

/// The deepest listed folder that holds the file.
QString layerOf(const QString& path)
{
    QString folder = path.section('/', 0, -2);
    while (folder.count('/') > 1 && !layerUses().contains(folder))
        folder = folder.section('/', 0, -2);
    return folder;
}

bool layerReaches(const QString& from, const QString& to)
{
    // Those who call core/api see its interface, not what it is built from.
    const QStringList next = from == "core/api" ? QStringList{"core/store"} : layerUses().value(from);
    return from == to ||
           std::any_of(next.begin(), next.end(), [&](const QString& via) { return layerReaches(via, to); });
}

bool mayInclude(const QString& folder, const QString& header)
{
    static const QRegularExpression ours("^(app|core|tests|ui)/");
    static const QRegularExpression qt("^(Q[A-Z]|Qt|Qsci/)");
    if (header.contains(qt))
        return folder.startsWith("ui/") || folder == "app/gui";
    if (header.contains(".."))
        return false;
    const QString target = layerOf(header);
    const QStringList direct = layerUses().value(folder);
    return !header.contains(ours) || target == folder ||
           std::any_of(direct.begin(), direct.end(), [&](const QString& via) { return layerReaches(via, target); });
}
} // namespace

class TestLayers : public QObject {
    Q_OBJECT
private slots:
    void theRulesForbidWhatTheyShould()
    {
        QVERIFY(mayInclude("core/frontend/python/sema", "core/base/source.h"));
        QVERIFY(mayInclude("ui/editor", "core/model/setup.h"));
        QVERIFY(!mayInclude("core/ir", "core/frontend/python/sema/python_file.h"));
        QVERIFY(!mayInclude("core/api", "core/cuda/driver.h"));
        QVERIFY(!mayInclude("ui/editor", "ui/profile/panel.h"));
        QVERIFY(!mayInclude("ui/bridge", "core/frontend/python/sema/python_file.h"));
        QVERIFY(!mayInclude("core/plan", "core/api/translate.h"));
        QVERIFY(!mayInclude("core/frontend/cuda", "core/frontend/python/sema/python_file.h"));
        QVERIFY(!mayInclude("app/cli", "QString"));
    }

    void includesPointDownwards()
    {
        const QDir root(QString::fromStdString(ks::test::sourcePath("")));
        const QRegularExpression include("^#include [\"<](.+?)[\">]", QRegularExpression::MultilineOption);
        QStringList breaches;
        int includes = 0;
        for (const char* top : {"app", "core", "ui"}) {
            for (QDirIterator files(root.filePath(top), {"*.cpp", "*.h"}, QDir::Files, QDirIterator::Subdirectories);
                 files.hasNext();) {
                QFile file(files.next());
                QVERIFY(file.open(QIODevice::ReadOnly));
                const QString name = root.relativeFilePath(file.fileName());
                const QString folder = layerOf(name);
                QVERIFY2(layerUses().contains(folder), qPrintable(folder + " has no place among the layers"));
                for (const QRegularExpressionMatch& match : include.globalMatch(QString::fromUtf8(file.readAll()))) {
                    ++includes;
                    if (!mayInclude(folder, match.captured(1)))
                        breaches << name + " includes " + match.captured(1);
                }
            }
        }
        QVERIFY(includes > 0);
        QVERIFY2(breaches.empty(), qPrintable(breaches.join('\n')));
    }
};

KS_TEST_SUITE(TestLayers)
#include "tst_layers.moc"
