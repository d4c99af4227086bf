#include "core/data/array_file.h"
#include "core/data/file_io.h"
#include "tests/data_files/array_text.h"
#include "tests/support/faults.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

namespace ks::test {
namespace {
constexpr const char* kNumpyTable = "float32 (2, 3) 1.5 -2 3 4 5 6.25";

std::string numpyFile(const std::string& name)
{
    return sourcePath("tests/data/formats/numpy/" + name);
}

std::string npyWithHeader(const std::string& header, std::size_t dataBytes)
{
    return std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size() % 256) +
           static_cast<char>(header.size() / 256) + header + std::string(dataBytes, '\0');
}
} // namespace

class TestNpy : public QObject {
    Q_OBJECT
private slots:
    void readsWhatNumpyWrote_data()
    {
        QTest::addColumn<QString>("expected");
        for (const char* name : {"version1.npy", "version2.npy", "version3.npy", "big-endian.npy", "column-major.npy",
                                 "plain.npz", "compressed.npz:table"})
            QTest::newRow(name) << kNumpyTable;
        QTest::newRow("compressed.npz:steps") << "int32 (3,) 0 1 2";
        QTest::newRow("half.npy") << "float16 (2, 3) 1.5 -2 3 4 5 6.25";
        QTest::newRow("big-endian-complex.npy") << "complex64 (2,) 1+2j -0-3.5j";
        QTest::newRow("scalar.npy") << "int64 () -7";
        QTest::newRow("empty.npy") << "uint8 (0, 3)";
        QTest::newRow("flags.npy") << "bool (2,) True False";
        QTest::newRow("huge-integers.npy") << "uint64 (2,) 18446744073709551615 0";
        QTest::newRow("records.npy") << "{id:uint8@0,v:float64[2]@1;17} (2,) (1, [0.5, 1.5]) (2, [2.5, 3.5])";
        QTest::newRow("aligned-records.npy") << "{id:uint8@0,v:float64[2]@8;24} (2,) (1, [0.5, 1.5]) (2, [2.5, 3.5])";
        QTest::newRow("greek-fields.npy") << "{α:int16@0,β:int16@2;4} (1,) (1, 2)";
    }
    void readsWhatNumpyWrote()
    {
        QFETCH(QString, expected);
        const data::ArrayPath file = data::splitArrayPath(numpyFile(QTest::currentDataTag()));
        const HostArray array = data::loadArray(file.path, file.key);
        KS_COMPARE_TEXT(arrayText(array), expected.toStdString());
        const Scratch scratch;
        for (const char* name : {"copy.npy", "copy.npz"}) {
            data::saveArray(scratch.path(name), array);
            QVERIFY(data::loadArray(scratch.path(name)) == array);
        }
    }

    void writesNumpysOwnBytes()
    {
        for (const char* name : {"version1.npy", "column-major.npy", "scalar.npy", "empty.npy", "flags.npy",
                                 "records.npy", "greek-fields.npy"}) {
            const std::string bytes = data::readFile(numpyFile(name));
            QVERIFY2(data::encodeNpy(data::decodeNpy(bytes)) == bytes, name);
        }
    }

    void refusesByName_data()
    {
        QTest::addColumn<QString>("cause");
        QTest::newRow("objects.npy") << "pickled";
        QTest::newRow("pickle.npy") << "pickle";
        QTest::newRow("compressed.npz") << "it holds table, steps";
        QTest::newRow("compressed.npz:other") << "no array 'other'";
        QTest::newRow("absent.npy") << "No such file";
        QTest::newRow(".") << "a folder";
    }
    void refusesByName()
    {
        QFETCH(QString, cause);
        const data::ArrayPath file = data::splitArrayPath(numpyFile(QTest::currentDataTag()));
        const Diagnostic failure = failureOf([&] { (void)data::loadArray(file.path, file.key); });
        KS_VERIFY_CONTAINS(failure.message, cause.toStdString());
        QVERIFY(!failure.help.empty() && failure.file == file.path);
    }

    void readsOldWritersHeaders()
    {
        const std::string bytes = npyWithHeader("{\"shape\": (2L,), 'fortran_order': False, 'descr': '<i2'}", 4);
        KS_COMPARE_TEXT(arrayText(data::decodeNpy(bytes)), "int16 (2,) 0 0");
    }

    void everyTruncationIsRefused()
    {
        const Scratch scratch;
        for (const std::string name : {"version1.npy", "plain.npz"}) {
            const std::string bytes = data::readFile(numpyFile(name));
            for (std::size_t size = 0; size < bytes.size(); ++size) {
                const std::string path = scratch.write(name, bytes.substr(0, size));
                KS_VERIFY_CONTAINS(failureOf([&] { (void)data::loadArray(path); }).code, "bad-np");
            }
        }
    }

    void damageInAnArchiveIsNeverMisread()
    {
        const Scratch scratch;
        const std::string bytes = data::readFile(numpyFile("compressed.npz"));
        for (std::size_t at = 0; at < bytes.size(); ++at) {
            std::string damaged = bytes;
            damaged[at] ^= 0x10;
            std::string text = kNumpyTable;
            (void)failureOf([&] { text = arrayText(data::loadArray(scratch.write("a.npz", damaged), "table")); });
            KS_COMPARE_TEXT(text, kNumpyTable);
        }
    }

    void aLyingHeaderCostsNoMemory()
    {
        const std::vector<std::string> shapes{"(1000000000000,)", "(4294967296, 4294967296)", "(-1,)",
                                              std::string(20000, '(')};
        for (const std::string& shape : shapes) {
            const std::string bytes =
                npyWithHeader("{'descr': '<f8', 'fortran_order': False, 'shape': " + shape + "}", 8);
            KS_VERIFY_CONTAINS(underCaps({.memoryBytes = 64 << 20, .cpuSeconds = 10},
                                         [&] { return arrayText(data::decodeNpy(bytes)); }),
                               "bad-npy: this .npy file is damaged");
        }
    }
};

KS_TEST_SUITE(TestNpy)
} // namespace ks::test
#include "tst_npy.moc"
