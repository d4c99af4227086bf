#include "tests/samples/samples.h"

class TestNarrowing : public QObject {
    Q_OBJECT

    /// `body` is indented by four spaces, and sees the thread's index `i`.
    static ks::test::Sample kernelWith(const std::string& body, const std::string& array = "int64[64]:arange")
    {
        return ks::test::pythonSample("@cuda.jit\ndef kernel(a, n, big):\n    i = cuda.grid(1)\n" + body + "\n",
                                      {"a=" + array, "n=int32:2147483647", "big=int64:4611686018427387905"},
                                      {"2", "32"});
    }

    static bool agreesWithoutThePass(const ks::test::Sample& sample)
    {
        return ks::test::simulateBuffers(ks::test::translateSample(sample).plan) ==
               ks::test::simulateBuffers(ks::test::translateSample(sample, {.narrowIntegers = false}).plan);
    }

private slots:
    void conformanceResultsDoNotChange_data()
    {
        QTest::addColumn<QString>("name");
        for (const std::string& name : ks::test::conformanceSampleNames()) {
            if (name.find("/cuda-") == std::string::npos)
                QTest::newRow(name.c_str()) << QString::fromStdString(name);
        }
    }

    void conformanceResultsDoNotChange()
    {
        QFETCH(QString, name);
        QVERIFY(agreesWithoutThePass(ks::test::conformanceSample(name.toStdString())));
    }

    void onlyWhatIsProvedIsSimplified_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("present");
        QTest::addColumn<QString>("absent");
        const auto row = [](const char* name, const char* body, const char* present, const char* absent) {
            QTest::newRow(name) << QString(body) << QString(present) << QString(absent);
        };
        row("thread index", "    a[i] = 1", "int i =", "wrap");
        row("guarded neighbour", "    if i > 0:\n        a[i] = a.size - i + a[i - 1] * 0", "a[i - 1]", "wrap(");
        row("unguarded neighbour", "    a[i - 1] = i", "ks::wrap(i - 1", "long long i ");
        row("early return", "    if i < 3:\n        return\n    a[i - 3] = i", "a[i - 3]", "wrap");
        row("from the end", "    a[-1] = 7", "a[a_size - 1]", "wrap");
        row("grid stride", "    for j in range(i, a.size, cuda.gridsize(1)):\n        a[j] = j", "for (int j", "wrap");
        row("natural division", "    a[i] = i // 3 + i % 5", "i / 3 + i % 5", "floor_");
        row("signed division", "    a[i] = (i - 9) // 3", "floor_div", "long long i ");
        row("power of two", "    a[i] = (i - 9) // 4", ">> 2", "floor_div");
        row("past int32", "    j = n + i\n    a[i] = j", "long long j", "int j");
        row("square", "    j = i * i * 1000000\n    a[i] = j", "long long j", "int j");
        row("doubling", "    j = 1\n    for k in range(40):\n        j += j\n    a[i] = j", "long long j", "int j");
        row("counter past its bound", "    for j in range(n - 5, n, 4):\n        a[i] += j", "long long j", "int j");
        row("small tuple", "    for j in (i, i + 1):\n        a[i] += j", "const int items[]", "Tuple");
        row("large tuple", "    for j in (i, big):\n        a[i] += j", "const long long items[]", "int j");
        row("retyped start", "    s = 0\n    for k in range(3):\n        s += 0.5\n    a[i] = s", "double s = 0.0;",
            "s_2");
        row("overflow", "    if big * 2 < 0:\n        a[i] = 5", "wrapping_mul", "big * 2");
    }

    void onlyWhatIsProvedIsSimplified()
    {
        QFETCH(QString, body);
        QFETCH(QString, present);
        QFETCH(QString, absent);
        const ks::test::Sample sample = kernelWith(body.toStdString());
        const std::string cuda = ks::test::translateSample(sample).plan.programs.at(0).cuda;
        KS_VERIFY_HAS(cuda, present.toStdString());
        KS_VERIFY_LACKS(cuda.substr(cuda.find("__global__")), absent.toStdString());
        QVERIFY(agreesWithoutThePass(sample));
    }

    void hugeArraysKeepWideIndices()
    {
        const ks::test::Sample sample =
            kernelWith("    for j in range(i, a.size, cuda.gridsize(1)):\n        a[j] = 1", "uint8[5000000000]:zeros");
        const std::string cuda = ks::test::translateSample(sample).plan.programs.at(0).cuda;
        KS_VERIFY_HAS(cuda, "long long a_size");
        KS_VERIFY_HAS(cuda, "for (long long j");
    }
};

KS_TEST_SUITE(TestNarrowing)
#include "tst_narrowing.moc"
