#include "core/store/kernel_cache.h"
#include "tests/support/faults.h"
#include "tests/support/suite.h"

#include <SQLiteCpp/Database.h>
#include <filesystem>
#include <random>
#include <sys/wait.h>
#include <unistd.h>

using ks::store::CachedKernel;
using ks::store::KernelCache;

namespace {
constexpr const char* kFile = "kernels-v1.sqlite";

CachedKernel kernelFor(int number)
{
    return {.kernel = "k" + std::to_string(number),
            .arch = "sm_90",
            .source = std::string("a\0b", 3),
            .cubin = std::string(10000, static_cast<char>(number))};
}

std::string keyFor(int number)
{
    return "key" + std::to_string(number);
}

void fill(const std::string& folder, int count)
{
    KernelCache cache(folder);
    for (int number = 0; number < count; ++number)
        cache.put(keyFor(number), kernelFor(number));
}

/// Whether each entry is either missing or right, and new ones can be added.
bool isSound(KernelCache& cache, int count)
{
    for (int number = 0; number < count; ++number) {
        if (cache.find(keyFor(number)).value_or(kernelFor(number)) != kernelFor(number))
            return false;
    }
    cache.put("fresh", kernelFor(1));
    return cache.find("fresh") == kernelFor(1);
}
} // namespace

class TestKernelCache : public QObject {
    Q_OBJECT
private slots:
    void aMissSaysWhatChanged()
    {
        const ks::test::Scratch folder;
        KernelCache cache(folder.path("c"));
        const CachedKernel first{.kernel = "k", .arch = "sm_90", .options = "-O3", .source = "a\nb\nc\n"};
        KS_VERIFY_CONTAINS(cache.explainMiss(first), "not seen");
        cache.put("key", first);
        const auto after = [&](std::string CachedKernel::*field, const char* value) {
            CachedKernel wanted = first;
            wanted.*field = value;
            return cache.explainMiss(wanted);
        };
        KS_COMPARE_TEXT(after(&CachedKernel::source, "a\nb\nd\n"), "the CUDA changed, from its line 3");
        KS_COMPARE_TEXT(after(&CachedKernel::options, ""), "the options changed");
        KS_COMPARE_TEXT(after(&CachedKernel::arch, "sm_80"), "the architecture changed");
    }

    void entriesOutliveTheirProcessAndCountHits()
    {
        const ks::test::Scratch folder;
        fill(folder.path("c"), 3);
        KernelCache cache(folder.path("c"));
        QVERIFY(cache.find("key1") == kernelFor(1));
        QVERIFY(!cache.find("key7"));
        const ks::CacheContents contents = cache.contents();
        QCOMPARE(contents.entries.size(), 3U);
        KS_COMPARE_TEXT(contents.entries[0].kernel, "k1");
        QCOMPARE(contents.entries[0].hits, 1);
        cache.remove("key1");
        KS_COMPARE_TEXT(ks::test::failureOf([&] { (void)cache.source("key1"); }).code, "no-such-entry");
        cache.remove();
        QCOMPARE(cache.contents().bytes, 0);
    }

    void theLeastRecentlyUsedGoFirst()
    {
        const ks::test::Scratch folder;
        KernelCache cache(folder.path("c"), 35000);
        for (int number = 0; number < 10; ++number) {
            cache.put(keyFor(number), kernelFor(number));
            QVERIFY(cache.find("key0"));
        }
        QVERIFY(cache.find("key9") && cache.find("key8") && !cache.find("key7"));
        QVERIFY(cache.contents().bytes <= 35000);
    }

    void garbageIsSetAside()
    {
        const ks::test::Scratch folder;
        folder.write(kFile, std::string(5000, 'x'));
        KernelCache cache(folder.path(""));
        QVERIFY(isSound(cache, 1));
        QCOMPARE(cache.takeWarnings().size(), 1U);
        KS_COMPARE_TEXT(folder.read(std::string(kFile) + ".damaged"), std::string(5000, 'x'));
    }

