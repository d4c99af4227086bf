#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/data/file_io.h"
#include "tests/data_files/array_text.h"
#include "tests/support/faults.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <csignal>
#include <png.h>
#include <thread>
#include <unistd.h>

namespace ks::test {
namespace {
using namespace std::string_literals;

std::string tensorFile(const std::string& header, const std::string& bytes)
{
    const std::uint64_t length = header.size();
    return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + bytes;
}

/// Two by two pixels, in one of libpng's PNG_FORMAT_ layouts.
std::string pngFile(png_uint_32 format, const void* pixels, const void* palette = nullptr)
{
    png_image image{.version = PNG_IMAGE_VERSION, .width = 2, .height = 2, .format = format, .colormap_entries = 2};
    std::string bytes(1000, '\0');
    png_alloc_size_t size = bytes.size();
    png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels, 0, palette);
    return bytes.substr(0, size);
}

/// The array that an argument's VALUE gives, and its warnings.
std::string boundText(const std::string& value)
{
    Diagnostics warnings;
    std::string text = arrayText(*data::bindArgument(data::parseArgument("x", value), {}, &warnings).buffer.data);
    for (const Diagnostic& warning : warnings)
        text += "; " + warning.code + ": " + warning.message;
    return text;
}
} // namespace

class TestFormats : public QObject {
    Q_OBJECT
private slots:
    void everyFormatThatIsWrittenReadsBack()
    {
        const Scratch folder;
        const HostArray array = data::decodeCsv("1.5,2,3\n4,5,6\n");
        for (const data::ArrayFormat& format : data::arrayFormats()) {
            for (const std::string_view extension : format.extensions) {
                const std::string path = folder.path("a" + std::string(extension));
                QCOMPARE(data::formatNamedBy(path), &format);
                QCOMPARE(data::splitArrayPath(path + ":k").key, format.members ? "k" : "");
                if (!format.save)
                    continue;
                data::saveArray(path, array);
                KS_COMPARE_TEXT(arrayText(data::loadArray(path)), arrayText(array));
            }
        }
    }

    void aConversionThatChangesValuesIsAWarning()
    {
        const Scratch folder;
        data::saveArray(folder.path("i.npy"), data::decodeCsv("7\n300\n-1\n", {}, DType::I32));
        data::saveArray(folder.path("f.npz"), data::decodeCsv("0.1\n1e300\n"));
        KS_COMPARE_TEXT(
            boundText("uint8:" + folder.path("i.npy")),
            "uint8 (3,) 7 44 255; lossy-cast: 2 of this file's 3 int32 values do not fit in uint8: 300 becomes 44");
        KS_COMPARE_TEXT(boundText("int16:" + folder.path("i.npy")), "int16 (3,) 7 300 -1");
        KS_VERIFY_CONTAINS(boundText("float32:" + folder.path("f.npz")),
                           "1 of this file's 2 float64 values does not fit");
        KS_VERIFY_CONTAINS(boundText("int64:" + folder.path("f.npz")), "0.1 becomes 0");
    }

    void readsSafetensors()
    {
        const Scratch folder;
        const std::string path = folder.write(
            "m.safetensors",
            tensorFile(R"({"__metadata__":{"format":"pt"},"w.0":{"dtype":"I16","shape":[2,1],"data_offsets":[0,4]},)"
                       R"("b":{"dtype":"BF16","shape":[2],"data_offsets":[4,8]},)"
                       R"("q":{"dtype":"F4","shape":[2],"data_offsets":[8,9]}})",
                       "\x01\x00\xFF\xFF\xC0\x3F\x00\xC0\x00"s));
        QCOMPARE(data::listArchive(path), (std::vector<std::string>{"b", "q", "w.0"}));
        KS_COMPARE_TEXT(boundText(path + ":w.0"), "int16 (2, 1) 1 -1");
        KS_COMPARE_TEXT(boundText(path + ":b"), "bfloat16 (2,) 1.5 -2");
        KS_COMPARE_TEXT(boundText("float32:" + path + ":b"), "float32 (2,) 1.5 -2");
        KS_VERIFY_CONTAINS(failureOf([&] { boundText(path); }).message, "it holds b, q, w.0");
        KS_VERIFY_CONTAINS(failureOf([&] { boundText(path + ":q"); }).message, "dtype F4");
    }

    void contentsTakeNumbers()
    {
        for (const auto& [text, values] : {std::pair{"int8[2]:full(-3)", "int8 (2,) -3 -3"},
                                           {"uint64[1]:full(18446744073709551615)", "uint64 (1,) 18446744073709551615"},
                                           {"float32[3]:arange(1,0.5)", "float32 (3,) 1 1.5 2"},
                                           {"int32[3]:uniform(-2,-1)", "int32 (3,) -2 -2 -2"},
                                           {"float64[1]:normal(5,0)", "float64 (1,) 5"},
                                           {"complex64:[[1],[2j]]", "complex64 (2, 1) 1+0j 0+2j"}}) {
            const Argument argument = data::parseArgument("a", text);
            KS_COMPARE_TEXT(arrayText(*data::materialise(data::bindArgument(argument, {}).buffer)), values);
            KS_COMPARE_TEXT(data::formatArgument(argument), text);
        }
        for (const char* text :
             {"int8[2]:full(300)", "int64[1]:full(9007199254740993)", "int8[2]:full", "int8[2]:ones(2)",
              "int8[2]:uniform(3,3)", "int8:[[1],[2,3]]", "int8:[1,[2]]", "int8:[1.5]"})
            QVERIFY_THROWS_EXCEPTION(Error, (void)data::bindArgument(data::parseArgument("a", text), {}));
    }

