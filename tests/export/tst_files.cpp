// What an export holds, and how it reaches the disk.
#include "core/data/file_io.h"
#include "tests/export/exports.h"
#include "tests/support/paths.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>

class TestFiles : public QObject {
    Q_OBJECT
    using Target = ks::api::ExportTarget;

    static std::string contentOf(const std::vector<ks::api::ExportedFile>& files, const std::string& name)
    {
        const auto found = std::ranges::find(files, name, &ks::api::ExportedFile::name);
        return found == files.end() ? "there is no " + name : found->content;
    }

    static std::string refusalOf(const ks::api::ExportRequest& request)
    {
        const ks::api::Export result = ks::api::makeExport(request, ks::test::sampleEngine());
        return result.fault == ks::Fault::None || !result.files.empty()
                   ? ""
                   : ks::test::diagnosticsText(result.diagnostics).toStdString();
    }

private slots:
    void theBytesAreTheSameEachTime_data()
    {
        QTest::addColumn<int>("target");
        for (const Target target : ks::api::exportTargets())
            QTest::newRow(std::string(exportTargetName(target)).c_str()) << static_cast<int>(target);
    }

    void theBytesAreTheSameEachTime()
    {
        QFETCH(int, target);
        if (static_cast<Target>(target) >= Target::Ptx && !ks::test::nvrtcIsInstalled())
            QSKIP("NVRTC is not installed");
        ks::api::ExportRequest request = ks::test::mixedRequest(static_cast<Target>(target));
        request.setups.resize(3);
        const std::vector<ks::api::ExportedFile> first = ks::test::exportedFiles(request);
        ks::test::sampleEngine().clearCache();
        request.source.path = "/some/other/folder/" + request.source.path;
        QVERIFY(first == ks::test::exportedFiles(request));
        QVERIFY(!first.at(0).binary);
    }

    void optionsTravelWithTheCode()
    {
        ks::api::ExportRequest request =
            ks::test::requestFor(ks::test::conformanceSample("cases/cupy-axpby"), Target::Cmake);
        request.setups[0].options.maxRegisters = 40;
        request.name = "axpby";
        request.architectures = {"sm_80", "sm_90a"};
        const std::string lists = contentOf(ks::test::exportedFiles(request), "CMakeLists.txt");
        KS_VERIFY_HAS(lists, "--ftz=true;--maxrregcount=40");
        KS_VERIFY_HAS(lists, "CMAKE_CUDA_ARCHITECTURES 80 90a");
        request.target = Target::Torch;
        KS_VERIFY_HAS(contentOf(ks::test::exportedFiles(request), "axpby.py"), R"("--ftz=true", "--maxrregcount=40")");
    }

    void setupsOfTheSameTypesBecomeFunctionsOfTheirOwn()
    {
        ks::api::ExportRequest request = ks::test::mixedRequest(Target::Cupy);
        request.setups = {request.setups[0], request.setups[0], request.setups[0]};
        request.setups[2].name = "wide blocks";
        request.setups[2].geometry.block = "512";
        KS_VERIFY_HAS(ks::test::exportedFiles(request).at(0).content,
                      R"(__all__ = ["template", "template_wide_blocks"])");
    }

    void aSimpleKernelIsAShortModule()
    {
        const std::string module =
            ks::test::exportedFiles(
                ks::test::requestFor(ks::test::conformanceSample("cases/numba-saxpy"), Target::Cupy))
                .at(0)
                .content;
        QVERIFY2(std::ranges::count(module, '\n') < 100, module.c_str());
        QVERIFY(module.find("ctypes") == std::string::npos);
    }

    void aUfuncBringsEverySignatureAndNoReduction()
    {
        ks::api::ExportRequest request = ks::test::mixedRequest(Target::Torch);
        request.setups = {request.setups[3]};
        const std::string module = ks::test::exportedFiles(request).at(0).content;
        KS_VERIFY_HAS(module, R"(_Operand("x", "int64"))");
        QVERIFY(module.find("reduce") == std::string::npos && module.find("_Fold") == std::string::npos);
        // The set-up's own launcher keeps the name that it has when it is the only one.
        request.target = Target::Cuda;
        const std::string header = contentOf(ks::test::exportedFiles(request), "mixed.h");
        KS_VERIFY_HAS(header, "launch_sum(\n    const float* x");
        KS_VERIFY_HAS(header, "launch_sum_int64(");
    }

