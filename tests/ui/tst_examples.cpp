#include "core/data/elements.h"
#include "tests/ui/driver.h"
#include "ui/bridge/devices.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/session_log.h"
#include "ui/library/examples.h"

#include <cmath>
#include <numeric>

namespace ks::test {
namespace {
using Numbers = std::vector<double>;
using Inputs = std::map<std::string, Numbers>;

/// An example's output, worked out by a plain loop from the arrays as they were before the run.
struct Oracle {
    std::string output;
    std::function<double(Inputs& in, int i)> element;
    double tolerance = 1e-5;
    double share = 1; ///< Of the elements that must agree.
};

double sumOver(int count, const std::function<double(int)>& term)
{
    double sum = 0;
    for (int k = 0; k < count; ++k)
        sum += term(k);
    return sum;
}

double escapeTime(Inputs& /*in*/, int i)
{
    const std::complex<double> point(-2.2 + i % 640 * 0.005, 1.12 - std::floor(i / 640.0) * 0.005);
    std::complex<double> z;
    int step = 0;
    while (step < 48 && std::norm(z = z * z + point) <= 4)
        ++step;
    return step;
}

double diffusedHeat(Inputs& in, int i)
{
    Numbers& now = in["now"];
    for (int step = 0; i == 0 && step < 100; ++step) {
        const auto at = [old = now](int y, int x) { return old[(y + 128) % 128 * 128 + (x + 128) % 128]; };
        for (int y = 0; y < 128; ++y) {
            for (int x = 0; x < 128; ++x)
                now[y * 128 + x] = 0.2 * (at(y, x) + at(y - 1, x) + at(y + 1, x) + at(y, x - 1) + at(y, x + 1));
        }
    }
    return now[i];
}

std::map<QString, Oracle> exampleOracles()
{
    return {
        {"saxpy.py", {"out", [](Inputs&, int i) { return 2.0 * i + 1; }}},
        {"matmul.py",
         {"c",
          [](Inputs& in, int i) {
              return sumOver(
                  256, [&a = in["a"], &b = in["b"], i](int k) { return a[i / 256 * 256 + k] * b[k * 256 + i % 256]; });
          }}},
        // Rounding changes the count of a few points on the set's edge.
        {"mandelbrot.py", {"image", escapeTime, 0, 0.999}},
        {"histogram.py",
         {"counts",
          [](Inputs& in, int i) {
              return static_cast<double>(std::count(in["values"].begin(), in["values"].end(), i));
          },
          0}},
        {"heat.py", {"now", diffusedHeat, 1e-4}},
        {"scan.py", {"sums", [](Inputs& in, int i) { return in["values"][i] += i > 0 ? in["values"][i - 1] : 0; }, 0}},
        // Two standard deviations of 500 darts hold 95 % of the estimates.
        {"monte_carlo.py", {"estimates", [](Inputs&, int) { return M_PI; }, 0.147 / (1 + M_PI), 0.92}},
        {"racy_sum.py",
         {"sums", [](Inputs& in, int i) { return sumOver(128, [&](int k) { return in["values"][i * 128 + k]; }); }}},
        {"transpose.py", {"out", [](Inputs& in, int i) { return in["a"][i % 512 * 512 + i / 512]; }, 0}},
        {"promotion.py", {"out", [](Inputs& in, int i) { return 1.8 * in["celsius"][i] + 32; }}},
        {"ripple.py",
         {"out",
          [](Inputs&, int i) {
              const double radius = std::hypot(i % 512, i / 512) / 12;
              return std::cos(radius) * std::exp(-std::sqrt(radius));
          }}},
        {"row_norm.py",
         {"length",
          [](Inputs& in, int i) {
              return std::sqrt(sumOver(1000, [&row = in["row"], i](int k) { return std::pow(row[i * 1000 + k], 2); }));
          }}},
        {"largest.py", {"out", [](Inputs& in, int) { return *std::max_element(in["a"].begin(), in["a"].end()); }, 0}},
        {"cupy_clip.py", {"out", [](Inputs& in, int i) { return std::clamp(in["x"][i], -1.0, 1.0); }, 0}},
        {"cupy_softmax.py",
         {"probs",
          [](Inputs& in, int i) {
              return 1 / sumOver(300, [&x = in["logits"], i](int k) { return std::exp(x[i / 300 * 300 + k] - x[i]); });
          },
          1e-6}},
        {"vector_add.cu", {"out", [](Inputs&, int i) { return i + 1.0; }, 0}},
        {"warp_sum.cu", {"total", [](Inputs&, int) { return 1048576.0; }, 0}},
    };
}

/// While the workbench is idle, nothing else uses the engine.
Inputs arraysOfRun(Driver& user, Stage stage)
{
    const ui::SharedRun run = user.document().run();
    const std::vector<Buffer>& buffers = run->analysis->translation.plan.buffers;
    Inputs arrays;
    for (int buffer = 0; buffer < std::ssize(buffers); ++buffer) {
        const HostArray array = buffers[buffer].scratch ? HostArray{.shape = {0}}
                                                        : user.bench.runner().engineHolding(run)->fetch(buffer, stage);
        Numbers& numbers = arrays[buffers[buffer].name];
        for (std::int64_t offset = 0, count = elementCount(array.shape); offset < count; ++offset)
            numbers.push_back(data::elementAsDouble(array, offset));
    }
    return arrays;
}
} // namespace

class TestExamples : public QObject {
    Q_OBJECT
private slots:
    void eachGivesWhatAPlainLoopGives_data()
    {
        QTest::addColumn<QString>("file");
        for (const ui::Example& example : ui::examples()) {
            if (!example.file.endsWith(".ksession"))
                QTest::newRow(qPrintable(example.file)) << example.file;
        }
    }

