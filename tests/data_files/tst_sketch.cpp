#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/data/summary.h"
#include "tests/support/faults.h"
#include "tests/support/suite.h"

#include <cmath>
#include <random>

namespace ks::test {
class TestSketch : public QObject {
    Q_OBJECT
private slots:
    void keepsSpikesAndNansWhereverTheyAre()
    {
        std::mt19937 random(1);
        const auto below = [&random](std::int64_t limit) { return static_cast<std::int64_t>(random() % limit); };
        for (int round = 0; round < 200; ++round) {
            HostArray array = data::allocateArray({DType::F64}, {30 + below(20), 30 + below(20)});
            const std::span values(reinterpret_cast<double*>(array.data.data()), array.data.size() / sizeof(double));
            for (double& value : values)
                value = static_cast<double>(below(1000)) / 1000;
            const double odd = std::array{1000.0, -1000.0, std::nan(""), HUGE_VAL}[round % 4];
            const std::int64_t offset = below(std::ssize(values));
            values[offset] = odd;
            const ArrayLayout table =
                data::applyView(denseLayout(array.shape, Order::C), round % 3 == 0 ? ".T" : "[::-1]");
            const SketchOptions options{1 + below(9), 1 + below(9), round % 8 < 4};
            const ArraySketch sketch = data::sketch(array, table, options);

            int found = 0;
            for (std::size_t index = 0; index < sketch.values.size(); ++index) {
                const Shape at = data::unravelIndex(table.shape, sketch.positions[index]);
                const std::int64_t source = table.offset + at[0] * table.strides[0] + at[1] * table.strides[1];
                QCOMPARE(sketch.values[index], values[source]);
                found += source == offset ? 1 : 0;
            }
            QCOMPARE(found, 1);
            const std::int64_t patches =
                ((table.shape[0] - 1) / options.patchRows + 1) * ((table.shape[1] - 1) / options.patchColumns + 1);
            QVERIFY(std::ssize(sketch.values) >= patches &&
                    std::ssize(sketch.values) <= patches * (options.onePerPatch ? 1 : 3));
            QCOMPARE(sketch.least, data::summarise(array).min);
            QCOMPARE(sketch.most, data::summarise(array).max);
        }
    }

    void refusesAViewOutsideTheArray()
    {
        const HostArray array = data::allocateArray({DType::U8}, {4});
        QCOMPARE(failureOf([&] { (void)data::sketch(array, {{2, 3}, {3, 1}}, {}); }).code, "bad-view");
    }

    void anArrayWithNoFiniteValueHasNoRange()
    {
        const ArraySummary summary = data::summarise(data::decodeCsv("inf\n-inf\nnan\n"));
        QVERIFY(std::isnan(summary.min) && std::isnan(summary.max) && std::isnan(summary.mean));
        QCOMPARE(summary.infinities, 2);
    }
};

KS_TEST_SUITE(TestSketch)
} // namespace ks::test
#include "tst_sketch.moc"
