// An export's special kernels are written for one shape, and give the app's results for others.
#include "core/base/codes.h"
#include "core/data/file_io.h"
#include "tests/arrays/special_launches.h"
#include "tests/support/paths.h"

#include <algorithm>

namespace ks::test {
class TestSpecialKernels : public QObject {
    Q_OBJECT
    using Shapes = std::vector<Shape>;

    static Call callOf(const std::string& kernel, const std::string& names, const Shapes& shapes, Order order)
    {
        Call call(data::readFile(sourcePath("tests/data/everyday/arrays.py")));
        call.setup.kernel = kernel;
        const QStringList parameters = QString::fromStdString(names).split(' ');
        Dice dice(1);
        for (std::size_t k = 0; k < shapes.size(); ++k) {
            HostArray array = randomArray(dice, DType::F32, shapes[k], 5);
            array.order = k + 1 == shapes.size() ? order : Order::C;
            call.with(parameters[static_cast<int>(k)].toStdString(), Viewed{array});
        }
        return call;
    }

    /// Every special kernel must take one of the calls, and give the app's result for each that it takes.
    static void compare(const std::string& kernel, const std::string& names, const std::vector<Shapes>& calls,
                        Order order = Order::C)
    {
        Call general = callOf(kernel, names, calls[0], order);
        const api::Translation& exported = general.translate({.portable = true, .measured = false});
        std::set<int> launched;
        for (const Shapes& shapes : calls) {
            Call direct = callOf(kernel, names, shapes, order);
            direct.setup.strictOrder = true;
            KS_VERIFY_CLEAN(direct.run(false));
            KS_VERIFY_CLEAN(trySpecialKernels(exported, direct, launched));
        }
        QVERIFY(!launched.empty());
        QCOMPARE(std::ssize(launched), std::ranges::count_if(exported.portable.kernels, &PortableKernel::isSpecial));
        if (hasCompiler())
            QCOMPARE(compileProblems(exported), "");
    }

private slots:
    void matrixProducts()
    {
        compare("product", "a b",
                {{{48, 48}, {48, 48}},
                 {{5, 3, 4}, {5, 4, 2}},
                 {{3, 9, 16}, {16, 13}},
                 {{1, 1}, {1, 1}},
                 {{131, 37}, {37, 70}}});
    }

    void runningSums() { compare("running_sum", "x", {{{48, 48}}, {{37, 3}}, {{1, 1}}, {{3, 500}}, {{20001}}}); }

    void rowsInRegisters()
    {
        compare("softmax", "x", {{{48, 48}}, {{70, 7}}, {{1, 1}}, {{5, 300}}, {{2, 9001}}});
        compare("layer_norm", "x gain bias", {{{9, 48}, {48}, {48}}, {{9, 5}, {5}, {5}}, {{2, 8200}, {8200}, {8200}}});
    }

    void transposedRows() { compare("softmax", "x", {{{48, 48}}, {{70, 7}}, {{5, 300}}}, Order::F); }

    void broadcastPairs()
    {
        compare("distance", "a b", {{{48, 1, 48}, {1, 48, 48}}, {{70, 1, 3}, {1, 133, 3}}, {{5, 1, 100}, {1, 9, 100}}});
    }

    void aLoopMayHaveNoRounds()
    {
        const auto shifted = [](const char* shape) {
            Call call("@guvectorize(['void(f4[:, :], f4[:, :])'], '(m,n)->(n,m)', target='cuda')\ndef f(x, out):\n"
                      "    for i in range(2, x.shape[0]):\n        for j in range(x.shape[1] - 3):\n"
                      "            out[j, i] = x[i - 2, j + 3]\n");
            call.with("x", std::string("f4") + shape + ":arange").meant = codes::kUnwrittenOutput;
            return call;
        };
        const api::Translation exported = shifted("[48,48]").translate({.portable = true, .measured = false});
        for (const char* shape : {"[1,9]", "[2,9]", "[9,2]", "[3,4]", "[70,45]"}) {
            Call direct = shifted(shape);
            KS_VERIFY_CLEAN(direct.run(false));
            std::set<int> launched;
            KS_VERIFY_CLEAN(trySpecialKernels(exported, direct, launched));
            QVERIFY(!launched.empty());
        }
    }

    void aUfuncsInputsCrossEitherWay()
    {
        for (const Order order : {Order::C, Order::F})
            compare("add", "a b", {{{48, 48}, {48, 48}}, {{70, 131}, {70, 131}}, {{2, 17, 65}, {17, 65}}}, order);
    }
};

KS_TEST_SUITE(TestSpecialKernels)
} // namespace ks::test
#include "tst_special_kernels.moc"
