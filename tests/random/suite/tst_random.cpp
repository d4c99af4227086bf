// A quick slice of what harness/compare.py does. KSMITH_RANDOM_SEEDS=FIRST,COUNT picks another.
#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/data/compare.h"
#include "core/data/file_io.h"
#include "tests/random/generator.h"
#include "tests/samples/samples.h"
#include "tests/support/paths.h"

#include <QDir>
#include <QLibrary>
#include <QStandardPaths>
#include <QTemporaryDir>
#include <fmt/format.h>

class TestRandom : public QObject {
    Q_OBJECT

    struct Prepared {
        ks::test::RandomKernel kernel;
        ks::test::Sample sample;
        ks::api::Translation translation;
        std::vector<ks::Bytes> simulated;
    };

    /// How the buffers differ from the simulator's; zeros of either sign are equal, as are all NaNs.
    static QString disagreement(const Prepared& each, const std::vector<ks::Bytes>& buffers)
    {
        for (std::size_t i = 0; i < buffers.size(); ++i) {
            const ks::Buffer& buffer = each.translation.plan.buffers[i];
            const ks::data::Comparison comparison =
                ks::data::compareArrays({buffer.element, buffer.shape, buffer.order, buffers[i]},
                                        {buffer.element, buffer.shape, buffer.order, each.simulated[i]}, {0.0, 0.0});
            if (!comparison.matches())
                return QString::fromStdString(
                    fmt::format("seed {}, '{}': {}\n", each.kernel.seed, buffer.name, describe(comparison)));
        }
        return {};
    }

    static std::vector<ks::Bytes> runOnHost(const ks::LaunchPlan& plan, QFunctionPointer function)
    {
        std::vector<ks::Bytes> buffers;
        buffers.reserve(plan.buffers.size());
        for (const ks::Buffer& buffer : plan.buffers)
            buffers.push_back(ks::data::materialise(buffer)->data);
        const ks::Launch& launch = plan.launches.at(0);
        std::vector<ks::Bytes> packed;
        for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
            const ks::KernelArgument& argument = launch.arguments[i];
            const auto address =
                reinterpret_cast<std::uintptr_t>(argument.buffer < 0 ? nullptr : buffers[argument.buffer].data());
            for (ks::Bytes& bytes : ks::packArgument(plan.programs[0].entries[0].parameters[i], argument, address))
                packed.push_back(std::move(bytes));
        }
        std::vector<void*> pointers;
        pointers.reserve(packed.size());
        for (ks::Bytes& bytes : packed)
            pointers.push_back(bytes.data());
        reinterpret_cast<void (*)(void**)>(function)(pointers.data());
        return buffers;
    }

    [[nodiscard]] std::span<const Prepared> fewer() const
    {
        return std::span(m_prepared).first(qEnvironmentVariableIsSet("KSMITH_RANDOM_SEEDS") ? m_prepared.size() : 40);
    }

    QTemporaryDir m_folder;
    std::vector<Prepared> m_prepared;

