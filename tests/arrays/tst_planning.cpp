// Signatures, shapes, messages and the kernels that are chosen.
#include "tests/arrays/harness.h"

namespace ks::test {
namespace {
constexpr const char* kAdd =
    "@vectorize(['int32(int32, int32)', 'float32(float32, float32)', 'float64(float64, float64)'], "
    "target='cuda')\ndef add(a, b):\n    return a + b\n";
constexpr const char* kDot =
    "@guvectorize(['void(f4[:], f4[:], f4[:])'], '(n),(n)->()', target='cuda')\ndef dot(a, b, out):\n"
    "    out[0] = 0\n    for i in range(len(a)):\n        out[0] += a[i] * b[i]\n";

std::int64_t bufferBytes(const LaunchPlan& plan, bool scratch)
{
    std::int64_t bytes = 0;
    for (const Buffer& buffer : plan.buffers)
        bytes += buffer.scratch == scratch ? elementCount(buffer.shape) * buffer.element.size() : 0;
    return bytes;
}
} // namespace

class TestPlanning : public QObject {
    Q_OBJECT
private slots:
    void choosesASignature_data()
    {
        QTest::addColumn<QString>("a");
        QTest::addColumn<QString>("b");
        QTest::addColumn<QString>("chosen");
        QTest::addColumn<bool>("saysCast");
        QTest::newRow("an exact match") << "float32[4]:ones"
                                        << "float32[4]:ones"
                                        << "float32(" << false;
        QTest::newRow("a scalar fits the array") << "float32[4]:ones"
                                                 << "2.5"
                                                 << "float32(" << false;
        QTest::newRow("mixed floats widen") << "float32[4]:ones"
                                            << "float64[4]:ones"
                                            << "float64(" << true;
        QTest::newRow("int64 goes to float64") << "int64[4]:ones"
                                               << "int64[4]:ones"
                                               << "float64(" << true;
        QTest::newRow("int16 takes the first that holds it") << "int16[4]:ones"
                                                             << "1"
                                                             << "int32(" << true;
        QTest::newRow("a fraction is not cast to an integer") << "int16[4]:ones"
                                                              << "0.5"
                                                              << "float32(" << true;
    }

    void choosesASignature()
    {
        QFETCH(QString, a);
        QFETCH(QString, b);
        QFETCH(QString, chosen);
        QFETCH(bool, saysCast);
        Call call(kAdd);
        call.with("a", a.toStdString()).with("b", b.toStdString());
        QCOMPARE(call.diagnostic("safe-cast").contains("Numba refuses"), saysCast);
        QCOMPARE(QString::fromStdString(call.translation.signature).left(chosen.size()), chosen);
    }

    void infersTypes()
    {
        Call numba("@vectorize\ndef f(a, b):\n    return a * b\n");
        KS_VERIFY_CLEAN(numba.with("a", "int16[3]:arange").with("b", "float32:1.5").run(false));
        KS_VERIFY_CLEAN(difference(numba.result(), arrayOf(DType::F32, {3}, {0, 1.5, 3})));
        Call cupy("def g(a, b):\n    return a + b\nf = cupy.vectorize(g)\n");
        KS_VERIFY_CLEAN(cupy.with("a", "uint8[3]:arange").with("b", "uint8:255").run(false));
        KS_VERIFY_CLEAN(difference(cupy.result(), arrayOf(DType::U8, {3}, {255, 0, 1})));
    }

