// ElementwiseKernel and ReductionKernel: compiled wherever there is NVRTC, and run where there is a GPU.
#include "tests/arrays/harness.h"

namespace ks::test {
class TestCupyKernels : public QObject {
    Q_OBJECT

    static Call callOf(const QString& definition, const QString& arguments)
    {
        Call call("k = cupy." + definition.toStdString() + "\n");
        for (const QString& argument : arguments.split(' ')) {
            const std::string name = argument.section('=', 0, 0).toStdString();
            if (name == "axis")
                call.setup.axis = argument.section('=', 1).toInt();
            else
                call.with(name, argument.section('=', 1).toStdString());
        }
        return call;
    }

    static void addDefinitions()
    {
        QTest::addColumn<QString>("definition");
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QList<double>>("z");
        const auto row = [](const char* name, const char* definition, const char* arguments, const QList<double>& z) {
            QTest::newRow(name) << definition << arguments << z;
        };
        row("broadcasting", "ElementwiseKernel('float32 x, float32 y', 'float32 z', 'z = (x - y) * (x - y)', 'diff')",
            "x=f4[2,2]:arange y=f4[2]:ones", {1, 0, 1, 4});
        row("placeholders and a scalar", "ElementwiseKernel('T x, T y', 'T z', 'T t = x * y; z = t + 1;')",
            "x=i2[3]:arange y=5", {1, 6, 11});
        row("a preamble",
            "ElementwiseKernel('T x', 'T z', 'z = twice(x) // why not', 'f', preamble='__device__ T twice(T v) { "
            "return 2 * v; }')",
            "x=f8[2]:arange", {0, 2});
        row("two outputs", "ElementwiseKernel('T x', 'bool odd, T z', 'odd = x & 1; z = -x', 'f')", "x=i4[3]:arange",
            {0, -1, -2});
        row("raw and the index", "ElementwiseKernel('T x, raw T y', 'T z', 'z = x + 2 * y[_ind.size() - i - 1]', 'f')",
            "x=f4[4]:arange y=f4[2,2]:arange", {6, 5, 4, 3});
        row("the index of a transposed array",
            "ElementwiseKernel('T x', 'T z', 'z = 10 * x + i + 100 * _ind.get()[0]', 'f')", "x=i8[2,2]:arange:view=.T",
            {0, 21, 112, 133});
        row("in place", "ElementwiseKernel('T x', 'T z', 'if (x > 0) z += x', 'f')", "x=f4[3]:arange z=f4[3]:ones",
            {1, 2, 3});
        row("only raw", "ElementwiseKernel('raw T x', 'raw T z', 'atomicAdd(&z[i % 2], x[i])', 'f')",
            "x=i4[5]:arange z=i4[2]:zeros size=5", {6, 4});
        row("float16", "ElementwiseKernel('T x', 'T z', 'z = max(x, T(1)) * 1.5f', 'f')", "x=f2[3]:arange",
            {1.5, 1.5, 3});
        row("complex",
            "ElementwiseKernel('complex64 x', 'float32 z', 'z = abs(x * complex<float>(3, 4)) + x.imag()', 'f')",
            "x=c8[2]:arange", {0, 5});
        row("a norm", "ReductionKernel('T x', 'T z', 'x * x', 'a + b', 'z = sqrt(a)', '0', 'norm')",
            "x=f4[2,9]:ones axis=1", {3, 3});
        row("a mean in double",
            "ReductionKernel('T x, T w', 'T z', 'x * w', 'a + b', 'z = a / (_in_ind.size() / _out_ind.size())', '0', "
            "'mean', reduce_type='double')",
            "x=f4[100001]:arange w=2", {100000});
        row("columns summed in a wider type",
            "ReductionKernel('int8 x', 'int64 z', 'x', 'a + b', 'z = a', '0', 'wide', reduce_type='int64')",
            "x=i1[5000,32]:ones axis=0", QList<double>(32, 5000));
        row("nothing to reduce", "ReductionKernel('T x', 'T z', 'x', 'a * b', 'z = a', '1', 'product')", "x=i4[0]:ones",
            {1});
        row("a struct",
            "ReductionKernel('T x', 'int64 z', 'Best{x, int(_J)}', 'b.value > a.value ? b : a', 'z = a.at', None, "
            "'argmax', "
            "reduce_type='Best', preamble='struct Best { T value; int at; };')",
            "x=f4[700,2]:arange axis=0", {699, 699});
    }

private slots:
    void compiles_data() { addDefinitions(); }
    void compiles()
    {
        QFETCH(QString, definition);
        QFETCH(QString, arguments);
        if (!hasCompiler())
            QSKIP("there is no NVRTC");
        KS_VERIFY_CLEAN(compileProblems(callOf(definition, arguments).translate()));
        if (definition.startsWith("ReductionKernel"))
            KS_VERIFY_CLEAN(compileProblems(callOf(definition, arguments).translate({.portable = true})));
    }

