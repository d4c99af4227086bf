#include "tests/ui/driver.h"
#include "ui/bridge/devices.h"
#include "ui/bridge/runner.h"

namespace ks::test {
class TestMainJob : public QObject {
    Q_OBJECT
private slots:
    void typesAKernelSetsItUpAndReadsTheResult()
    {
        Driver user;
        user.type("from numba import cuda\n\n@cuda.jit\ndef axpy(a, x, y, out):\ni = cuda.grid(1)\nif i < "
                  "out.size:\nout[i] = a * x[i] + y[i]\n");
        KS_VERIFY_HAS(user.read("Editor"), "    if i < out.size:\n        out[i] = a * x[i] + y[i]\n");
        user.choose("a dtype", "float64");
        user.fill("a value", "2.5");
        for (const QString name : {"x", "y", "out"}) {
            user.choose(name + " dtype", "float64");
            user.fill(name + " shape", "1000");
            user.choose(name + " hint", name == "out" ? "Out" : "In");
        }
        user.choose("x contents", "arange");
        user.choose("y contents", "ones");
        KS_VERIFY_HAS(user.read("CUDA code"), "__global__");
        KS_VERIFY_HAS(user.read("CUDA code"), "double*");

        user.click("Run");
        QCOMPARE(user.element(7), "out[7] = 18.5");
        KS_VERIFY_HAS(user.read("Summary of the array"), "max 2498.5");
        KS_VERIFY_HAS(user.read("About the device"), "simulator");
        user.showPanel("Timing");
        KS_VERIFY_HAS(user.read("Times"), "not a GPU's");
        KS_VERIFY_HAS(user.read("Timeline"), "Copy in, Kernel, Copy out");
        user.showPanel("Memory");
        KS_VERIFY_HAS(user.read("Copies"), "x|7.81 KiB|0 B|\ny|7.81 KiB|0 B|\nout|0 B|7.81 KiB|");
        KS_VERIFY_HAS(user.read("Memory counters"), "Live: 0 B; alloc: 3; free: 3; mi_alloc: 3; mi_free: 3");
    }

    void runsOnAGpu()
    {
        Driver user;
        const ui::Device first = user.bench.devices().all().front();
        if (!first.isGpu() || !first.info.supported)
            QSKIP("There is no GPU.");
        user.loadScale();
        user.choose("Device", first.title());
        user.click("Run");
        QCOMPARE(user.element(9), "out[9] = 18");
        KS_VERIFY_HAS(user.read("Status"), first.title() + ": kernel");
        user.click("Profile");
        KS_VERIFY_HAS(user.read("Profile figures"), "of the bandwidth");
    }

    void showsAnErrorOnItsLineAndKeepsTheLastCode()
    {
        Driver user;
        user.loadScale();
        user.editor().setCursorPosition(6, 30);
        user.type(" + missing");
        KS_VERIFY_HAS(user.read("Advice for this line"), "missing");
        KS_VERIFY_HAS(user.read("About the code"), "last code that had no errors");
        user.editor().setCursorPosition(0, 0);
        user.click("Run");
        KS_VERIFY_HAS(user.read("Problems"), "|7|");
        KS_VERIFY_HAS(user.editor().annotation(6), "missing");
        user.clickRow("Problems", 0);
        QCOMPARE(user.editor().cursorLine(), 7);
    }

    void showsWhatTheKernelPrints()
    {
        Driver user;
        user.load("from numba import cuda\n@cuda.jit\ndef hello(x):\n    if cuda.grid(1) == 3:\n        "
                  "print('<b>thread', x[3])\n",
                  {"x=int32[8]:arange"});
        user.click("Run");
        user.showPanel("Output");
        QCOMPARE(user.read("Printed output"), "<b>thread 3\n");
    }

    void recoversFromAnEndlessKernel()
    {
        Driver user;
        user.load("from numba import cuda\n@cuda.jit\ndef spin(x):\n    while x[0] >= 0:\n        x[1] += 1\n",
                  {"x=int32[2]:zeros"});
        QTest::mouseClick(&user.find("Run"), Qt::LeftButton);
        QTRY_VERIFY(user.lookUp("Progress") != nullptr);
        QTest::qWait(200);
        user.click("Stop");
        KS_VERIFY_HAS(user.read("Status").toLower(), "stopped");

        user.click("Run options");
        user.fill("Time limit", "1");
        user.click("Run options");
        user.click("Run");
        KS_VERIFY_HAS(user.read("Problems"), "timeout");

        user.loadScale();
        user.click("Run");
        QCOMPARE(user.element(4), "out[4] = 8");
    }

    void closesWhileAKernelRuns()
    {
        auto user = std::make_unique<Driver>();
        user->load("from numba import cuda\n@cuda.jit\ndef spin(x):\n    while x[0] >= 0:\n        x[1] += 1\n",
                   {"x=int32[2]:zeros"});
        user->document().editSetup([](Setup& setup) { setup.timeoutSeconds = 86400; });
        QTest::mouseClick(&user->find("Run"), Qt::LeftButton);
        QTest::qWait(200);
        QVERIFY(user->bench.runner().isBusy());
        user.reset();
    }

    void saysThatCudaNeedsAGpu()
    {
        Driver user;
        user.openExample("vector_add.cu");
        QCOMPARE(user.read("n dtype"), "int32");
        user.click("Run");
        KS_VERIFY_HAS(user.read("Problem"), "GPU");
    }

    void listsInspectsAndClearsTheCache()
    {
        Driver user;
        if (!user.hasCompiler())
            QSKIP("NVRTC is not installed.");
        user.loadScale();
        user.showPanel("Cache");
        user.click("Clear the cache");
        user.click("Clear");
        QVERIFY(user.lookUp("Cached kernels") == nullptr);
        user.choose("x dtype", "int32");
        KS_VERIFY_HAS(user.read("Status"), "Cache miss");
        QCOMPARE(user.read("Cached kernels").count('\n'), 1);
        KS_VERIFY_HAS(user.read("Source of the cached kernel"), "scale");
        user.fill("factor value", "3");
        KS_VERIFY_HAS(user.read("Status"), "Cache hit");
        user.click("Remove the entry");
        QVERIFY(user.lookUp("Cached kernels") == nullptr);
    }
};
KS_TEST_SUITE(TestMainJob)
} // namespace ks::test

#include "tst_main_job.moc"