    void eachGivesWhatAPlainLoopGives()
    {
        QFETCH(QString, file);
        const Oracle oracle = exampleOracles().at(file);
        Driver user;
        user.choose("Device", user.bench.devices().all().front().title());
        user.openExample(file);
        for (const Setup& setup : std::vector(user.document().setups().setups)) {
            user.choose("Set-up", QString::fromStdString(setup.name));
            const Diagnostics problems = user.document().problems();
            // Only the example that is about advice may draw any; a grid's size is a matter of the card.
            for (const Diagnostic& problem : problems)
                QVERIFY2(problem.severity == Severity::Note || problem.code.find("grid") != std::string::npos ||
                             file == "promotion.py",
                         formatDiagnostic(problem).c_str());
            if (file.endsWith(".cu") && !user.bench.devices().current().isGpu())
                QSKIP("It translates and compiles, but there is no GPU to run it.");
            if (setup.name == "racy" || setup.name.ends_with("for a GPU"))
                continue;
            user.click("Run");
            QVERIFY2(user.document().run()->report.hasResults, qPrintable(user.read("Status")));
            Inputs before = arraysOfRun(user, Stage::Before);
            const Numbers got = arraysOfRun(user, Stage::After).at(oracle.output);
            int agreeing = 0;
            for (int index = 0; index < std::ssize(got); ++index) {
                const double expected = oracle.element(before, index);
                agreeing += std::abs(got[index] - expected) <= oracle.tolerance * (1 + std::abs(expected)) ? 1 : 0;
            }
            QVERIFY2(agreeing > 0 && agreeing >= oracle.share * static_cast<double>(got.size()),
                     qPrintable(QString("%1: %2 of %3 agree").arg(setup.name.c_str()).arg(agreeing).arg(got.size())));
        }
    }

    void templatesStartClean()
    {
        Driver user;
        for (const char* item : {"Numba kernel", "CuPy kernel", "CUDA C++ kernel"}) {
            user.pick("New", item);
            QVERIFY2(user.document().problems().empty(), item);
            QCOMPARE(user.lookUp("PTX panel") != nullptr, user.document().isCuda());
            user.showPanel("CUDA");
            KS_VERIFY_HAS(user.read("CUDA code"), "__global__");
        }
    }

    void sessionsOpenWithNoGpu()
    {
        const std::vector<ui::Example> all = ui::examples();
        QVERIFY(all.back().file.endsWith(".ksession"));
        Driver user;
        user.openExample(all.back().file);
        QVERIFY(user.read("Runs").count('\n') >= 3);
        QVERIFY(!user.read("Runs").contains("(CPU)"));

        const std::string example = user.bench.session().listing()->path.toStdString();
        const std::size_t runs = api::Session(example).list().size();
        user.loadScale();
        user.press("F5");
        user.showPanel("Session");
        KS_VERIFY_HAS(user.read("Runs"), "|scale|");
        QCOMPARE(api::Session(example).list().size(), runs);
    }
};
KS_TEST_SUITE(TestExamples)
} // namespace ks::test

#include "tst_examples.moc"
