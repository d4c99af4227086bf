// Damaged messages, in both directions, end in an error rather than a crash or a hang.
#include "core/base/wire.h"
#include "core/worker/client.h"
#include "tests/harness/harness.h"
#include "tests/support/suite.h"

#include <random>
#include <set>
#include <sys/socket.h>

namespace test = ks::test;

namespace {
std::string damageBytes(std::string bytes, std::mt19937& random)
{
    for (auto count = 1 + random() % 3; count > 0; --count) {
        constexpr std::array<char, 6> kEdges{0, 1, 2, 0x7f, '\x80', '\xff'};
        bytes[random() % bytes.size()] =
            random() % 2 == 0 ? kEdges.at(random() % kEdges.size()) : static_cast<char>(random());
    }
    return random() % 10 == 0 ? bytes.substr(0, random() % bytes.size()) : bytes;
}

/// What receive() makes of the bytes: "frame", "closed", or an Error's code.
std::string receiveFrom(const std::string& bytes)
{
    std::array<int, 2> ends{};
    ::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
    const ks::device::FileDescriptor near(ends[0]);
    ks::worker::Channel(-1, ks::device::FileDescriptor(ends[1]).get()).sendBytes(bytes);
    try {
        (void)ks::worker::Channel(near.get(), -1).receive();
        return "frame";
    } catch (const ks::worker::ChannelClosed&) {
        return "closed";
    } catch (const ks::Error& error) {
        return error.diagnostic().code;
    }
}
} // namespace

class TestProtocol : public QObject {
    Q_OBJECT
private slots:
    void aDamagedHeaderIsNeverTakenForASize()
    {
        std::array<int, 2> ends{};
        ::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
        const ks::device::FileDescriptor near(ends[0]);
        ks::worker::Channel(-1, ks::device::FileDescriptor(ends[1]).get()).send(ks::worker::Message::Reply, "payload");
        std::string frame(40, ' ');
        ks::worker::Channel(near.get(), -1).receiveBytes(frame.data(), frame.size());
        KS_COMPARE_TEXT(receiveFrom(frame), "frame");
        for (std::size_t index = 0; index < frame.size(); ++index)
            KS_COMPARE_TEXT(receiveFrom(frame.substr(0, index)), "closed");
        for (std::size_t bit = 0; bit < 256; ++bit) {
            std::string flipped = frame;
            flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ (1 << bit % 8));
            KS_COMPARE_TEXT(receiveFrom(flipped), "protocol");
        }
    }

    void damagedReportsAreReadOrRefused()
    {
        const test::Sandbox sandbox;
        ks::RunReport report = ks::api::Engine().run(test::saxpy(), {.device = "sim", .check = {true, true}});
        report.compiles.assign(1, {.resources = {{}}});
        const std::string bytes = ks::wire::encode(report);
        std::mt19937 random(4);
        std::set<std::string> outcomes;
        for (int round = 0; round < test::repetitions(5000, 500000); ++round)
            outcomes.insert(
                test::failureOf([&] { (void)ks::wire::decode<ks::RunReport>(damageBytes(bytes, random)); }).code);
        QCOMPARE(outcomes, (std::set<std::string>{"no error", "protocol"}));
    }

    void theWorkerSurvivesDamagedRequests()
    {
        using ks::worker::Message;
        const test::Sandbox sandbox;
        const test::ScopedVariable noCompiler("KSMITH_CUDA_DIR", sandbox.path("none"));
        const ks::LaunchPlan plan = test::saxpy().plan;
        const ks::RunOptions options{.device = "sim", .timeoutSeconds = 0.05};
        const ks::worker::ArrayCall view{1, ks::Stage::After, ks::ArrayLayout{{4, 4}, {4, 1}}, 4};
        const std::vector<std::pair<Message, std::string>> requests{
            {Message::Upload, ks::wire::encode(ks::worker::UploadCall{plan.buffers[0]})},
            {Message::Fetch, ks::wire::encode(view)},
            {Message::Summarise, ks::wire::encode(view)},
            {Message::Compile,
             ks::wire::encode(ks::worker::CompileCall{{.entries = plan.programs[0].entries}, "sm_90"})},
            {Message::CacheSource, ks::wire::encode(std::string("key"))}};
        ks::worker::Client client({});
        std::mt19937 random(5);
        const auto survives = [&](const std::function<void()>& call) {
            return test::failureOf(call).code != "worker-crash";
        };
        for (int round = 0; round < test::repetitions(300, 20000); ++round) {
            // The kernel's own code is left whole: a changed one is only another kernel, which tests/sim covers.
            ks::LaunchPlan damaged = plan;
            const auto damage = [&]<class T>(T& part) {
                (void)test::failureOf([&] { part = ks::wire::decode<T>(damageBytes(ks::wire::encode(part), random)); });
            };
            round % 3 == 0   ? damage(damaged.launches)
            : round % 3 == 1 ? damage(damaged.buffers)
                             : damage(damaged.programs[0].entries);
            const auto isHuge = [](const ks::Buffer& buffer) {
                return std::ranges::any_of(buffer.shape,
                                           [](std::int64_t extent) { return extent > 1 << 20 && extent < 1L << 40; });
            };
            if (std::ranges::none_of(damaged.buffers, isHuge))
                QVERIFY2(survives([&] { (void)client.run(damaged, options); }),
                         qPrintable(QString("plan %1").arg(round)));
            QVERIFY(client.run(plan, {.device = "sim"}).hasResults);
            const auto& request = requests[round % requests.size()];
            const std::string payload = damageBytes(request.second, random);
            QVERIFY2(survives([&] { client.call(request.first, payload); }),
                     qPrintable(QString("request %1").arg(round)));
        }
    }
};

KS_TEST_SUITE(TestProtocol)
#include "tst_protocol.moc"
