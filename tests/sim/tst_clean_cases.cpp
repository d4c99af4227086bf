#include "core/base/codes.h"
#include "core/data/arguments.h"
#include "core/data/source_file.h"
#include "tests/sim/harness.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

using namespace ks;
using namespace ks::test;

/// The conformance suite compares the cases' values. Here they show that watching a correct kernel neither accuses
/// it nor changes what it computes.
class TestCleanCases : public QObject {
    Q_OBJECT
private slots:
    void cases_data();
    void cases();
};

namespace {
std::string joinedExtents(const QJsonValue& extents)
{
    return extents.toVariant().toStringList().join(',').toStdString();
}

Setup caseSetup(const QJsonObject& json)
{
    Setup setup{.kernel = json["kernel"].toString().toStdString(),
                .geometry = {joinedExtents(json["grid"]), joinedExtents(json["block"]), json["shared"].toInteger()},
                .reduce = json["reduce"].toBool()};
    const QJsonObject arguments = json["args"].toObject();
    for (const QString& name : arguments.keys()) {
        Argument argument = data::parseArgument(name.toStdString(), arguments[name].toString().toStdString());
        argument.intent = parseIntent(json["hints"][name].toString().toStdString()).value_or(Intent::InOut);
        setup.arguments.push_back(std::move(argument));
    }
    return setup;
}
} // namespace

void TestCleanCases::cases_data()
{
    QTest::addColumn<QString>("folder");
    for (const char* group : {"cases", "reports"}) {
        const QDir parent(QString::fromStdString(sourcePath(std::string("tests/data/conformance/") + group)));
        for (const QString& name : parent.entryList(QDir::Dirs | QDir::NoDotAndDotDot)) {
            if (parent.exists(name + "/kernel.py"))
                QTest::newRow(qPrintable(name)) << parent.filePath(name);
        }
    }
}

void TestCleanCases::cases()
{
    QFETCH(QString, folder);
    QFile description(folder + "/case.json");
    QVERIFY(description.open(QIODevice::ReadOnly));
    const LaunchPlan plan = planOf(data::loadSource(folder.toStdString() + "/kernel.py").source,
                                   caseSetup(QJsonDocument::fromJson(description.readAll()).object()));
    const SimResult plain = simulated(plan, {}, {.threads = 1});
    const SimResult watched = simulated(plan, {.findFaults = true, .countCosts = true, .traceThread = ThreadId{}},
                                        {.threads = 1, .wideVectors = false});
    // These cases are about wrapping, and so earn the warning that it happens.
    const QMap<QString, std::string> meant{{"numba-float16", codes::kStoreOverflow},
                                           {"numba-grid-sync", codes::kNegativeIndex},
                                           {"numba-int-widening", codes::kStoreOverflow},
                                           {"numba-negative-index", codes::kNegativeIndex},
                                           {"ufunc-unsigned-wrap", codes::kStoreOverflow}};
    const std::string code = meant.value(QTest::currentDataTag());
    QCOMPARE(watched.diagnostics.empty(), code.empty());
    for (const Diagnostic& found : watched.diagnostics)
        QVERIFY2(found.code == code && found.severity == Severity::Warning, qPrintable(watched.text()));
    QVERIFY(plain.finished && watched.finished);
    QVERIFY(plain.memory == watched.memory);
    QVERIFY(!watched.check.costs.empty());
    QVERIFY(!watched.check.trace.empty());
}

KS_TEST_SUITE(TestCleanCases)
#include "tst_clean_cases.moc"
