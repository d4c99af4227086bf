#include "core/data/array_file.h"
#include "tests/ui/driver.h"

namespace ks::test {
class TestArguments : public QObject {
    Q_OBJECT
private slots:
    void offersHintsWithTheBytesSaved()
    {
        Driver user;
        user.loadScale();
        KS_VERIFY_HAS(user.read("Better hints"), "In for x");
        user.click("Run");
        user.showPanel("Memory");
        KS_VERIFY_HAS(user.read("Copies"), "400 B, which In would save");
        user.click("Apply the hints");
        QCOMPARE(user.read("x hint"), "In");
        QVERIFY(user.lookUp("Better hints") == nullptr);
        user.choose("out hint", "In");
        user.showPanel("Problems");
        KS_VERIFY_HAS(user.read("Problems"), "hint-mismatch");
    }

    void readsShapesAsPeopleWriteThem()
    {
        Driver user;
        user.loadScale();
        for (const auto& [text, shape] : std::vector<std::pair<QString, Shape>>{
                 {"2**10", {1024}}, {"(3, 4)", {3, 4}}, {"8x2", {8, 2}}, {"1e3", {1000}}}) {
            user.fill("x shape", text);
            QCOMPARE(user.document().setup().arguments[0].shape, shape);
        }
        user.fill("x shape", "many");
        KS_VERIFY_HAS(user.find("x shape").accessibleDescription(), "whole numbers");
        QCOMPARE(user.document().setup().arguments[0].shape, Shape{1000});
    }

    void doesNotRunWhileAFieldIsRed()
    {
        Driver user;
        user.loadScale();
        user.fill("out shape", "50 or so");
        user.click("Run");
        QVERIFY(!user.document().run());
        KS_VERIFY_HAS(user.read("Notice"), "out shape");
        user.fill("out shape", "50");
        user.click("Run");
        QCOMPARE(user.element(49), "out[49] = 98");
    }

    void keepsChoicesWhileTheHeaderIsRetyped()
    {
        Driver user;
        user.loadScale();
        user.editor().setCursorPosition(3, 19);
        user.type("\b\b\b\b\b\b");
        user.type("factor");
        user.editor().setCursorPosition(3, 9);
        user.type("d");
        QCOMPARE(user.read("Kernel"), "scaled");
        QCOMPARE(user.read("factor value"), "2");
        QCOMPARE(user.read("x contents"), "arange");
    }

    void usesTheGridAndOptionsThatAreSet()
    {
        Driver user;
        user.loadScale();
        user.fill("Block", "8");
        QCOMPARE(user.find<QLineEdit>("Grid").placeholderText(), "automatic: 13");
        user.fill("Grid", "1");
        user.click("Run");
        QCOMPARE(user.element(7), "out[7] = 14");
        QCOMPARE(user.element(8), "out[8] = 0");

        user.click("Compile options");
        user.choose("Fast math", "on");
        user.fill("Register cap", "32");
        user.click("Compile options");
        QCOMPARE(user.read("Compile options summary"), "32 registers, fast math on");
        QCOMPARE(user.document().translated()->program()->options.fastMath, std::optional(true));
    }

    void savesNamedSetupsBesideTheFile()
    {
        Driver user;
        const QString path = user.write("scale.py", kScaleKernel);
        user.click("Open");
        user.answerFileDialog(path);
        user.fill("x shape", "11");
        user.pick("Set-ups", "New set-up from this one…");
        user.fill("New set-up", "large");
        user.click("OK");
        store::saveSetupChanges(path.toStdString(), {}, {{{.name = "from ksmith"}}, "from ksmith"});
        user.fill("x shape", "5000");
        user.choose("Set-up", "default");
        QCOMPARE(user.read("x shape"), "11");
        user.command("File", "Close");
        const store::SetupFile saved = store::loadSetups(path.toStdString());
        QCOMPARE(saved.find("large")->arguments[0].shape, Shape{5000});
        QCOMPARE(saved.current, std::string("default"));
        QVERIFY(saved.find("from ksmith") != nullptr);
    }

