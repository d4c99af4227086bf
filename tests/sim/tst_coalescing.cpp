#include "core/sim/checks/coalescing.h"
#include "tests/support/suite.h"

using namespace ks;

class TestCoalescing : public QObject {
    Q_OBJECT
private slots:
    void prices_data();
    void prices();
};

void TestCoalescing::prices_data()
{
    QTest::addColumn<int>("bytes");
    QTest::addColumn<int>("start");
    QTest::addColumn<int>("stride");
    QTest::addColumn<uint>("lanes");
    QTest::addColumn<int>("sectors");
    QTest::addColumn<int>("ideal");
    QTest::addColumn<int>("conflicts");
    const uint all = sim::kAllLanes;
    QTest::newRow("a broadcast needs one sector and one pass") << 4 << 0 << 0 << all << 1 << 1 << 0;
    QTest::newRow("neighbours share sectors") << 4 << 0 << 4 << all << 4 << 4 << 0;
    QTest::newRow("an unaligned row spills into one more") << 4 << 4 << 4 << all << 5 << 4 << 0;
    QTest::newRow("order does not matter") << 4 << 124 << -4 << all << 4 << 4 << 0;
    QTest::newRow("every other float doubles both") << 4 << 0 << 8 << all << 8 << 4 << 1;
    QTest::newRow("a column pays for every lane") << 4 << 0 << 128 << all << 32 << 4 << 31;
    QTest::newRow("a padded column uses every bank") << 4 << 0 << 132 << all << 32 << 4 << 0;
    QTest::newRow("idle lanes are free") << 4 << 0 << 128 << 0xFU << 4 << 1 << 3;
    QTest::newRow("bytes of one word do not conflict") << 1 << 0 << 1 << all << 1 << 1 << 0;
    QTest::newRow("doubles go half a warp at a time") << 8 << 0 << 8 << all << 8 << 8 << 0;
    QTest::newRow("a column of doubles conflicts in each half") << 8 << 0 << 256 << all << 32 << 8 << 30;
    QTest::newRow("vectors go a quarter at a time") << 16 << 0 << 16 << all << 16 << 16 << 0;
}

void TestCoalescing::prices()
{
    QFETCH(int, bytes);
    QFETCH(int, start);
    QFETCH(int, stride);
    QFETCH(uint, lanes);
    std::array<std::int64_t, sim::kLanes> offsets{};
    for (int lane = 0; lane < sim::kLanes; ++lane)
        offsets[lane] = start + lane * stride;
    const sim::LaneAddresses access{offsets, lanes, bytes};
    QTEST(sim::countSectors(access).touched, "sectors");
    QTEST(sim::countSectors(access).ideal, "ideal");
    QTEST(sim::countBankConflicts(access), "conflicts");
}

KS_TEST_SUITE(TestCoalescing)
#include "tst_coalescing.moc"
