#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "tests/support/paths.h"
#include "tests/ui/driver.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/heat_map.h"

namespace ks::test {
class TestDataViews : public QObject {
    Q_OBJECT

    static constexpr const char* kIdleKernel = "from numba import cuda\n@cuda.jit\ndef touch(a):\n    pass\n";

private slots:
    void showsAnyArrayBeforeAndAfter()
    {
        Driver user;
        user.load(kScaleKernel, {"x=float32[100]:arange", "factor=float32:inf", "out=float32[100]:ones"});
        user.click("Run");
        KS_VERIFY_HAS(user.read("Summary of the array"), "1 NaN  ·  99 Inf");
        user.choose("Before or after the run", "before");
        QCOMPARE(user.element(2), "out[2] = 1");
        user.choose("Array", "x:");
        KS_VERIFY_HAS(user.read("Summary of the array"), "min 0  ·  max 99  ·  mean 49.5");
        const auto& chart = user.find<ui::Chart>("Plot of the values");
        QCOMPARE(chart.contents().series[0].points[40], QPointF(40, 40));
        user.click("Histogram");
        double counted = 0;
        for (const QPointF& corner : chart.contents().series[0].points)
            counted += corner.y() / 2;
        QCOMPARE(counted, 100.0);
    }

    void slicesArraysOfManyDimensions()
    {
        Driver user;
        user.load(kIdleKernel, {"a=int32[3,5,6]:arange"});
        user.click("Run");
        user.fill("Index on axis 0", "2");
        QCOMPARE(user.element(7), "a[2, 1, 1] = 67");
        QCOMPARE(user.find<ui::HeatMap>("Image of the values").grid().most, 89.0);
        user.fill("Slice", "[:, 4, ::-1].T");
        QCOMPARE(user.element(1), "a[1, 4, 5] = 59");
        user.fill("Slice", "[9]");
        QVERIFY(!user.find("Slice").accessibleDescription().isEmpty());
        user.fill("Slice", "[0:0]");
        QCOMPARE(user.read("Selected element"), "The array is empty.");
    }

    void fetchesOnlyWhatIsShown()
    {
        Driver user;
        user.load(kIdleKernel, {"a=int32[3000000]:arange"});
        user.fill("Grid", "1");
        user.click("Run");
        QTest::keyClick(&user.find("Values"), Qt::Key_End);
        user.settle();
        QCOMPARE(user.read("Selected element"), "a[2999999] = 2999999");
        auto& chart = user.find<ui::Chart>("Plot of the values");
        QVERIFY(chart.contents().series[0].points.size() <= 1000);
        QTest::keyClick(&chart, Qt::Key_Plus);
        user.settle();
        QVERIFY(chart.contents().series[0].points.front().x() > 500'000);
    }

    void plotsKeepASpikeAndANan()
    {
        Driver user;
        user.load("import math\nfrom numba import cuda\n@cuda.jit\ndef k(a):\n    a[701, 1001] = 1000\n    a[701, 334] "
                  "= math.nan\n",
                  {"a=float32[1500,3000]:uniform"});
        user.fill("Grid", "1");
        user.click("Run");
        auto& image = user.find<ui::HeatMap>("Image of the values");
        QCOMPARE(image.grid().most, 1000.0);
        const QImage drawn = image.grab().toImage().copy(0, 0, image.width() - 105, image.height());
        for (const bool nan : {false, true}) {
            const std::vector<double>& values = image.grid().values;
            const auto cell =
                std::ranges::find_if(values, [nan](double value) { return nan ? std::isnan(value) : value == 1000; });
            QVERIFY(cell != values.end());
            const auto at = static_cast<int>(cell - values.begin());
            const QRgb colour = image.grid().picture.pixel(at % image.grid().columns, at / image.grid().columns);
            int pixels = 0;
            for (int index = 0; index < drawn.width() * drawn.height(); ++index)
                pixels += drawn.pixel(index % drawn.width(), index / drawn.width()) == colour ? 1 : 0;
            QVERIFY(pixels > 0);
        }
        user.fill("Slice", "[701]");
        const ui::ChartContents& line = user.find<ui::Chart>("Plot of the values").contents();
        QVERIFY(line.series.at(0).points.contains(QPointF(1001, 1000)));
        QCOMPARE(line.series.at(1).name, "NaN");
        QCOMPARE(line.series.at(1).points.at(0).x(), 334.0);
    }

    void savesAResult()
    {
        Driver user;
        user.loadScale();
        user.click("Run");
        user.click("Save the array");
        user.answerFileDialog(user.folder.filePath("doubled.npy"));
        QCOMPARE(data::elementAsDouble(data::loadArray(user.folder.filePath("doubled.npy").toStdString()), 99), 198.0);
    }

    void comparesWithAFile()
    {
        Driver user;
        user.load(kScaleKernel, {"x=float32[4]:arange", "factor=float32:2", "out=float32[4]:zeros"});
        user.showPanel("Compare");
        user.pick("Reference", "A file for out…");
        user.answerFileDialog(user.write("expected.csv", "0\n2\n4.5\n6\n"));
        QCOMPARE(user.read("Verdict"), "out differs from expected.csv in 1 of 4 elements.");
        QCOMPARE(user.read("First mismatches"), "out[2]|4|4.5\n");
        KS_VERIFY_HAS(user.read("Largest errors"), "Absolute error: 0.5");
        QCOMPARE(user.find<ui::HeatMap>("Difference map").grid().values, (std::vector{0.0, 0.0, 0.5, 0.0}));
        user.click("Rerun without fused multiply-add and fast math");
        KS_VERIFY_HAS(user.read("Verdict"), "do not explain it");
        user.fill("Absolute tolerance", "0.6");
        user.click("Run and compare");
        KS_VERIFY_HAS(user.read("Verdict"), "out matches");
    }

    void comparesWithAPinnedRun()
    {
        Driver user;
        user.loadScale();
        user.click("Run");
        user.showPanel("Compare");
        user.pick("Reference", "The last run's outputs, pinned");
        user.fill("factor value", "3");
        user.click("Run");
        KS_VERIFY_HAS(user.read("Verdict"), "in 99 of 100 elements");
        user.click("Who wrote this?");
        KS_VERIFY_HAS(user.read("Variables"), "out[1]|3");
    }

    void blamesFusedMultiplyAddWhenItIsToBlame()
    {
        Driver user;
        const QDir source(QString::fromStdString(sourcePath("tests/data/conformance/advice/numba-fma-residual")));
        QFile kernel(source.filePath("kernel.py"));
        QVERIFY(kernel.open(QIODevice::ReadOnly));
        user.load(kernel.readAll().toStdString(), {"u=" + source.filePath("u.npy"), "v=" + source.filePath("v.npy"),
                                                   "area=" + source.filePath("area.npy")});
        user.showPanel("Compare");
        user.fill("Absolute tolerance", "0");
        user.pick("Reference", "A file for area…");
        user.answerFileDialog(source.filePath("area.right.npy"));
        user.click("Rerun without fused multiply-add and fast math");
        KS_VERIFY_HAS(user.read("Verdict"), "Rounding explains it");
        user.click("Keep them off");
        user.click("Run");
        KS_VERIFY_HAS(user.read("Verdict"), "area matches");
    }
};
KS_TEST_SUITE(TestDataViews)
} // namespace ks::test

#include "tst_data_views.moc"
