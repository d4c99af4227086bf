// What the user has agreed to run.
#include "core/store/agreements.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QTemporaryDir>

using namespace ks::store;

class TestAgreements : public QObject {
    Q_OBJECT

    static QDir kept() { return {qEnvironmentVariable("XDG_STATE_HOME") + "/kernelsmith/agreed"}; }

private slots:
    void holdsForOneTextInOneFolder()
    {
        const QTemporaryDir folder;
        const std::string here = folder.path().toStdString();
        QVERIFY(!isAgreed({"command", here, "python train.py"}));
        agree({"command", here, "python train.py"});
        QVERIFY(isAgreed({"command", here + "/.", "python train.py"}));
        QVERIFY(!isAgreed({"command", here, "python train.py; true"}));
        QVERIFY(!isAgreed({"command", here + "/other", "python train.py"}));
        QVERIFY(!isAgreed({"numpy", here, "python train.py"}));
    }

    void onlyLastingAgreementsAreWritten()
    {
        const qsizetype before = kept().entryList(QDir::Files).size();
        agreeForNow({"numpy", "/a", "x + 1"});
        QVERIFY(isAgreed({"numpy", "/a", "x + 1"}));
        QCOMPARE(kept().entryList(QDir::Files).size(), before);
        agree({"numpy", "/a", "x + 2"});
        QCOMPARE(kept().entryList(QDir::Files).size(), before + 1);
    }
};

KS_TEST_SUITE(TestAgreements)
#include "tst_agreements.moc"
