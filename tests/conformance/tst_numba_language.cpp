// Rows, fields, strings, dates, narrow floats and the other corners of Numba, with NumPy's results, on both devices.
#include "core/api/engine.h"
#include "core/data/arguments.h"
#include "core/data/elements.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>

namespace ks::test {
class TestNumbaLanguage : public QObject {
    Q_OBJECT
    QTemporaryDir m_cache;
    api::Engine m_engine;

    /// One thread runs the body. The kernel's parameters are the arguments, the last of which is the result.
    static api::Translation translated()
    {
        QFETCH(const QString, arguments);
        QFETCH(QString, body);
        Setup setup{.kernel = "k", .geometry = {"1", "1"}};
        QStringList names;
        for (const QString& argument : arguments.split(' ')) {
            names << argument.section('=', 0, 0);
            setup.arguments.push_back(
                data::parseArgument(names.back().toStdString(), argument.section('=', 1).toStdString()));
        }
        const QString text = "from numba.cuda import bf16\nfrom numba.cuda.fp8 import fp8_e4m3\n@cuda.jit\ndef k(" +
                             names.join(", ") + "):\n    " + body.section("\n--\n", 0, 0).replace("\n", "\n    ") +
                             "\n" + body.section("\n--\n", 1) + "\n";
        return api::translate({"k.py", text.toStdString()}, setup);
    }

    void runOn(const std::string& device)
    {
        const api::Translation translation = translated();
        const RunReport report = m_engine.run(translation, {.device = device});
        for (const Diagnostics* list : {&translation.diagnostics, &report.diagnostics}) {
            for (const Diagnostic& found : *list)
                QVERIFY2(found.severity != Severity::Error, formatDiagnostic(found).c_str());
        }
        const HostArray result = m_engine.fetch(static_cast<int>(translation.plan.buffers.size()) - 1, Stage::After);
        QStringList values;
        for (std::int64_t i = 0; i < elementCount(result.shape); ++i)
            values << QString::fromStdString(data::elementText(result, i));
        QTEST(values.join(' '), "expected");
        QFETCH(const QString, body);
        QCOMPARE(report.memory.alloc > std::ssize(translation.plan.buffers), body.contains("# allocates"));
    }

private slots:
    void initTestCase() { qputenv("KSMITH_CACHE_DIR", m_cache.path().toUtf8()); }

