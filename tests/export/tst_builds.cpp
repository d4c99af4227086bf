// Exports under the tools that their users have.
#include "core/data/file_io.h"
#include "tests/export/exports.h"
#include "tests/support/paths.h"

#include <QDir>
#include <QStandardPaths>
#include <QTemporaryDir>

class TestBuilds : public QObject {
    Q_OBJECT
    using Target = ks::api::ExportTarget;

    static QString nvcc()
    {
        const QString found = QStandardPaths::findExecutable("nvcc");
        return found.isEmpty() ? QStandardPaths::findExecutable("nvcc", {"/usr/local/cuda/bin"}) : found;
    }

    static QStringList strictly(const QStringList& arguments)
    {
        return QStringList{"-std=c++17", "-arch=sm_90", "-Werror=all-warnings",
                           "-Xcompiler=-Wall,-Wextra,-Werror,-fPIC"} +
               arguments;
    }

    static void write(const ks::api::ExportRequest& request, const QTemporaryDir& folder)
    {
        ks::api::writeExport(ks::test::exportedFiles(request), folder.path().toStdString(), false);
    }

    static QString checkLaunchers(const QTemporaryDir& folder, const QStringList& arguments)
    {
        return ks::test::commandFailure(
            "python3",
            QStringList{"-B", QString::fromStdString(ks::test::sourcePath("tests/export/check_launchers.py")),
                        folder.path()} +
                arguments);
    }

private slots:
    void pythonLauncherVisitsTheRightElements()
    {
        if (QStandardPaths::findExecutable("python3").isEmpty())
            QSKIP("there is no python3");
        if (!ks::test::nvrtcIsInstalled())
            QSKIP("NVRTC is not installed");
        const QTemporaryDir folder;
        ks::api::ExportRequest request = ks::test::mixedRequest(Target::Cupy);
        write(request, folder);
        write(ks::test::reductionKernelRequest(Target::Cupy), folder);
        KS_VERIFY_EMPTY(checkLaunchers(folder, {}));
        request.target = Target::Torch;
        request.name = "for_torch";
        write(request, folder);
        KS_VERIFY_EMPTY(
            ks::test::commandFailure("python3", {"-W", "error", "-m", "py_compile", "for_torch.py"}, folder.path()));
    }

    void projectBuildsAndLaunchesAsPythonDoes()
    {
        if (nvcc().isEmpty())
            QSKIP("there is no nvcc");
        const QTemporaryDir folder;
        write(ks::test::mixedRequest(Target::Cmake), folder);
        write(ks::test::mixedRequest(Target::Cupy), folder);
        for (const Target target : {Target::Cuda, Target::Cupy})
            write(ks::test::reductionKernelRequest(target), folder);
        const auto run = [&folder](const QString& program, const QStringList& arguments) {
            return ks::test::commandFailure(program, arguments, folder.path());
        };
        KS_VERIFY_EMPTY(run("cmake", {"-S", ".", "-B", "build", "-DCMAKE_CUDA_COMPILER=" + nvcc(),
                                      "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror",
                                      "-DCMAKE_CUDA_FLAGS=" + strictly({}).mid(2).join(' ')}));
        KS_VERIFY_EMPTY(run("cmake", {"--build", "build", "--parallel", "2"}));
        KS_VERIFY_EMPTY(run("ctest", {"--test-dir", "build", "--output-on-failure"}));

        ks::data::writeFileAtomically(folder.filePath("plain.c").toStdString(), "#include \"mixed.h\"\n");
        KS_VERIFY_EMPTY(run(nvcc(), {"-Xcompiler=-std=c99,-Wall,-Wextra,-Werror", "-c", "plain.c"}));
        KS_VERIFY_EMPTY(run(nvcc(), strictly({"-c", "weighted.cu"})));

        if (QStandardPaths::findExecutable("python3").isEmpty())
            QSKIP("there is no python3");
        KS_VERIFY_EMPTY(
            run("c++", {"-shared", "-fPIC",
                        QString::fromStdString(ks::test::sourcePath("tests/export/recording_runtime.cc")), "weighted.o",
                        "-Wl,--whole-archive", "build/libmixed.a", "-Wl,--no-whole-archive", "-o", "recorded.so"}));
        KS_VERIFY_EMPTY(checkLaunchers(folder, {folder.filePath("recorded.so")}));
    }

    // KSMITH_EXPORT_ALL takes every conformance case, which needs some minutes.
    void conformanceCasesBuildWithoutWarnings_data()
    {
        QTest::addColumn<QString>("name");
        const std::vector<std::string> few{"cases/cuda-template-scale", "cases/cupy-complex-half",
                                           "cases/numba-record-particles"};
        for (const std::string& name :
             qEnvironmentVariableIsSet("KSMITH_EXPORT_ALL") ? ks::test::conformanceSampleNames() : few)
            QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }

    void conformanceCasesBuildWithoutWarnings()
    {
        if (nvcc().isEmpty())
            QSKIP("there is no nvcc");
        QFETCH(QString, name);
        const QTemporaryDir folder;
        write(ks::test::requestFor(ks::test::conformanceSample(name.toStdString()), Target::Cuda), folder);
        KS_VERIFY_EMPTY(ks::test::commandFailure(
            nvcc(), strictly(QStringList{"-c"} + QDir(folder.path()).entryList({"*.cu"})), folder.path()));
    }

    void handWrittenCodeBringsItsHeadersAndMacros()
    {
        if (nvcc().isEmpty())
            QSKIP("there is no nvcc");
        const QTemporaryDir scratch;
        const QTemporaryDir folder;
        QVERIFY(QDir(scratch.path()).mkdir("src"));
        ks::data::writeFileAtomically(scratch.filePath("twice.h").toStdString(),
                                      "#pragma once\n__device__ inline int twice(int x) { return 2 * x; }\n");
        ks::test::Sample sample = ks::test::pythonSample("", {"lambda=int32[4]:zeros"}, {"1", "4"});
        sample.source = {
            scratch.filePath("src/k.cu").toStdString(),
            "#include \"../twice.h\"\n__global__ void fill(int* lambda) { lambda[threadIdx.x] = twice(size); }\n"
            "int main() { return 0; }"};
        sample.setup.defines["size"] = "21";
        ks::api::ExportRequest request = ks::test::requestFor(sample, Target::Cuda);
        write(request, folder);
        QVERIFY(QFile::remove(scratch.filePath("twice.h")));
        KS_VERIFY_EMPTY(ks::test::commandFailure(nvcc(), strictly({"-c", "fill.cu"}), folder.path()));
    }
};

KS_TEST_SUITE(TestBuilds)
#include "tst_builds.moc"