    void explainsWhatIsWrong()
    {
        const auto add = [](const char* a, const char* b) { return Call(kAdd).with("a", a).with("b", b); };
        const auto dot = [](const char* a, const char* b) { return Call(kDot).with("a", a).with("b", b); };
        KS_VERIFY_CONTAINS(add("f4[2,3]:ones", "f4[4]:ones").diagnostic("shape-mismatch"),
                           "'a' has shape (2, 3) and 'b' has shape (4,)");
        KS_VERIFY_CONTAINS(add("c8[2]:ones", "1").diagnostic("no-signature"), "takes (complex64, int64)");
        KS_VERIFY_CONTAINS(add("i4[2]:ones", "0.5").diagnostic("scalar-changed"), "becomes 0");
        KS_VERIFY_CONTAINS(add("f4[2]:ones", "1").with("out", "i4[2]:zeros").diagnostic("bad-output"), "cannot hold");
        KS_VERIFY_CONTAINS(add("f4[2,2]:ones", "1").with("out", "f4[2]:zeros").diagnostic("shape-mismatch"),
                           "the result has shape (2, 2)");
        KS_VERIFY_CONTAINS(dot("f4[2,3]:ones", "f4[4]:ones").diagnostic("shape-mismatch"), "the core axis 'n' is 3");
        KS_VERIFY_CONTAINS(dot("f4[2,3]:ones", "f4[5,3]:ones").diagnostic("shape-mismatch"), "loop shape (5,)");
        KS_VERIFY_CONTAINS(dot("f4[3]:ones", "1.0").diagnostic("shape-mismatch"), "too few axes");
        Call fold(kAdd);
        fold.with("a", "f4[2,0]:ones").setup.reduce = true;
        KS_VERIFY_CONTAINS(fold.diagnostic("empty-reduction"), "no initial value");
        fold.setup.axis = 2;
        KS_VERIFY_CONTAINS(fold.diagnostic("bad-axis"), "from -2 to 1");
    }

    void aGufuncTakesASafeCast()
    {
        Call call(kDot);
        KS_VERIFY_CLEAN(call.with("a", "int16[2,3]:arange").with("b", "f4[3]:ones").run(false));
        KS_VERIFY_CLEAN(difference(call.result(), arrayOf(DType::F32, {2}, {3, 12})));
    }

    void strictOrderFoldsFromTheLeft()
    {
        Values values(500, 1);
        values[0] = 1 << 24;
        Call call("@cuda.reduce\ndef total(a, b):\n    return a + b\n");
        call.with("a", Viewed{arrayOf(DType::F32, {500}, values)}).setup.strictOrder = true;
        KS_VERIFY_CLEAN(call.run(false));
        KS_VERIFY_CLEAN(difference(call.result(), arrayOf(DType::F32, {}, {1 << 24})));
    }

    void largeCalls_data()
    {
        QTest::addColumn<QString>("a");
        QTest::addColumn<QString>("b"); // Or, for a reduction, its axis.
        QTest::addColumn<QString>("strategy");
        QTest::newRow("contiguous") << "f4[64,64,65536]:ones"
                                    << "f4[64,64,65536]:ones"
                                    << "one dimension, and each thread handles 16 bytes";
        QTest::newRow("an odd size") << "f4[268435453]:ones"
                                     << "2"
                                     << "16 bytes";
        QTest::newRow("over 2^31 elements") << "f4[3000000000]:ones"
                                            << "2"
                                            << "16 bytes";
        QTest::newRow("a row") << "f4[16384,16384]:ones"
                               << "f4[16384]:ones"
                               << "2 dimensions, and each thread handles 16 bytes";
        QTest::newRow("transposed") << "f4[16384,16384]:ones"
                                    << "f4[16384,16384,F]:ones"
                                    << "Tiled";
        QTest::newRow("a whole sum") << "f4[268435456]:ones"
                                     << "all"
                                     << "Shuffle tree";
        QTest::newRow("a sum over 2^31") << "f4[3000000000]:ones"
                                         << "all"
                                         << "Shuffle tree";
        QTest::newRow("a sum of rows") << "f4[16384,16384]:ones"
                                       << "axis 1"
                                       << "Shuffle tree";
        QTest::newRow("a sum of columns") << "f4[16384,16384]:ones"
                                          << "axis 0"
                                          << "By columns";
        QTest::newRow("a sum of few columns") << "f4[4000000,16]:ones"
                                              << "axis 0"
                                              << "By columns";
    }