    void takesDroppedFiles()
    {
        Driver user;
        user.load(kScaleKernel, {"x=float32[3]:ones", "factor=float32:2", "out=float32[3]:zeros"});
        user.drop("Argument x", user.write("größen 1.csv", "size\n1.5\n2.5\n4\n"));
        QCOMPARE(user.find("x contents").accessibleDescription(), "größen 1.csv");
        user.click("Run");
        QCOMPARE(user.element(1), "out[1] = 5");

        const QString npy = user.folder.filePath("x.npy");
        data::saveArray(npy.toStdString(), data::decodeCsv("7\n8\n9\n", {}, DType::I16));
        user.drop("Argument x", npy);
        QCOMPARE(user.read("x dtype"), "int16");
        user.click("Run");
        QCOMPARE(user.element(2), "out[2] = 18");

        user.drop("Argument x", user.write("broken.npy", "\x93NUMPY\x01"));
        KS_VERIFY_HAS(user.read("Problem with the arguments"), "broken.npy");
    }

    void takesADroppedImage()
    {
        Driver user;
        user.load("from numba import cuda\n@cuda.jit\ndef flip(a, out):\n    x, y = cuda.grid(2)\n    if y < 2 and x < "
                  "3:\n        out[y, x] = 255 - a[y, x]\n",
                  {"a=int32[2,3]:zeros", "out=int32[2,3]:zeros"});
        QImage image(3, 2, QImage::Format_RGB32);
        image.fill(Qt::black);
        image.setPixel(1, 1, qRgb(200, 200, 200));
        QVERIFY(image.save(user.folder.filePath("grey.png")));
        user.drop("Argument a", user.folder.filePath("grey.png"));
        QCOMPARE(user.read("a shape"), "2, 3");
        user.click("Run");
        QCOMPARE(user.element(4), "out[1, 1] = 55");
    }

    void chainsLaunches()
    {
        Driver user;
        user.loadScale();
        user.click("Chain of launches…");
        user.fill("Repeat of launch 1", "3");
        user.fill("Swap of launch 1", "x");
        QVERIFY(!user.find("Use this chain").isEnabled());
        user.fill("Swap of launch 1", "x, out");
        user.click("Use this chain");
        QCOMPARE(user.read("Chain"), "1. scale, 3 times");
        user.click("Run");
        user.choose("Array", "out");
        QCOMPARE(user.element(1), "out[1] = 8");
    }

    void showsAUfuncsSignatureShapeAndStrategy()
    {
        Driver user;
        user.openExample("ripple.py");
        KS_VERIFY_HAS(user.read("Signature"), "float32");
        QCOMPARE(user.read("Result summary"), "out: float32[384, 512]");
        user.click("Pass an out array");
        user.choose("out dtype", "float64");
        QCOMPARE(user.read("Result summary"), "out: float64[384, 512]");
        user.click("Pass an out array");
        QVERIFY(!user.read("Strategy").isEmpty());
        user.fill("y shape", "384");
        KS_VERIFY_HAS(user.read("Problem with the arguments"), "(512,)");
        KS_VERIFY_HAS(user.read("Problem with the arguments"), "(384,)");
    }

    void instantiatesATemplate()
    {
        Driver user;
        if (!user.hasCompiler())
            QSKIP("NVRTC is not installed.");
        user.openExample("warp_sum.cu");
        user.click("Compile options");
        QCOMPARE(user.read("Template arguments"), "float");
        user.fill("Template arguments", "double");
        user.click("Compile options");
        user.choose("values dtype", "float64");
        user.pick("More for values", "Give every array this dtype");
        user.showPanel("PTX");
        KS_VERIFY_HAS(user.read("PTX code"), "add.f64");
        QVERIFY(!hasErrors(user.document().problems()));
    }

    void reducesAlongAnAxis()
    {
        Driver user;
        user.load("from numba import vectorize\n@vectorize(['int32(int32, int32)'], target='cuda')\ndef add(a, b):\n   "
                  " return a + b\n",
                  {"a=int32[2,3]:arange", "b=int32[3]:ones"});
        user.click("Reduce one array with it");
        user.click("Run");
        QCOMPARE(user.element(0), "out[()] = 15");
        user.fill("Axis", "1");
        user.click("Run");
        QCOMPARE(user.element(1), "out[1] = 12");
    }
};
KS_TEST_SUITE(TestArguments)
} // namespace ks::test

#include "tst_arguments.moc"
