// The programs in tests/data/conformance, against what the real Numba and CuPy computed on a GPU.
#include "core/api/engine.h"
#include "core/api/tune.h"
#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/data/compare.h"
#include "core/data/file_io.h"
#include "core/data/source_file.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QTemporaryDir>
#include <algorithm>
#include <nlohmann/json.hpp>

using namespace ks;

namespace {
std::string joinedExtents(const nlohmann::json& description, const char* key)
{
    std::string text;
    for (const int extent : description.value(key, std::vector<int>{}))
        text += (text.empty() ? "" : ",") + std::to_string(extent);
    return text;
}

struct Case {
    explicit Case(const QString& name)
        : folder(test::sourcePath("tests/data/conformance/" + name.toStdString()) + "/"),
          description(nlohmann::json::parse(data::readFile(folder + "case.json"))),
          isCuda(QFile::exists(QString::fromStdString(folder + "kernel.cu"))),
          source(data::loadSource(folder + (isCuda ? "kernel.cu" : "kernel.py")).source)
    {
        setup.kernel = description.at("kernel");
        setup.geometry = {joinedExtents(description, "grid"), joinedExtents(description, "block"),
                          description.value("shared", 0)};
        setup.reduce = description.value("reduce", false);
        const auto hints = description.value("hints", std::map<std::string, std::string>{});
        for (const auto& [argument, value] : description.at("args").get<std::map<std::string, std::string>>())
            setup.arguments.emplace_back(data::parseArgument(argument, value)).intent =
                hints.contains(argument) ? *parseIntent(hints.at(argument)) : Intent::InOut;
    }

    [[nodiscard]] std::map<std::string, std::string> expected() const { return description.at("expect"); }

    std::string folder;
    nlohmann::json description;
    bool isCuda;
    SourceFile source;
    Setup setup;
};

std::string listed(const Diagnostics& diagnostics)
{
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics)
        text += formatDiagnostic(diagnostic) + "\n";
    return text;
}

int bufferNamed(const LaunchPlan& plan, const std::string& name)
{
    return static_cast<int>(std::find_if(plan.buffers.begin(), plan.buffers.end(),
                                         [&name](const Buffer& buffer) { return buffer.name == name; }) -
                            plan.buffers.begin());
}
} // namespace

class TestCases : public QObject {
    Q_OBJECT
private slots:
    void initTestCase()
    {
        qputenv("KSMITH_CACHE_DIR", m_cache.path().toUtf8());
        m_hasGpu = m_engine.device("auto").id != "sim";
    }

    void onSimulator_data() { addCases(false); }
    void onSimulator() { runCase("sim"); }

    void onGpu_data()
    {
        if (!m_hasGpu)
            QSKIP("there is no GPU");
        addCases(true);
    }
    void onGpu() { runCase("cuda:0"); }

    void compiles_data() { addCases(true); }
    void compiles()
    {
        if (m_engine.machine().nvrtcVersion.empty())
            QSKIP("there is no NVRTC");
        QFETCH(const QString, name);
        const Case given(name);
        const CompileReport report = m_engine.compile(api::translate(given.source, given.setup), {.arch = "sm_80"});
        QVERIFY2(report.fault == Fault::None, listed(report.diagnostics).c_str());
    }

    void tunedOnSimulator_data() { addCases(false); }
    void tunedOnSimulator() { runCase("sim", true); }
    void tunedOnGpu_data() { onGpu_data(); }
    void tunedOnGpu() { runCase("cuda:0", true); }
    void fusedMultiplyAddExplainsTheResidue()
    {
        Case residue("advice/numba-fma-residual");
        const HostArray right = data::loadArray(residue.folder + "area.right.npy");
        for (const bool fused : {true, false}) {
            residue.setup.options.fusedMultiplyAdd = fused;
            const api::Translation translation = api::translate(residue.source, residue.setup);
            QVERIFY(m_engine.run(translation, {}).hasResults);
            const HostArray area = m_engine.fetch(bufferNamed(translation.plan, "area"), Stage::After);
            QCOMPARE(data::compareArrays(area, right, {.rtol = 0, .atol = 0}).matches(), !fused);
        }
    }

    void truncatedPowerIsWarnedAbout()
    {
        const Case power("advice/numba-pow-truncates");
        const Diagnostics advice = api::translate(power.source, power.setup).diagnostics;
        QCOMPARE(advice.size(), 1U);
        QCOMPARE(advice[0].code, "inexact-truncation");
    }

private:
    static void addCases(bool withCuda)
    {
        QTest::addColumn<QString>("name");
        for (const QString group : {"cases", "reports", "wanted"}) {
            const QDir folder(QString::fromStdString(test::sourcePath("tests/data/conformance/")) + group);
            for (const QString& name : folder.entryList(QDir::Dirs | QDir::NoDotAndDotDot)) {
                if (withCuda || folder.exists(name + "/kernel.py"))
                    QTest::newRow(qPrintable(name)) << QString(group + "/" + name);
            }
        }
    }

    void runCase(const std::string& device, bool tuned = false)
    {
        QFETCH(const QString, name);
        Case given(name);
        // The cost model's choice, since a timed search would leave most of these small kernels as they are.
        if (tuned)
            given.setup.schedule =
                api::tune({}, {{.source = given.source, .setup = given.setup, .completion = api::Completion::None}})
                    .schedule;
        const api::Translation translation = api::translate(given.source, given.setup);
        QVERIFY2(translation.fault == Fault::None, listed(translation.diagnostics).c_str());
        if (device == "sim" && !translation.plan.programs[0].isTranslated())
            QSKIP("it has CUDA C++, which needs a GPU");
        const RunReport report = m_engine.run(translation, {.device = device, .timeoutSeconds = 120});
        QVERIFY2(report.fault == Fault::None, listed(report.diagnostics).c_str());
        const data::CompareOptions tolerance{.rtol = given.description.at("rtol").get<double>(),
                                             .atol = given.description.at("atol").get<double>()};
        for (const auto& [output, file] : given.expected()) {
            const HostArray got = m_engine.fetch(bufferNamed(translation.plan, output), Stage::After);
            const HostArray wanted = data::loadArray(given.folder + file);
            QVERIFY2(got.element == wanted.element && got.shape == wanted.shape, output.c_str());
            const data::Comparison comparison = data::compareArrays(got, wanted, tolerance);
            QVERIFY2(comparison.matches(), (output + ": " + data::describe(comparison)).c_str());
        }
    }

    QTemporaryDir m_cache;
    api::Engine m_engine;
    bool m_hasGpu = false;
};

KS_TEST_SUITE(TestCases)
#include "tst_cases.moc"
