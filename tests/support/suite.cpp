#include "tests/support/suite.h"

#include <QProcess>
#include <QTemporaryDir>
#include <map>
#include <memory>

#if defined(__SANITIZE_THREAD__)
/// Qt is not built with the sanitiser, which so cannot see how Qt Test's watchdog thread is joined.
extern "C" const char* __tsan_default_suppressions()
{
    return "called_from_lib:libQt6Core.so.6\ncalled_from_lib:libQt6Test.so.6\n";
}
#endif

namespace ks::test {
namespace {
std::map<QString, SuiteFactory>& suites()
{
    static std::map<QString, SuiteFactory> registered;
    return registered;
}
} // namespace

bool registerSuite(const char* name, SuiteFactory factory) noexcept
{
    return suites().emplace(name, factory).second;
}

int runSuites(int argc, char** argv)
{
    // Tests never touch the user's cache or settings.
    const QTemporaryDir scratch;
    qputenv("KSMITH_CACHE_DIR", scratch.filePath("cache").toUtf8());
    qputenv("XDG_CONFIG_HOME", scratch.filePath("config").toUtf8());
    qputenv("XDG_STATE_HOME", scratch.filePath("state").toUtf8());
    // The programs that tests start inherit this, so every kernel's IR is verified after every pass.
    qputenv("KSMITH_VERIFY_IR", "1");

    QStringList arguments(argv, argv + argc);
    const QString only = argc > 1 && suites().contains(arguments[1]) ? arguments.takeAt(1) : QString();
    if (!only.isEmpty()) {
        // Qt 6.4's handler returns to the faulting instruction, so a crash would loop for ever rather than end the
        // test.
        arguments << "-nocrashhandler";
        return QTest::qExec(std::unique_ptr<QObject>(suites().at(only)()).get(), arguments) == 0 ? 0 : 1;
    }
    // Each class gets a process: after a skip in one's initTestCase, Qt would silently run nothing of the later ones.
    int failures = 0;
    for (const auto& suite : suites())
        failures +=
            QProcess::execute(QFile::symLinkTarget("/proc/self/exe"), QStringList(suite.first) + arguments.mid(1)) != 0;
    return failures == 0 ? 0 : 1;
}
} // namespace ks::test
