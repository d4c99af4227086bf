#include "core/base/wire.h"
#include "core/model/launch_plan.h"
#include "tests/support/suite.h"

class TestWire : public QObject {
    Q_OBJECT
private slots:
    void nestedValuesSurviveTheTrip()
    {
        const ks::Diagnostic sent{
            .code = "race", .span = {3, 1, 3, 9}, .message = "é", .notes = {{"k.py", {}, "here"}}};
        QVERIFY(ks::wire::decode<ks::Diagnostic>(ks::wire::encode(sent)) == sent);
    }

    void everyTruncationIsRefused()
    {
        ks::LaunchPlan plan;
        plan.buffers.push_back({.name = "x", .shape = {2}, .data = std::make_shared<ks::HostArray>()});
        const std::string bytes = ks::wire::encode(plan);
        for (std::size_t size = 0; size < bytes.size(); ++size)
            QVERIFY_THROWS_EXCEPTION(ks::Error, (void)ks::wire::decode<ks::LaunchPlan>(bytes.substr(0, size)));
    }

    void aHugeCountReservesNothing()
    {
        QVERIFY_THROWS_EXCEPTION(ks::Error, (void)ks::wire::decode<ks::Shape>(std::string(8, '\x7f')));
    }
};

KS_TEST_SUITE(TestWire)
#include "tst_wire.moc"
