// The kernels of exported reductions, launched as core/model/portable_kernel.h says, with all the simulator's checks.
#include "tests/arrays/harness.h"

#include <span>

namespace ks::test {
class TestPortableFolds : public QObject {
    Q_OBJECT
    static constexpr std::int64_t kRows = 12;
    static constexpr std::int64_t kLength = 600;

    /// Composes maps v -> m * v + c modulo 251, each packed as 256 * m + c: associative, and not commutative.
    static Call composition(const std::string& recipe, const std::string& initial)
    {
        Call call("@vectorize(['i4(i4, i4)'], target='cuda')\ndef f(a, b):\n"
                  "    m = (a // 256) * (b // 256) % 251\n"
                  "    return 256 * m + ((a % 256) * (b // 256) + b % 256) % 251\n");
        call.with("a", recipe).setup.reduce = true;
        call.setup.initial = initial;
        return call;
    }

    template <class T>
    static KernelArgument byValue(T value)
    {
        const auto bytes = std::as_bytes(std::span(&value, 1));
        return {.value = {bytes.begin(), bytes.end()}};
    }

    /// A buffer of `rows` by `length`, dense along the axis that the kernel wants last.
    static KernelArgument viewFor(const FoldKernel& kernel, int buffer, std::int64_t length, int foldedRank)
    {
        Shape kept(kernel.keptRank, 1);
        Shape folded(foldedRank, 1);
        kept.back() = kRows;
        folded.back() = length;
        Shape shape = kernel.lanes == 1 ? folded : kept;
        const Shape& rest = kernel.lanes == 1 ? kept : folded;
        shape.insert(shape.end(), rest.begin(), rest.end());
        return {buffer, denseLayout(shape, Order::C)};
    }

    static Launch passOf(const FoldKernel& kernel, bool hasInitial, int input, std::int64_t length, std::int64_t span)
    {
        const std::int64_t segments = (length + span - 1) / span;
        const std::int64_t threads = segments * (kernel.lanes == 1 ? kRows / kernel.vector : kRows * kernel.lanes);
        Launch launch{.entry = kernel.entry, .grid = {(threads - 1) / kernel.threads + 1}, .block = {kernel.threads}};
        if (hasInitial)
            launch.arguments.push_back(byValue(std::int32_t{777}));
        launch.arguments.insert(launch.arguments.end(), {viewFor(kernel, input, length, kernel.foldedRank),
                                                         viewFor(kernel, input == 2 ? 3 : 2, segments, 1),
                                                         viewFor(kernel, 1, 1, 1), byValue(span)});
        return launch;
    }

private slots:
    void everyKernelFoldsInOnePassOrTwo_data()
    {
        QTest::addColumn<QString>("initial");
        QTest::newRow("with an initial value") << "777";
        QTest::newRow("without") << "";
    }

    void everyKernelFoldsInOnePassOrTwo()
    {
        QFETCH(const QString, initial);
        Call general = composition("i4[2,3]:ones", initial.toStdString());
        general.setup.axis = 1;
        const PortableFold fold = general.translate({.portable = true}).portable.fold.value_or(PortableFold{});
        QCOMPARE(fold.first.size(), 5U);
        QVERIFY(!fold.commutative && fold.later.empty());
        Dice dice(1);
        for (const FoldKernel& kernel : fold.first) {
            const bool byColumns = kernel.lanes == 1;
            Values maps;
            for (std::int64_t i = 0; i < kRows * kLength; ++i)
                maps.emplace_back(256 * (1 + dice.below(250)) + dice.below(251));
            Call direct = composition("i4[1]:ones", initial.toStdString());
            direct.setup.arguments.clear();
            direct.with("a",
                        {arrayOf(DType::I32, byColumns ? Shape{kLength, kRows} : Shape{kRows, kLength}, maps), ""});
            direct.setup.axis = byColumns ? 0 : 1;
            KS_VERIFY_CLEAN(direct.run(false));

            // The last kernel of the same kind takes partial results, which need not be aligned.
            const FoldKernel& second = fold.first.at(byColumns ? 4 : 1);
            for (const std::int64_t span : {kernel.step, 32 * kernel.step}) {
                const std::int64_t segments = (kLength + span - 1) / span;
                LaunchPlan plan{general.translation.plan.programs, direct.translation.plan.buffers};
                plan.buffers.resize(2);
                for (const char* name : {"partials", "unused"})
                    plan.buffers.push_back(
                        {.name = name, .element = {DType::I32}, .shape = {kRows * segments}, .scratch = true});
                plan.launches = {passOf(kernel, fold.hasInitial, 0, kLength, span)};
                if (segments > 1)
                    plan.launches.push_back(passOf(second, fold.hasInitial, 2, segments, second.step));
                std::map<std::string, HostArray> buffers;
                KS_VERIFY_CLEAN(simulateChecked(plan, buffers));
                KS_VERIFY_CLEAN(difference(buffers["out"], direct.result()));
            }
        }
    }

    void aStrictOrderSurvivesExport()
    {
        Call call("@vectorize(['f4(f4, f4)'], target='cuda')\ndef f(a, b):\n    return a + b\n");
        call.with("a", "f4[5000]:uniform").setup.reduce = true;
        call.setup.strictOrder = true;
        KS_VERIFY_CLEAN(call.run(false));
        const std::vector<Buffer> arrays = call.translation.plan.buffers;
        const std::vector<PortableKernel> kernels = call.translate({.portable = true}).portable.kernels;
        QCOMPARE(kernels.size(), 2U);
        for (const PortableKernel& kernel : kernels) {
            QVERIFY(kernel.itemsPerBlock >= 5000);
            Shape shape(kernel.rank, 1);
            shape.back() = 5000;
            LaunchPlan plan{call.translation.plan.programs, arrays};
            plan.launches = {{.entry = kernel.entry,
                              .grid = {1},
                              .block = {kernel.threads},
                              .arguments = {{0, denseLayout(shape, Order::C)}, {1, denseLayout({1}, Order::C)}}}};
            std::map<std::string, HostArray> buffers;
            KS_VERIFY_CLEAN(simulateChecked(plan, buffers));
            KS_VERIFY_CLEAN(difference(buffers["out"], call.result()));
        }
        call.setup.axis = 0;
        const PortableFold fold = call.translate({.portable = true}).portable.fold.value_or(PortableFold{});
        QVERIFY(!fold.first.empty());
        for (const FoldKernel& kernel : fold.first)
            QVERIFY(kernel.lanes == 1 && kernel.step == 0);
    }
};

KS_TEST_SUITE(TestPortableFolds)
} // namespace ks::test
#include "tst_portable_folds.moc"
