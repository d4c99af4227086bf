// The corners of each dialect, against what tests/conformance/record_peers.py recorded from the real libraries.
#include "core/api/engine.h"
#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/data/compare.h"
#include "core/data/source_file.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>

using namespace ks;

class TestPeerPrograms : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { qputenv("KSMITH_CACHE_DIR", m_cache.path().toUtf8()); }

    void onSimulator_data() { addKernels(); }
    void onSimulator() { runKernel("sim"); }

    void onGpu_data()
    {
        if (m_engine.device("auto").id == "sim")
            QSKIP("there is no GPU");
        addKernels();
    }
    void onGpu() { runKernel("cuda:0"); }

private:
    static std::string programFile(const std::string& name)
    {
        return test::sourcePath("tests/data/peer_programs/" + name);
    }

    static void addKernels()
    {
        QTest::addColumn<QString>("kernel");
        for (const std::string& member : data::listArchive(programFile("expected.npz"))) {
            if (member.ends_with(".real"))
                QTest::newRow(member.substr(0, member.size() - 5).c_str()) << QString::fromStdString(member).chopped(5);
        }
    }

    void runKernel(const std::string& device)
    {
        QFETCH(const QString, kernel);
        Setup setup{.kernel = kernel.toStdString(), .geometry = {"1", "32"}};
        for (const std::string input : {"k", "x", "m"})
            setup.arguments.push_back(data::parseArgument(input, "inputs.npz:" + input));
        setup.arguments.push_back(data::parseArgument("real", "float64[32,24]:zeros"));
        setup.arguments.push_back(data::parseArgument("whole", "int64[32,24]:zeros"));
        const bool cupy = kernel.contains("_cuda") || kernel.contains("_numpy");
        const api::Translation translation =
            api::translate(data::loadSource(programFile(cupy ? "cupy_kernels.py" : "numba_kernels.py")).source, setup);
        const RunReport report = m_engine.run(translation, {.device = device});
        std::string problems;
        for (const Diagnostics* diagnostics : {&translation.diagnostics, &report.diagnostics}) {
            for (const Diagnostic& diagnostic : *diagnostics)
                problems += diagnostic.severity == Severity::Error ? formatDiagnostic(diagnostic) + "\n" : "";
        }
        QVERIFY2(problems.empty(), problems.c_str());
        for (const auto& [buffer, output] : {std::pair(3, ".real"), std::pair(4, ".whole")}) {
            const data::Comparison comparison = data::compareArrays(
                m_engine.fetch(buffer, Stage::After),
                data::loadArray(programFile("expected.npz"), setup.kernel + output),
                {.rtol = kernel.endsWith("_approx") ? 2e-6 : 1e-14, .atol = 0, .keptMismatches = 24});
            for (const data::Mismatch& mismatch : comparison.firstMismatches)
                problems +=
                    output + formatShape(mismatch.index) + ": " + mismatch.got + ", not " + mismatch.expected + "\n";
            problems += comparison.incomparable;
        }
        QVERIFY2(problems.empty(), problems.c_str());
    }

    QTemporaryDir m_cache;
    api::Engine m_engine;
};

KS_TEST_SUITE(TestPeerPrograms)
#include "tst_peer_programs.moc"
