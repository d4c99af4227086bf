// Calling an array function from a test, on the simulator with all its checks or on a GPU.
#pragma once
#include "core/api/engine.h"
#include "tests/support/suite.h"

#include <complex>
#include <random>

namespace ks::test {
using Values = std::vector<std::complex<double>>;

/// The same numbers on every standard library, which the distributions of <random> do not promise.
class Dice {
public:
    explicit Dice(int seed) : m_engine(static_cast<std::uint64_t>(seed)) {}

    [[nodiscard]] std::uint64_t bits() { return m_engine(); }
    [[nodiscard]] int below(std::int64_t limit) { return static_cast<int>(bits() % static_cast<std::uint64_t>(limit)); }
    template <class T>
    [[nodiscard]] T among(std::initializer_list<T> choices)
    {
        return choices.begin()[below(std::ssize(choices))];
    }

private:
    std::mt19937_64 m_engine;
};

/// An array and the part of it that the function sees.
struct Viewed {
    HostArray array;
    std::string view;

    [[nodiscard]] ArrayLayout layout() const;
};

[[nodiscard]] HostArray arrayOf(DType dtype, const Shape& shape, const Values& values);
/// Whole numbers from 0 to `limit`, exclusive, so that sums are exact in any order.
[[nodiscard]] HostArray randomArray(Dice& dice, DType dtype, const Shape& shape, int limit);
/// A view of that shape in a random order, with random offsets, steps and directions.
[[nodiscard]] Viewed randomView(Dice& dice, DType dtype, const Shape& shape, int limit);
/// The view's elements, broadcast to `shape`, in row-major order.
[[nodiscard]] Values valuesOf(const Viewed& viewed, const Shape& shape);
/// Empty if the arrays have one dtype and shape, and agree within `rtol`.
[[nodiscard]] QString difference(const HostArray& got, const HostArray& expected, double rtol = 0);

class Call {
public:
    /// `source` comes after the usual imports, which take one line.
    explicit Call(const std::string& source);

    /// `value` is as on the command line.
    Call& with(const std::string& name, const std::string& value);
    Call& with(const std::string& name, const Viewed& viewed);

    const api::Translation& translate(const api::TranslateOptions& options = {});
    /// Translates and runs. Returns what went wrong, with the strategy; empty if nothing did.
    [[nodiscard]] QString run(bool onGpu);
    /// The whole buffer after run().
    [[nodiscard]] const HostArray& result(const std::string& name = "out") const { return m_results.at(name); }
    /// The first diagnostic of the translation that has the code, as text; otherwise all of them after "none:".
    [[nodiscard]] QString diagnostic(const std::string& code);

    Setup setup;
    std::string_view meant; ///< The code of a warning of the simulator that the program earns on purpose.
    api::Translation translation;

private:
    SourceFile m_source;
    std::map<std::string, HostArray> m_results;
};

/// Runs a plan on the simulator, giving its buffers by name. Returns its complaints.
[[nodiscard]] QString simulateChecked(const LaunchPlan& plan, std::map<std::string, HostArray>& buffers,
                                      std::string_view meant = {});
[[nodiscard]] api::Engine& sharedEngine();
[[nodiscard]] bool hasGpu();
[[nodiscard]] bool hasCompiler();
/// The compiler's errors and warnings.
[[nodiscard]] QString compileProblems(const api::Translation& translation);

/// Runs each test of a derived class once on the simulator and once on the GPU.
class OnBothDevices : public QObject {
    Q_OBJECT
protected:
    [[nodiscard]] static bool onGpu();

private slots:
    void initTestCase_data();
    void init();
};
} // namespace ks::test

#define KS_VERIFY_CLEAN(complaint)                                                                                     \
    do {                                                                                                               \
        const QString text = (complaint);                                                                              \
        QVERIFY2(text.isEmpty(), qPrintable(text));                                                                    \
    } while (false)

#define KS_VERIFY_CONTAINS(whole, part)                                                                                \
    do {                                                                                                               \
        const QString text = (whole);                                                                                  \
        QVERIFY2(text.contains(part), qPrintable(text));                                                               \
    } while (false)