private slots:
    void initTestCase()
    {
        const QStringList slice = qEnvironmentVariable("KSMITH_RANDOM_SEEDS", "0,120").split(',');
        QString refusals;
        for (std::uint64_t seed = slice[0].toUInt(); seed < slice[0].toUInt() + slice.back().toUInt(); ++seed) {
            Prepared each{ks::test::generateKernel(seed)};
            std::tie(each.sample.source, each.sample.setup) =
                ks::test::saveKernel(each.kernel, m_folder.filePath(QString::number(seed)).toStdString());
            try {
                each.translation = ks::test::translateSample(each.sample);
                each.simulated = ks::test::simulateBuffers(each.translation.plan);
                m_prepared.push_back(std::move(each));
            } catch (const ks::Error& error) {
                refusals += ks::test::diagnosticsText({error.diagnostic()});
            }
        }
        KS_VERIFY_EMPTY(refusals);
    }

    // Generated kernels that once disagreed, with what CuPy 14.2 gave on an H200.
    void theSimulatorAgreesWithRecordedPeers()
    {
        const QFileInfoList folders = QDir(QString::fromStdString(ks::test::sourcePath("tests/data/random")))
                                          .entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot);
        QVERIFY(!folders.isEmpty());
        for (const QFileInfo& entry : folders) {
            const std::string folder = entry.filePath().toStdString();
            ks::test::RandomKernel kernel{.source = ks::data::readFile(folder + "/kernel.py")};
            for (const char* name : {"a", "b", "c", "d", "s", "out", "total"})
                kernel.arguments.emplace_back(name, ks::data::loadArray(folder + "/arrays.npz", name));
            const auto [source, setup] =
                ks::test::saveKernel(kernel, m_folder.filePath(entry.fileName()).toStdString());
            const std::vector<ks::Bytes> buffers =
                ks::test::simulateBuffers(ks::test::translateSample({source, setup}).plan);
            ks::HostArray got = kernel.arguments.at(5).second;
            got.data = buffers.at(4);
            QVERIFY2(ks::data::compareArrays(got, ks::data::loadArray(folder + "/arrays.npz", "out_peer")).matches(),
                     folder.c_str());
        }
    }

    void narrowingChangesNoResult()
    {
        QString faults;
        for (const Prepared& each : m_prepared)
            faults += disagreement(each, ks::test::simulateBuffers(
                                             ks::test::translateSample(each.sample, {.narrowIntegers = false}).plan));
        KS_VERIFY_EMPTY(faults);
    }

    void generatedCodeCompilesWithoutWarnings()
    {
        if (!ks::test::nvrtcIsInstalled())
            QSKIP("NVRTC is not installed");
        QString faults;
        for (const Prepared& each : fewer())
            faults += ks::test::diagnosticsText(
                ks::test::sampleEngine().compile(each.translation, {.arch = "sm_90"}).diagnostics);
        KS_VERIFY_EMPTY(faults);
    }

    // Shows with no GPU that the printed C++ means what the IR means.
    void generatedCodeAgreesOnTheHost()
    {
        const QString compiler = QStandardPaths::findExecutable("c++");
        if (compiler.isEmpty())
            QSKIP("there is no C++ compiler");
        std::string text = ks::data::readFile(ks::test::sourcePath("tests/random/suite/host_cuda.cuh"));
        std::vector<const Prepared*> included;
        for (const Prepared& each : m_prepared) {
            QString cuda = QString::fromStdString(each.translation.plan.programs[0].cuda);
            if (cuda.contains("sync") || cuda.contains("__half"))
                continue;
            included.push_back(&each);
            text += fmt::format("namespace kernel{0} {{\n{1}}}\nextern \"C\" void run{0}(void** arguments)\n"
                                "{{ launch(kernel{0}::kernel, arguments, {2}, {3}); }}\n",
                                each.kernel.seed, cuda.remove("extern \"C\" ").toStdString(),
                                ks::test::kRandomThreads / ks::test::kRandomBlock, ks::test::kRandomBlock);
        }
        ks::data::writeFileAtomically(m_folder.filePath("host.cpp").toStdString(), text);
        KS_VERIFY_EMPTY(ks::test::commandFailure(compiler,
                                                 {"-std=c++20", "-O1", "-fstrict-overflow", "-w", "-ffp-contract=off",
                                                  "-shared", "-fPIC", "host.cpp", "-o", "host.so"},
                                                 m_folder.path()));
        QLibrary library(m_folder.filePath("host.so"));
        QVERIFY2(library.load(), qPrintable(library.errorString()));
        QVERIFY(included.size() > m_prepared.size() / 3);
        QString faults;
        for (const Prepared* each : included)
            faults += disagreement(*each, runOnHost(each->translation.plan,
                                                    library.resolve(fmt::format("run{}", each->kernel.seed).c_str())));
        KS_VERIFY_EMPTY(faults);
    }

    void theGpuAgrees()
    {
        if (!ks::test::gpuIsInstalled())
            QSKIP("there is no GPU");
        for (const Prepared& each : fewer()) {
            KS_VERIFY_EMPTY(ks::test::diagnosticsText(
                ks::test::sampleEngine().run(each.translation, {.device = "cuda:0"}).diagnostics));
            std::vector<ks::Bytes> buffers(each.simulated.size());
            for (std::size_t i = 0; i < buffers.size(); ++i)
                buffers[i] = ks::test::sampleEngine().fetch(static_cast<int>(i), ks::Stage::After).data;
            KS_VERIFY_EMPTY(disagreement(each, buffers));
        }
    }
};

KS_TEST_SUITE(TestRandom)
#include "tst_random.moc"
