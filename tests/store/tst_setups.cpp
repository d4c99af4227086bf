#include "tests/store/sample_run.h"
#include "tests/support/faults.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

namespace ks::test {
namespace {
/// Apostrophes stand for double quotes.
std::string setupJson(std::string text)
{
    std::replace(text.begin(), text.end(), '\'', '"');
    return text;
}
} // namespace

class TestSetups : public QObject {
    Q_OBJECT
private slots:
    void version1StillReads()
    {
        QVERIFY(store::loadSetups(sourcePath("tests/data/formats/version1.py")) == sampleSetups());
    }

    void twoWritersKeepEachOthersChanges()
    {
        const Scratch scratch;
        const std::string kernel = scratch.path("k.py");
        const auto file = [](const QString& words) {
            store::SetupFile result;
            for (const QString& word : words.split(' '))
                result.put({.name = word.left(1).toStdString(), .kernel = word.toStdString()});
            return result;
        };
        const store::SetupFile first = file("a1 b1 c1 d1 e1");
        store::saveSetupChanges(kernel, {}, first);
        store::saveSetupChanges(kernel, first, file("a2 b1 c2 e1 f2"));
        // This writer changes b, removes c and e, and adds g. The other's change to c outlives the removal.
        store::saveSetupChanges(kernel, first, file("a1 b3 d1 g3"));
        QVERIFY(store::loadSetups(kernel) == file("a2 b3 c2 f2 g3"));
    }

    void whatIsSavedLoadsBack()
    {
        const Scratch scratch;
        QVERIFY(store::loadSetups(scratch.path("k.v2.py")).setups.empty());
        store::saveSetups(scratch.path("k.v2.py"), sampleSetups());
        QCOMPARE(scratch.names(), QStringList{"k.v2.ksmith.json"});
        QVERIFY(store::loadSetups(scratch.path("k.v2.py")) == sampleSetups());
    }

    void aFileEditedByHandReads()
    {
        const store::SetupFile file = store::decodeSetups(
            setupJson("\xEF\xBB\xBF{'version': 1, /* mine */\r\n'setups': [{'name': 'a', 'block': 256, 'arguments': "
                      "[{'name': 'x', 'file': 'x.npy', 'dtype': 'f4'}, {'name': 'k', 'value': 2.5}]}]}"));
        const Setup& setup = file.setups.at(0);
        KS_COMPARE_TEXT(setup.geometry.block, "256");
        QVERIFY(setup.arguments.at(0).contents == Contents::File &&
                setup.arguments[0].element == ElementType{DType::F32});
        QVERIFY(!setup.arguments.at(1).isArray && setup.arguments[1].value == "2.5");
    }

    void mistakesAreNamed_data()
    {
        QTest::addColumn<QString>("setups");
        QTest::addColumn<QString>("cause");
        QTest::newRow("a misspelt key") << "{'blok': '1'}"
                                        << "setups[0] has the unknown key 'blok'";
        QTest::newRow("a command") << "{'via': 'ssh host'}"
                                   << "unknown key 'via'";
        QTest::newRow("a wrong type") << "{'arguments': [{'shape': 4}]}"
                                      << "setups[0].arguments[0].shape should be a list";
        QTest::newRow("a wrong choice") << "{'arguments': [{'hint': 'up'}]}"
                                        << "one of inout, in, out";
        QTest::newRow("a wrong dtype") << "{'arguments': [{'name': 'x', 'dtype': 'real'}]}"
                                       << "'x': 'real' is not a dtype";
        QTest::newRow("an overflow") << "{'axis': 4294967296}"
                                     << "axis should be smaller";
        QTest::newRow("twins") << "{'name': 'a'}, {'name': 'a'}"
                               << "two are named 'a'";
        QTest::newRow("a stray comma") << "{},"
                                       << "goes wrong at ']}'";
        QTest::newRow("deep nesting") << QString(100000, '[') + QString(100000, ']') << "should be an object";
    }
    void mistakesAreNamed()
    {
        QFETCH(QString, setups);
        QFETCH(QString, cause);
        const std::string json = setupJson("{'version': 1, 'setups': [" + setups.toStdString() + "]}");
        KS_VERIFY_CONTAINS(failureOf([&] { (void)store::decodeSetups(json); }).message, cause.toStdString());
    }

    void aNewerFileIsNeitherReadNorReplaced()
    {
        const Scratch scratch;
        const std::string newer = setupJson("{'version': 99, 'novelty': true}");
        scratch.write("k.ksmith.json", newer);
        KS_COMPARE_TEXT(failureOf([&] { (void)store::loadSetups(scratch.path("k.py")); }).code, "newer-version");
        KS_COMPARE_TEXT(failureOf([&] { store::saveSetups(scratch.path("k.py"), {}); }).code, "newer-version");
        KS_COMPARE_TEXT(scratch.read("k.ksmith.json"), newer);
    }

    void aDamagedFileIsKeptAside()
    {
        const Scratch scratch;
        scratch.write("k.ksmith.json", "{\n\n<<<<<<< HEAD\n");
        QCOMPARE(failureOf([&] { (void)store::loadSetups(scratch.path("k.py")); }).span.line, 3);
        store::saveSetups(scratch.path("k.py"), sampleSetups());
        KS_COMPARE_TEXT(scratch.read("k.ksmith.json.bak"), "{\n\n<<<<<<< HEAD\n");
    }

    void theChoiceFollowsTheKernel()
    {
        store::SetupFile file = sampleSetups();
        QCOMPARE(file.choose(), &file.setups[1]);
        QCOMPARE(file.choose("other"), file.find("bare"));
        QCOMPARE(file.choose("third"), nullptr);
        file.put({.name = "bare", .kernel = "third"});
        QCOMPARE(file.setups.size(), 2U);
        KS_COMPARE_TEXT(file.choose()->kernel, "third");
    }
};

KS_TEST_SUITE(TestSetups)
} // namespace ks::test
#include "tst_setups.moc"