    void stringsDatesAndNestedRecordsKeepTheirTypes()
    {
        KS_COMPARE_TEXT(boundText(sourcePath("tests/data/formats/numpy/strings.npy")), "U2 (2,) 'a' 'bc'");
        KS_COMPARE_TEXT(boundText(sourcePath("tests/data/formats/numpy/dates.npy")), "M8[D] (1,) 2020-01-01");
        const Scratch folder;
        for (const auto& [type, descr] :
             {std::pair{"S3", "'|S3'"},
              {"M8[ms]", "'<M8[ms]'"},
              {"bfloat16", "'<V2'"},
              {"float8_e5m2", "'<f1'"},
              {"{m:U2[3]@0,at.u:int8@24,at.in.t:m8[D]@32;40}",
               "[('m', '<U2', (3,)), ('at', [('u', '|i1'), ('', '|V7'), ('in', [('t', '<m8[D]')])])]"}}) {
            const HostArray array = data::allocateArray(data::parseElementType(type), {2});
            KS_VERIFY_CONTAINS(data::encodeNpy(array), descr);
            KS_COMPARE_TEXT(
                data::formatElementType(data::loadArray(folder.write("a.npy", data::encodeNpy(array))).element), type);
        }
    }

    void readsPngAsItsSamples()
    {
        const Scratch folder;
        const std::array<std::uint8_t, 16> bytes = {0, 1, 1, 0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255};
        const std::array<std::uint16_t, 4> deep = {1, 256, 1000, 65535};
        const auto read = [&](const std::string& file) {
            return arrayText(data::loadArray(folder.write("p.png", file)));
        };
        KS_COMPARE_TEXT(read(pngFile(PNG_FORMAT_GRAY, bytes.data())), "uint8 (2, 2) 0 1 1 0");
        KS_COMPARE_TEXT(read(pngFile(PNG_FORMAT_LINEAR_Y, deep.data())), "uint16 (2, 2) 1 256 1000 65535");
        KS_COMPARE_TEXT(read(pngFile(PNG_FORMAT_RGBA, bytes.data())),
                        "uint8 (2, 2, 4) 0 1 1 0 4 5 6 7 8 9 10 11 12 13 14 255");
        KS_COMPARE_TEXT(read(pngFile(PNG_FORMAT_RGB_COLORMAP, bytes.data(), &bytes[4])),
                        "uint8 (2, 2, 3) 4 5 6 7 8 9 7 8 9 4 5 6");
    }

    void aDamagedFileIsRefusedOrReadButNeverCrashes()
    {
        const Scratch folder;
        const std::array<std::uint8_t, 4> pixels = {1, 2, 3, 4};
        for (const auto& [name, whole] :
             {std::pair("p.png", pngFile(PNG_FORMAT_GRAY, pixels.data())),
              {"t.safetensors", tensorFile(R"({"w":{"dtype":"U8","shape":[4],"data_offsets":[0,4]}})", "abcd")}}) {
            const auto failure = [&folder, name = name](const std::string& bytes) {
                return failureOf([&] { (void)data::loadArray(folder.write(name, bytes)); });
            };
            for (std::size_t at = 0; at < whole.size(); ++at) {
                QVERIFY(!failure(whole.substr(0, at)).help.empty());
                std::string damaged = whole;
                damaged[at] = '9';
                const Diagnostic result = failure(damaged);
                QVERIFY(result.code == "no error" || !result.help.empty());
            }
        }
    }

    void namesAFormatThatItDoesNotRead()
    {
        const Scratch folder;
        for (const auto& [name, start, format] :
             {std::tuple("a.jpg", "\xFF\xD8\xFF\xE0"s, "JPEG"),
              {"a.npy", "\x89HDF\r\n"s, "HDF5"},
              {"a.tif", "II*\0\x08"s, "TIFF"},
              {"a.csv", "PAR1"s, "Parquet"},
              {"a.wav", "RIFF1234WAVEfmt "s, "WAV"},
              {"a.pgm", "P2\n2 1\n255\n1 2\n"s, "Netpbm"},
              {"a.mtx", "%%MatrixMarket matrix array\n2 1\n1\n2\n"s, "Matrix Market"}}) {
            const std::string path = folder.write(name, start);
            KS_VERIFY_CONTAINS(failureOf([&path] { (void)data::loadArray(path); }).message, format);
        }
    }

    void anInterruptedSaveLeavesNoTemporaryFile()
    {
        const Scratch folder;
        const std::string path = folder.write("a.bin", "old");
        const auto saveUntilInterrupted = [&]() -> std::string {
            std::signal(SIGINT, SIG_DFL);
            const std::jthread keyboard([&folder] {
                while (folder.names().size() < 2)
                    std::this_thread::yield();
                ::kill(::getpid(), SIGINT);
            });
            for (const std::string bytes(32 << 20, 'x');;) {
                if (failureOf([&] { data::writeFileAtomically(path, bytes); }).code != "no error")
                    return "the save failed";
            }
        };
        KS_COMPARE_TEXT(underCaps({.cpuSeconds = 30}, saveUntilInterrupted), "signal 2");
        QCOMPARE(folder.names(), QStringList{"a.bin"});
    }
};

KS_TEST_SUITE(TestFormats)
} // namespace ks::test
#include "tst_formats.moc"
