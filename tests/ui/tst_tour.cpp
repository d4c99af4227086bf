// Walks the jobs of docs/tour.md. With KSMITH_TOUR_DIR set, it saves the tour's pictures there.
#include "tests/ui/driver.h"

namespace ks::test {
class TestTour : public QObject {
    Q_OBJECT
private slots:
    void cleanup() { ui::applyTheme(ui::ThemeChoice::Light); }

    void makesATiledMatrixProduct()
    {
        Driver user;
        user.pick("New", "Tiled matrix product");
        user.click("Run");
        user.editor().setCursorPosition(24, 12);
        user.editor().setFirstVisibleLine(12);
        KS_VERIFY_HAS(user.read("Array"), "c: float32[256, 256]");
        user.photograph("run");

        user.showPanel("Compare");
        user.pick("Reference", "The kernel naive");
        KS_VERIFY_HAS(user.read("Verdict"), "c matches the kernel naive");
        user.showPanel("Resources");
        user.showPanel("Timing");
        user.photograph("timing");
    }

    void tunesAKernel()
    {
        Driver user;
        user.pick("New", "Tiled matrix product");
        user.click("Tune");
        QVERIFY(!user.read("What Tune found").isEmpty());
        KS_VERIFY_HAS(user.read("Tuned CUDA"), "load_vector");
        user.photograph("tune");
        user.click("Keep");
        KS_VERIFY_HAS(user.read("CUDA code"), "load_vector");
        user.showPanel("Compare");
        user.click("Run");
        user.pick("Reference", "The kernel naive");
        KS_VERIFY_HAS(user.read("Verdict"), "c matches the kernel naive");
    }

    void turnsAFormulaIntoAUfunc()
    {
        Driver user;
        user.pick("New", "Ufunc…");
        user.fill("Formula", "np.sin(x / period) * np.cos(y / period)");
        user.fill("Name", "waves");
        user.photograph("new-ufunc");
        user.click("Create");
        user.choose("x contents", "arange");
        user.fill("x shape", "600");
        user.choose("y contents", "arange");
        user.fill("y shape", "300, 1");
        user.pick("More for period", "Scalar");
        user.fill("period value", "20");
        user.click("Run");
        QCOMPARE(user.read("Result summary"), "out: float32[300, 600]");
        KS_VERIFY_HAS(user.element(20), "out[0, 20] = 0.84147");
        user.photograph("ufunc");
    }

    void findsWhyTheNumbersAreWrong()
    {
        Driver user;
        user.click("Examples");
        user.clickRow("Examples", 9);
        user.click("Open the example");
        user.showPanel("Compare");
        user.pick("Reference", "The kernel plain_sums");
        KS_VERIFY_HAS(user.read("Verdict"), "sums differs");
        user.photograph("compare");
        user.click("Who wrote this?");
        KS_VERIFY_HAS(user.read("Step"), "on line 21");
        user.photograph("thread");
        user.click("Check");
        user.clickRow("Problems", 0);
        KS_VERIFY_HAS(user.read("Problems"), "race");
        user.photograph("race");
    }

    void findsWhyAKernelIsSlow()
    {
        Driver user;
        ui::applyTheme(ui::ThemeChoice::Dark);
        user.openExample("transpose.py");
        user.click("Check");
        KS_VERIFY_HAS(user.read("What one warp touches"), "32 sectors");
        user.photograph("costs");
        user.click("Export");
        QTRY_VERIFY_WITH_TIMEOUT(user.find("Export").isEnabled(), 60'000);
        user.fill("Folder", "~/kernels/transpose");
        user.photograph("export");
    }
};
KS_TEST_SUITE(TestTour)
} // namespace ks::test

#include "tst_tour.moc"
