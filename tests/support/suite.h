// One test binary runs several Qt Test classes: `tst_sema` runs them all, `tst_sema TestLoops [Qt Test arguments]` one.
#pragma once
#include <QObject>
#include <QTest>

namespace ks::test {
using SuiteFactory = QObject* (*)();
bool registerSuite(const char* name, SuiteFactory factory) noexcept;
/// Runs the registered classes; a binary that needs a QApplication calls this from a main of its own.
int runSuites(int argc, char** argv);
} // namespace ks::test

#define KS_TEST_SUITE(Class)                                                                                           \
    [[maybe_unused]] static const bool registered##Class =                                                             \
        ks::test::registerSuite(#Class, []() -> QObject* { return new (Class); });