    void namesCannotLeaveTheFolderOrHideAModule()
    {
        ks::api::ExportRequest request = ks::test::mixedRequest(Target::Cupy);
        request.setups.resize(1);
        for (const auto& [name, file] : {std::pair("../../x y", "x_y.py"),
                                         {"cupy", "cupy_kernels.py"},
                                         {"3d", "kernel3d.py"},
                                         {"import", "import_kernels.py"},
                                         {"σ", "sigma.py"},
                                         {"/", "kernel.py"}}) {
            request.name = name;
            QCOMPARE(QString::fromStdString(ks::test::exportedFiles(request).at(0).name), file);
        }
    }

    void machineCodeIsDescribed()
    {
        if (!ks::test::nvrtcIsInstalled())
            QSKIP("NVRTC is not installed");
        ks::api::ExportRequest request =
            ks::test::requestFor(ks::test::conformanceSample("cases/cuda-template-scale"), Target::Ptx);
        request.architectures = {"sm_80", "sm_90"};
        const std::vector<ks::api::ExportedFile> files = ks::test::exportedFiles(request);
        const QJsonDocument json = QJsonDocument::fromJson(QByteArray::fromStdString(contentOf(files, "scale.json")));
        QCOMPARE(json["version"].toInt(), 1);
        const QJsonValue kernel = json["kernels"][0];
        QCOMPARE(kernel["entry"].toString(), "_Z5scaleIfEvPT_S0_i");
        QCOMPARE(kernel["launch"]["block"].toArray(), QJsonArray({64, 1, 1}));
        QCOMPARE(kernel["parameters"][0]["slots"][0]["kind"].toString(), "pointer");
        QCOMPARE(kernel["parameters"][2]["dtype"].toString(), "int32");
        KS_VERIFY_HAS(contentOf(files, kernel["files"]["sm_80"].toString().toStdString()), ".target sm_80");
        request.target = Target::Cubin;
        QVERIFY(contentOf(ks::test::exportedFiles(request), "scale.sm_90.cubin").starts_with("\177ELF"));
    }

    void whatCannotBeExportedSaysWhy()
    {
        ks::api::ExportRequest request = ks::test::mixedRequest(Target::Cmake);
        request.architectures = {"90) # "};
        KS_VERIFY_HAS(refusalOf(request), "bad-architecture");
        request = ks::test::requestFor(
            ks::test::pythonSample("@cuda.jit\ndef k(a):\n    a[0] = b\n", {"a=float32[4]:ones"}), Target::Cuda);
        KS_VERIFY_HAS(refusalOf(request), "kernel.py:8:");
        request = ks::test::requestFor(
            ks::test::pythonSample("@cuda.jit\ndef k(a):\n    a[0] = 1\n", {"a=float64[100000000]:ones"}),
            Target::Cmake);
        KS_VERIFY_HAS(refusalOf(request), "export-too-large");
        request.setups.clear();
        KS_VERIFY_HAS(refusalOf(request), "nothing-to-export");
    }

    void nothingIsOverwrittenUnasked()
    {
        const QTemporaryDir scratch;
        const std::string folder = scratch.filePath("new folder").toStdString();
        std::vector<ks::api::ExportedFile> files{{"a.cu", "one"}, {"data/b.npy", "two"}};
        ks::api::writeExport(files, folder, false);
        ks::api::writeExport(files, folder, false);
        files.insert(files.begin(), {"c.h", "three"});
        files.back().content = "2";
        QVERIFY(ks::api::exportConflicts(files, folder) == std::vector<std::string>{"data/b.npy"});
        QVERIFY_THROWS_EXCEPTION(ks::Error, ks::api::writeExport(files, folder, false));
        QVERIFY(!QFile::exists(QString::fromStdString(folder + "/c.h")));
        QVERIFY(ks::data::readFile(folder + "/data/b.npy") == "two");
        ks::api::writeExport(files, folder, true);
        QVERIFY(ks::data::readFile(folder + "/data/b.npy") == "2");
    }
};

KS_TEST_SUITE(TestFiles)
#include "tst_files.moc"
