#include "core/ir/library.h"
#include "core/sim/ops/host_call.h"
#include "tests/support/suite.h"

#include <cmath>

using namespace ks;

class TestLibrary : public QObject {
    Q_OBJECT
private slots:
    void hasEveryFunction();
    void specialFunctions_data();
    void specialFunctions();
};

void TestLibrary::hasEveryFunction()
{
    for (const ir::LibraryFunction& function : ir::libraryFunctions())
        QVERIFY2(sim::findLibraryCall(function.name).function, std::string(function.name).c_str());
}

void TestLibrary::specialFunctions_data()
{
    QTest::addColumn<double>("x");
    QTest::addColumn<double>("expected");
    QTest::newRow("erfinv") << 0.5 << 0.4769362762044699;
    QTest::newRow("erfcinv") << std::erfc(5.0) << 5.0;
    QTest::newRow("erfcx") << 3.0 << std::exp(9.0) * std::erfc(3.0);
    QTest::newRow("normcdfinv") << 0.975 << 1.959963984540054;
    QTest::newRow("normcdf") << 1.959963984540054 << 0.975;
    QTest::newRow("sinpi") << 1e15 + 0.5 << 1.0;
    QTest::newRow("cospi") << 7.0 << -1.0;
    QTest::newRow("rcbrt") << -8.0 << -0.5;
}

void TestLibrary::specialFunctions()
{
    QFETCH(double, x);
    sim::HostValues values{.x = {x}};
    sim::findLibraryCall(QTest::currentDataTag()).function(values);
    QTEST(values.real[0], "expected");
}

KS_TEST_SUITE(TestLibrary)
#include "tst_library.moc"
