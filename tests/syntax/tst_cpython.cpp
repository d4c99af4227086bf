// KSMITH_CPYTHON_STRIDE=1 compares the whole standard library; KSMITH_CPYTHON_FOLDER names another tree of files.
#include "core/frontend/python/syntax/parser.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"
#include "tests/syntax/dump.h"

#include <QProcess>
#include <QStandardPaths>

namespace {
/// CPython has its own family of nodes for patterns; ours are expressions.
void dropPatterns(std::vector<ks::syntax::Stmt>& body)
{
    for (ks::syntax::Stmt& stmt : body) {
        if (stmt.kind == ks::syntax::Stmt::Kind::Clause && stmt.text == "case")
            stmt.exprs[0] = {};
        dropPatterns(stmt.body);
        dropPatterns(stmt.orElse);
    }
}

/// Empty if the parser agrees with `expected`.
QByteArray disagreement(const QByteArray& source, const QByteArray& expected)
{
    ks::syntax::Module module = ks::syntax::parseModule({{}, source.toStdString()});
    if (!module.diagnostics.empty())
        return QByteArray::fromStdString(ks::formatDiagnostic(module.diagnostics[0]));
    dropPatterns(module.body);
    const QByteArray ours = QByteArray::fromStdString(ks::test::dump(module.body, ks::test::Spans::Show));
    if (ours == expected)
        return {};
    const auto differs = std::mismatch(ours.begin(), ours.end(), expected.begin(), expected.end()).first;
    const qsizetype from = std::max<qsizetype>(differs - ours.begin() - 80, 0);
    return "\nours:    " + ours.mid(from, 200) + "\nCPython: " + expected.mid(from, 200);
}
} // namespace

class TestCPython : public QObject {
    Q_OBJECT
private slots:
    void treesAndPlacesAgreeOnTheStandardLibrary()
    {
        const QString python = QStandardPaths::findExecutable("python3");
        if (python.isEmpty())
            QSKIP("python3 is not installed");
        QStringList arguments{QString::fromStdString(ks::test::sourcePath("tests/syntax/cpython_dump.py")),
                              qEnvironmentVariable("KSMITH_CPYTHON_STRIDE", "60")};
        if (qEnvironmentVariableIsSet("KSMITH_CPYTHON_FOLDER"))
            arguments << qEnvironmentVariable("KSMITH_CPYTHON_FOLDER");
        QProcess process;
        process.start(python, arguments);
        QVERIFY(process.waitForFinished(-1));
        QVERIFY2(process.exitCode() == 0, process.readAllStandardError().constData());

        int files = 0;
        int failures = 0;
        for (; process.canReadLine(); ++files) {
            const QList<QByteArray> header = process.readLine().trimmed().split(' ');
            const QByteArray source = process.read(header[0].toLongLong());
            const QByteArray problem = disagreement(source, process.read(header[1].toLongLong()));
            if (!problem.isEmpty() && ++failures <= 10)
                qWarning("%s: %s", header[2].constData(), problem.constData());
        }
        qInfo("compared %d files", files);
        QVERIFY(files > 0);
        QCOMPARE(failures, 0);
    }
};

KS_TEST_SUITE(TestCPython)
#include "tst_cpython.moc"