    void runs_data() { addDefinitions(); }
    void runs()
    {
        QFETCH(QString, definition);
        QFETCH(QString, arguments);
        QFETCH(QList<double>, z);
        if (!hasGpu())
            QSKIP("there is no GPU");
        Call call = callOf(definition, arguments);
        KS_VERIFY_CLEAN(call.run(true));
        const HostArray& got = call.result("z");
        QCOMPARE(elementCount(got.shape), z.size());
        KS_VERIFY_CLEAN(difference(got, arrayOf(got.element.dtype, got.shape, {z.begin(), z.end()}), 1e-6));
    }

    void aMistakeIsOnItsLine()
    {
        if (!hasCompiler())
            QSKIP("there is no NVRTC");
        Call call =
            callOf("ElementwiseKernel(\n    'T x', 'T z',\n    '''\n    T t = x;\n    z = missing;\n    ''', 'f')",
                   "x=f4[2]:ones");
        KS_VERIFY_CONTAINS(compileProblems(call.translate()), "kernel.py:6:");
    }

    void explainsWhatIsWrong()
    {
        const auto elementwise = [](const QString& lists, const QString& arguments) {
            return callOf("ElementwiseKernel(" + lists + ", 'z = x', 'f')", arguments);
        };
        KS_VERIFY_CONTAINS(elementwise("'float33 x', 'T z'", "x=1").diagnostic("bad-signature"),
                           "'float33 x' in in_params");
        KS_VERIFY_CONTAINS(elementwise("'T x', 'U z'", "x=f4[2]:ones").diagnostic("no-signature"),
                           "what the type U is");
        KS_VERIFY_CONTAINS(elementwise("'float32 x', 'float32 z'", "x=f8[2]:ones").diagnostic("no-signature"),
                           "'x' is float64");
        KS_VERIFY_CONTAINS(elementwise("'raw T x', 'T z'", "x=f8[2]:ones").diagnostic("missing-argument"),
                           "named size");
    }

    void theSimulatorSaysThatItNeedsAGpu()
    {
        Call call = callOf("ElementwiseKernel('T x', 'T z', 'z = x', 'f')", "x=f4[2]:ones");
        const RunReport report = sharedEngine().run(call.translate(), {.device = "sim"});
        QVERIFY(!report.hasResults && !report.diagnostics.empty());
        KS_VERIFY_CONTAINS(formatDiagnostic(report.diagnostics[0]).c_str(), "GPU");
    }

    void theArgumentsPanelListsTheInputs()
    {
        const Outline found = api::outline(
            {"k.py", "import cupy\nk = cupy.ElementwiseKernel('T x, float64 y', 'T z, raw int32 n', 'z = x', 'f')\n"});
        QStringList names;
        for (const Argument& argument :
             api::completeSetup(found.kernels.at(0), {.arguments = {{"z"}, {"stale"}}}).arguments)
            names << argument.name.c_str();
        QCOMPARE(names.join(' '), "x y n z");
    }
};

KS_TEST_SUITE(TestCupyKernels)
} // namespace ks::test
#include "tst_cupy_kernels.moc"
