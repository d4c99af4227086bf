// Walks the jobs of docs/tour.md. With KSMITH_TOUR_DIR set, it saves a picture of each step there;
// KSMITH_TOUR_SIZE=1920x1080 and KSMITH_TOUR_DARK=1 change how they look.
#include "core/data/file_io.h"
#include "tests/support/paths.h"
#include "tests/support/python.h"
#include "tests/ui/driver.h"
#include "ui/bridge/session_log.h"

#include <QSettings>

namespace ks::test {
class TestTour : public QObject {
    Q_OBJECT
    using enum ui::ThemeChoice;

    static void open(Driver& user, const QString& name, const std::string& original)
    {
        const QString path = user.write(name, QByteArray::fromStdString(data::readFile(sourcePath(original))));
        user.click("Open");
        user.answerFileDialog(path);
    }

    static int rowOf(const QString& table, const QString& start)
    {
        return static_cast<int>(table.left(table.indexOf(start)).count('\n'));
    }

    static void exportAs(Driver& user, const QString& form, const QString& picture)
    {
        user.click("Export");
        user.choose("Export as", form);
        user.fill("Folder", "~/kernels");
        QTRY_VERIFY_WITH_TIMEOUT(user.find("Export").isEnabled(), 60'000);
        user.photograph(picture);
        user.fill("Folder", user.folder.path());
        user.click("Export");
        KS_VERIFY_HAS(user.read("Notice"), "Exported");
    }

private slots:
    void init() { ui::applyTheme(qEnvironmentVariableIsSet("KSMITH_TOUR_DARK") ? Dark : Light); }
    void cleanup()
    {
        ui::applyTheme(Light);
        QSettings().remove("python");
    }

    void takesAProgramToATunedExport()
    {
        KS_REQUIRE_PYTHON("numpy");
        QSettings().setValue("python", QString::fromStdString(pythonWith("numpy")));
        Driver user;
        user.bench.session().create(user.folder.filePath("acoustic.ksession"));
        open(user, "acoustic.py", "tests/data/programs/acoustic.py");
        user.showPanel("Program");
        user.photograph("open");
        user.click("Run the program");
        KS_VERIFY_HAS(user.read("Kernels of the program"), "step|50|");
        user.clickRow("Kernels of the program", rowOf(user.read("Kernels of the program"), "step|"));
        user.photograph("program");
        user.click("Open the launch");
        KS_VERIFY_HAS(user.read("Summary of the run"), "Matches ");
        user.photograph("launch");
        user.click("Find what limits it");
        KS_VERIFY_HAS(user.read("What limits it"), "(estimate)");
        user.photograph("profile");
        user.click("Tune");
        KS_VERIFY_HAS(user.read("Tuned CUDA"), "__global__");
        user.photograph("tune");
        user.click("Keep the tuned kernel");
        QVERIFY(!user.document().setup().schedule.empty());
        user.click("Check");
        KS_VERIFY_HAS(user.read("Summary of the run"), "no fault found");
        KS_VERIFY_HAS(user.read("Summary of the run"), "Matches ");
        user.photograph("checked");
        QVERIFY(user.lookUp("Export it…") != nullptr);
        exportAs(user, "CuPy module", "export");
        KS_VERIFY_HAS(QString::fromStdString(data::readFile(user.folder.filePath("step.py").toStdString())),
                      "measured=");
    }

    void takesAFormulaToPyTorch()
    {
        Driver user;
        user.pick("New", "Ufunc…");
        user.fill("Formula", "0.5 * x * (1 + math.erf(x * 0.70710678))");
        user.fill("Name", "gelu");
        user.click("bfloat16");
        user.click("float32");
        user.photograph("new-ufunc");
        user.click("Create");
        user.choose("x contents", "normal");
        user.click("Run");
        KS_VERIFY_HAS(user.read("Result summary"), "out: bfloat16[");
        user.photograph("ufunc");
        KS_VERIFY_HAS(user.document().problems().at(0).message.c_str(), "done in float64");
        exportAs(user, "PyTorch operator", "torch");
        KS_VERIFY_HAS(QString::fromStdString(data::readFile(user.folder.filePath("gelu.py").toStdString())),
                      R"(_Operand("x", "bfloat16"))");
    }

    void opensAPyTorchExtension()
    {
        Driver user;
        if (!user.hasCompiler())
            QSKIP("NVRTC is not installed");
        open(user, "rms_norm.cu", "tests/data/real_files/rms_norm.cu");
        KS_VERIFY_HAS(user.read("PTX code"), "rms_norm_kernel");
        user.photograph("extension");
        user.click("Profile");
        KS_VERIFY_HAS(user.read("Summary of the run"), "GPU");
    }

    void tunesTheMatrixProduct()
    {
        Driver user;
        user.pick("New", "Tiled matrix product");
        user.click("Tune");
        QVERIFY(!user.read("What Tune found").isEmpty());
        KS_VERIFY_HAS(user.read("Tuned CUDA"), "load_vector");
        user.click("Keep");
        KS_VERIFY_HAS(user.read("CUDA code"), "load_vector");
        user.showPanel("Compare");
        user.click("Run");
        user.pick("Reference", "The kernel naive");
        KS_VERIFY_HAS(user.read("Verdict"), "c matches the kernel naive");
    }

    void broadcastsAFormulaOfThreeInputs()
    {
        Driver user;
        user.pick("New", "Ufunc…");
        user.fill("Formula", "np.sin(x / period) * np.cos(y / period)");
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
        user.click("Follow this thread");
        KS_VERIFY_HAS(user.read("Steps"), "partial[");
    }

    void findsWhyAKernelIsSlow()
    {
        Driver user;
        ui::applyTheme(Dark);
        user.openExample("transpose.py");
        user.click("Check");
        KS_VERIFY_HAS(user.read("What one warp touches"), "32 sectors");
        user.photograph("costs");
    }
};
KS_TEST_SUITE(TestTour)
} // namespace ks::test

#include "tst_tour.moc"
