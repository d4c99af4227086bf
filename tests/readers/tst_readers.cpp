#include "core/data/file_io.h"
#include "tests/readers/exercise.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <random>

namespace ks::test {
namespace {
std::string formatFixture(const std::string& name)
{
    return data::readFile(sourcePath("tests/data/formats/" + name));
}

void mutateBytes(std::string& bytes, std::mt19937& random)
{
    constexpr std::string_view kPunctuation = "0019-.,;:eE \t\n\"'#()[]{}<>|@";
    const std::size_t at = random() % bytes.size();
    const std::size_t other = random() % bytes.size();
    const char mark = kPunctuation[random() % kPunctuation.size()];
    switch (random() % 6) {
    case 0: bytes[at] = static_cast<char>(random()); break;
    case 1: bytes.insert(at, 1, mark); break;
    case 2: bytes.erase(at, std::min(1 + other % 8, bytes.size() - 1)); break;
    case 3: bytes.insert(at, bytes.substr(other, 20)); break;
    case 4: bytes.replace(at, 19, "9223372036854775807"); break;
    default: bytes[at] = mark;
    }
}

void fuzzReader(Reader reader, const std::vector<std::string>& samples, int rounds)
{
    std::mt19937 random(6);
    int accepted = 0;
    for (int round = 0; round < rounds; ++round) {
        std::string bytes = samples[random() % samples.size()];
        for (int edit = 0; edit <= round % 3; ++edit)
            mutateBytes(bytes, random);
        try {
            accepted += exerciseReader(reader, bytes) ? 1 : 0;
        } catch (const std::exception& failure) {
            QFAIL((failure.what() + (": " + QByteArray::fromStdString(bytes).toPercentEncoding())).constData());
        }
    }
    QVERIFY(accepted > 0 && accepted < rounds);
}
} // namespace

class TestReaders : public QObject {
    Q_OBJECT
private slots:
    void npy()
    {
        fuzzReader(Reader::Npy,
                   {formatFixture("numpy/column-major.npy"), formatFixture("numpy/aligned-records.npy"),
                    formatFixture("numpy/greek-fields.npy"), formatFixture("numpy/empty.npy")},
                   20000);
    }
    void csv()
    {
        fuzzReader(
            Reader::Csv,
            {"Title\n\nx;y\n1,5;2\n\"3\";4e2\n", ",a,b\n0,1.5,nan\n1,(1+2j),3\n", "sep=|\r\n1|2\r\n", "1 2\n3\t4"},
            20000);
    }
    void setups() { fuzzReader(Reader::Setups, {formatFixture("version1.ksmith.json")}, 2000); }
    void source()
    {
        fuzzReader(Reader::Source, {"# coding: utf-8\r\nx = 'é'\r\n", "#coding=latin-1\nx = '\xE9'\n"}, 5000);
    }
    void argument()
    {
        fuzzReader(
            Reader::Argument,
            {"float32[8,2**3,F]:uniform:seed=1:view=[1:,::-2].T", "{a:u1@0,v:f8[2]@8;24}:(1,[2,3])", "c8:1-2e3j"},
            20000);
    }
};

KS_TEST_SUITE(TestReaders)
} // namespace ks::test
#include "tst_readers.moc"