    void onSimulator_data()
    {
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QString>("body"); // What follows a line of "--" goes in the module.
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const char* arguments, const char* body, const char* expected) {
            QTest::newRow(name) << arguments << body << expected;
        };
        const char* rows = "a=float32:[[1,2],[3,5]] y=float64[2]:zeros";
        row("row arithmetic", rows, "y[:] = -a[0] + 2 * np.sqrt(a[1] * a[1])\ny += a[0] / 2", "5.5 9");
        row("sum of an expression", rows, "y[0] = np.sum((a[0] - a[1]) ** 2)\ny[1] = (a * a[0]).sum()", "13 18");
        row("a named expression", rows, "d = a[1] - a[0]  # allocates\na[1, 0] = 0\ny[:] = d", "2 3");
        row("overlapping rows", "y=int32:[1,2,3,4]", "y[1:] = y[:-1] + 10  # allocates", "1 11 12 13");
        row("dot and norm", rows, "y[0] = a[0] @ a[1]\ny[1] = np.linalg.norm(a[1] - 1) > 4  # allocates", "13 1");
        row("statistics", "a=float64:[2,nan,4,0] y=float64[7]:zeros",
            "y[:] = (np.nansum(a), np.nanmean(a), np.nanmin(a), np.nanmax(a), np.count_nonzero(a), a[2:].std(), "
            "a.argmax())",
            "6 2 0 4 3 2 1");
        row("sort", "y=float32:[[3,nan,-1,2],[1,0,1,-5]]", "y.sort()", "-1 2 3 nan -5 0 1 1");
        const char* bodies = "y={m:float32,at.u:int32,at.v:int32}[2]:arange";
        row("a field of every record", bodies, "y['m'][1] = y.m.sum() + 6\ny.m[0] += y['m'].shape[0]",
            "(2, 0, 0) (7, 1, 1)");
        row("nested records", bodies, "at = y[1].at\nat.u = at['v'] + 4\ny['at']['v'][0] = y[1]['at'].u",
            "(0, 0, 5) (1, 5, 1)");
        row("packed fields", "y={tag:uint8,x:float64}[2]:ones", "x = y['x']\nx[1] += x[0] + x.shape[0]",
            "(1, 1) (1, 4)");
        row("strings", "y=S4[3]:zeros",
            "y[0] = b'ab'\ny[1] = b'toolong'\ny[0], y[1] = y[1], y[0]\nif y[1] == b'ab' and y[1] < y[0] and len(y[1]) "
            "== 2:\n    y[2] = 'ok'",
            "'tool' 'ab' 'ok'");
        row("a string field", "y={n:int32,s:U3}[1]:zeros", "y[0].s = 'é!'\ny[0]['n'] = len(y[0].s)", "(2, 'é!')");
        row("dates", "d=m8[h][2]:full(36) y=M8[s][3]:zeros",
            "y[0] = np.datetime64('2024-02-28') + d[0]\ny[1] = y[0] - 2 * d[1]\ny[2] = y[0] + np.timedelta64('NaT', "
            "'s')",
            "2024-02-29T12:00:00 2024-02-26T12:00:00 NaT");
        row("durations", "d=m8[m][2]:arange(30,60) y=float64[3]:zeros",
            "total = d[0]\nfor x in d:\n    total += x\ny[:] = (total / HOUR, total > HOUR, d[0] == "
            "np.timedelta64('NaT', 'm'))\n--\nHOUR = np.timedelta64(1, 'h')",
            "2.5 1 0");
        row("bfloat16 rounds each step", "a=bfloat16:[1.0078125,256] y=float64[3]:zeros",
            "y[:] = (a[0] * a[0], a[1] + a[0] - a[1], max(a[0], -a[1]))", "1.015625 2 1.0078125");
        row("bfloat16 in memory", "y=bfloat16:[1,0,0]",
            "cuda.atomic.add(y, 0, 0.5)\ny[1] = 16777217\ny[2] = cuda.shfl_sync(1, y[0], 0)", "1.5 16800000 1.5");
        row("directed rounding", "y=float32[5]:zeros",
            "y[:] = (bf16.int2bfloat16_rz(-259), bf16.int2bfloat16_rd(-257), bf16.float2bfloat16_ru(256.5), "
            "bf16.bfloat162char_rz(300), bf16.hadd_sat(1, 1))",
            "-258 -258 258 127 1");
        row("float8 saturates", "a=float32:[1000,-0.3,17] y=float8_e4m3fn[4]:zeros",
            "y[:3] = a\ny[3] = fp8_e4m3(a[2]) * y[2]", "450 -0.3 16 260");
        row("float8 with infinity", "a=float8_e5m2:[inf,3] y=float32[2]:zeros", "y[0] = a[0]\ny[1] = a[1] * a[1]",
            "inf 8");
        row("literal sizes", "y=int64[1]:zeros",
            "y[0] = size((2, 3)) + size(4)\n--\ndef size(shape):\n    return cuda.local.array(shape, int32).size",
            "10");
        row("closures", "y=int64:[5]",
            "n = y[0]\ny[0] = twice(lambda v: v + n, 1)\n--\ndef twice(f, v):\n    return once(f, f(v))\ndef once(g, "
            "v):\n    return g(v)",
            "11");
        row("a table of functions", "y=int64:[1,-2,0]",
            "for i in range(3):\n    y[i] = LAWS[y[i]](10)\n--\nLAWS = (lambda v: v + 1, lambda v: v * v, lambda v: "
            "-v)",
            "100 100 11");
        row("addresses", "a=float32[4]:zeros y=uint64[2]:zeros",
            "y[0] = a[3:].ctypes.data - a.ctypes.data\ny[1] = cuda.shared.array(3, uint8, alignment=64).ctypes.data % "
            "64",
            "12 0");
        row("results that may be None", "y=int64:[3,-1]",
            "for i in range(2):\n    r = root(y[i])\n    if r is None:\n        r = 98\n    y[i] = r + 1\n--\ndef "
            "root(v):\n    if v "
            "> 0:\n        return v * v",
            "10 99");
        row("bit_count", "y=int32:[7,-255]", "y[0] = y[0].bit_count()\ny[1] = y[1].bit_count()", "3 8");
        row("a float in range", "y=float32:[2.9]", "for i in range(y[0]):\n    y[0] = i", "1");
    }
    void onSimulator() { runOn("sim"); }

    void compiles_data() { onSimulator_data(); }
    void compiles()
    {
        if (m_engine.machine().nvrtcVersion.empty())
            QSKIP("there is no NVRTC");
        const CompileReport report = m_engine.compile(translated(), {.arch = "sm_80"});
        QVERIFY2(report.diagnostics.empty(),
                 report.diagnostics.empty() ? "" : formatDiagnostic(report.diagnostics[0]).c_str());
    }

    void onGpu_data() { onSimulator_data(); }
    void onGpu()
    {
        if (m_engine.device("auto").id == "sim")
            QSKIP("there is no GPU");
        runOn("cuda:0");
    }
};

KS_TEST_SUITE(TestNumbaLanguage)
} // namespace ks::test
#include "tst_numba_language.moc"