    void largeCalls()
    {
        QFETCH(QString, a);
        QFETCH(QString, b);
        QFETCH(QString, strategy);
        Call call(kAdd);
        call.with("a", a.toStdString()).setup.reduce = b.startsWith('a');
        if (b.startsWith("axis"))
            call.setup.axis = b.right(1).toInt();
        else if (!call.setup.reduce)
            call.with("b", b.toStdString());
        KS_VERIFY_CONTAINS(call.translate().strategy.c_str(), strategy);
        const LaunchPlan& plan = call.translation.plan;
        QVERIFY(100 * bufferBytes(plan, true) < bufferBytes(plan, false));
        QCOMPARE(plan.programs[0].entries[0].parameters[0].wide, a.contains("3000000000"));
        if (!hasCompiler())
            QSKIP("there is no NVRTC");
        KS_VERIFY_CLEAN(compileProblems(call.translation));
        const CompileReport compiled = sharedEngine().compile(call.translation);
        QVERIFY(compiled.ptx.text.find(".v4.") != std::string::npos);
        QCOMPARE(compiled.resources[0].stackBytes, 0);
    }

    void overTwoBillionElementsOnAGpu()
    {
        if (!hasGpu() || sharedEngine().device("auto").totalMemory < std::int64_t{6} << 30)
            QSKIP("there is no GPU with 6 GiB");
        const std::int64_t count = (std::int64_t{1} << 31) + 5;
        Call call("@vectorize(['uint8(uint8, uint8)'], target='cuda')\ndef add(a, b):\n    return a + b\n");
        call.with("a", "uint8[" + std::to_string(count) + "]:ones").with("b", "2");
        QVERIFY(sharedEngine().run(call.translate(), {}).hasResults);
        const ArrayLayout sample{{count / 1009 + 1}, {-1009}, count - 1};
        const ArraySummary summary = sharedEngine().summarise(1, Stage::After, 1, sample);
        QVERIFY(summary.min == 3 && summary.max == 3);
        call.setup.reduce = true;
        QVERIFY(sharedEngine().run(call.translate(), {}).hasResults);
        KS_VERIFY_CLEAN(difference(sharedEngine().fetch(1, Stage::After), arrayOf(DType::U8, {}, {5})));
    }

    void everyPortableKernelGivesTheSameResult_data()
    {
        QTest::addColumn<QString>("source");
        QTest::addColumn<bool>("reduce");
        QTest::newRow("a ufunc") << kAdd << false;
        QTest::newRow("a reduction") << kAdd << true;
        QTest::newRow("a gufunc") << kDot << false;
    }

    /// The kernels are planned for one size and launched, as an exported launcher would, for another.
    void everyPortableKernelGivesTheSameResult()
    {
        QFETCH(QString, source);
        QFETCH(bool, reduce);
        const bool gufunc = source == kDot;
        const std::string recipe = gufunc ? "f4[12,70]:arange" : "f4[1500]:arange";
        Call direct(source.toStdString());
        direct.with("a", recipe).with("b", gufunc ? "f4[12,70]:ones" : recipe).setup.reduce = reduce;
        KS_VERIFY_CLEAN(direct.run(false));
        Call general(source.toStdString());
        general.with("a", "f4[2,70]:ones").with("b", "f4[2,70]:ones").setup.reduce = reduce;
        QVERIFY(general.translate({.portable = true}).portable.kernels.size() > 1);
        QCOMPARE(general.translation.portable.kernels[0].tunedFor.size(), gufunc ? 3U : 0U);
        for (const PortableKernel& kernel : general.translation.portable.kernels) {
            if (kernel.isSpecial())
                continue;
            LaunchPlan plan{general.translation.plan.programs, direct.translation.plan.buffers};
            const std::int64_t items = gufunc ? 12 : 1500;
            Launch launch{
                .entry = kernel.entry, .grid = {(items - 1) / kernel.itemsPerBlock + 1}, .block = {kernel.threads}};
            for (int index = 0; index < std::ssize(plan.buffers); ++index) {
                Shape shape = plan.buffers[index].shape;
                shape.insert(shape.begin(), shape.empty() ? 1 : kernel.rank - 1, 1);
                shape.resize(gufunc ? kernel.rank + 1 : shape.size(), 1);
                launch.arguments.push_back({index, denseLayout(shape, Order::C)});
            }
            plan.launches = {launch};
            std::map<std::string, HostArray> buffers;
            KS_VERIFY_CLEAN(simulateChecked(plan, buffers));
            KS_VERIFY_CLEAN(difference(buffers["out"], direct.result()));
        }
    }
};

KS_TEST_SUITE(TestPlanning)
} // namespace ks::test
#include "tst_planning.moc"