    void aDamagedFileNeverServesAWrongBinary()
    {
        const ks::test::Scratch original;
        fill(original.path(""), 8);
        const std::string intact = original.read(kFile);
        std::mt19937 random(1);
        for (int round = 0; round < 150; ++round) {
            std::string bytes = round % 5 == 0 ? intact.substr(0, random() % intact.size()) : intact;
            // The first pages hold the schema and the index.
            for (int flips = 0; flips < 6 && !bytes.empty(); ++flips)
                bytes[random() % (round % 2 == 0 ? bytes.size() : std::min<std::size_t>(bytes.size(), 16384))] =
                    static_cast<char>(random());
            const ks::test::Scratch folder;
            folder.write(kFile, bytes);
            KernelCache cache(folder.path(""));
            QVERIFY2(isSound(cache, 8), qPrintable(QString::number(round)));
        }
    }

    void aReadOnlyOrFullDiskOnlyWarns_data()
    {
        QTest::addColumn<bool>("full");
        QTest::newRow("read-only") << false;
        QTest::newRow("full") << true;
    }
    void aReadOnlyOrFullDiskOnlyWarns()
    {
        QFETCH(bool, full);
        const ks::test::Scratch folder;
        fill(folder.path(""), 2);
        if (!full) {
            std::filesystem::permissions(folder.path(kFile), std::filesystem::perms{0444});
            std::filesystem::permissions(folder.path(""), std::filesystem::perms{0555});
        }
        const std::string result = ks::test::underCaps({.fileBytes = full ? 4096 : 0, .unprivileged = !full}, [&] {
            KernelCache cache(folder.path(""));
            return isSound(cache, 2) ? cache.takeWarnings().at(0).message : "unsound";
        });
        std::filesystem::permissions(folder.path(""), std::filesystem::perms{0755});
        KS_VERIFY_CONTAINS(result, "not kept for next time");
        std::filesystem::permissions(folder.path(kFile), std::filesystem::perms{0644});
        QVERIFY(KernelCache(folder.path("")).find("key1") == kernelFor(1));
    }

    void aStuckWriterDoesNotStopReaders()
    {
        const ks::test::Scratch folder;
        fill(folder.path(""), 2);
        SQLite::Database other(folder.path(kFile), SQLite::OPEN_READWRITE);
        other.exec("BEGIN IMMEDIATE");
        KernelCache cache(folder.path(""));
        QVERIFY(cache.find("key1") == kernelFor(1));
        cache.put("key5", kernelFor(5));
        KS_VERIFY_CONTAINS(cache.takeWarnings().at(0).message, "locked");
        other.exec("ROLLBACK");
        QVERIFY(isSound(cache, 6));
    }

    void eightProcessesShareOneCache()
    {
        const ks::test::Scratch folder;
        for (int process = 0; process < 8; ++process) {
            if (::fork() != 0)
                continue;
            KernelCache cache(folder.path("c"));
            bool right = true;
            for (int step = 0; step < 40; ++step) {
                const int number = (step * 7 + process) % 50;
                cache.put(keyFor(number), kernelFor(number));
                right = right && cache.find(keyFor(number)) == kernelFor(number);
            }
            ::_exit(right && cache.takeWarnings().empty() ? 0 : 1);
        }
        for (int process = 0, status = -1; process < 8; ++process) {
            ::wait(&status);
            QCOMPARE(status, 0);
        }
        QCOMPARE(KernelCache(folder.path("c")).contents().entries.size(), 50U);
    }

    void killingAWriterLosesNothingButEntries()
    {
        const ks::test::Scratch folder;
        std::mt19937 random(2);
        for (int round = 0; round < 200; ++round) {
            (void)ks::test::underCaps({.killAfter = std::chrono::microseconds(1 + random() % 8000)}, [&] {
                fill(folder.path("c"), 40);
                return "";
            });
            KernelCache cache(folder.path("c"));
            QVERIFY(isSound(cache, 40));
            QVERIFY(cache.takeWarnings().empty());
        }
    }

    void aNetworkFolderGetsNoWriteAheadLog()
    {
        QVERIFY(ks::store::isNetworkFileSystem(0x6969));     // NFS
        QVERIFY(ks::store::isNetworkFileSystem(0x0BD00BD0)); // Lustre
        QVERIFY(!ks::store::isNetworkFileSystem(0xEF53));    // ext4
    }
};

KS_TEST_SUITE(TestKernelCache)
#include "tst_kernel_cache.moc"
