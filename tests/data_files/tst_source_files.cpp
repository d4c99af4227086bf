#include "core/data/file_io.h"
#include "core/data/source_file.h"
#include "tests/support/faults.h"
#include "tests/support/suite.h"

#include <QStringEncoder>
#include <filesystem>
#include <random>
#include <sys/stat.h>

namespace ks::test {
class TestSourceFiles : public QObject {
    Q_OBJECT
private slots:
    void savingKeepsEncodingAndLineEnds_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        const auto row = [](const char* name, const QByteArray& bytes) { QTest::newRow(name) << bytes; };
        row("UTF-8", "if é:\n\tpass\n");
        row("a byte-order mark and CRLF", "\xEF\xBB\xBFif é:\r\n\tpass\r\n");
        row("CR", "if é:\r\tpass\r");
        row("Windows-1252, undeclared", "if \xE9:\r\n\tpass\r\n");
        row("a coding line", "# -*- coding: latin-1 -*-\nif \xE9:\n\tpass\n");
        row("a coding line after #!", "#!/usr/bin/python\n# vim: set fileencoding=cp850 :\nif \x82:\n\tpass\n");
        row("a comment that is no coding line", "# run-length coding: fast\nif é:\n\tpass\n");
        row("UTF-16", QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(u"if é:\r\n\tpass\r\n"));
    }
    void savingKeepsEncodingAndLineEnds()
    {
        QFETCH(QByteArray, bytes);
        const Scratch scratch;
        const data::DecodedSource loaded = data::loadSource(scratch.write("k.py", bytes.toStdString()));
        QVERIFY(loaded.source.text.ends_with("if é:\n\tpass\n"));
        QVERIFY(loaded.source.text[0] == 'i' || loaded.source.text[0] == '#');
        std::filesystem::remove(loaded.source.path);
        data::saveSource(loaded.source, loaded.format);
        QCOMPARE(QByteArray::fromStdString(scratch.read("k.py")), bytes);
    }

    void aCharacterThatTheEncodingLacksStopsTheSave()
    {
        const Scratch scratch;
        const std::string original = "# coding: latin-1\nx = 1\n";
        data::DecodedSource loaded = data::loadSource(scratch.write("k.py", original));
        loaded.source.text += "α = 2\n";
        const Diagnostic failure = failureOf([&] { data::saveSource(loaded.source, loaded.format); });
        QCOMPARE(failure.span.line, 3);
        KS_COMPARE_TEXT(scratch.read("k.py"), original);
    }

    void whatIsNotSourceIsRefused()
    {
        const Scratch scratch;
        const auto code = [](const std::string& path) { return failureOf([&] { (void)data::loadSource(path); }).code; };
        KS_COMPARE_TEXT(code(scratch.write("binary", std::string("\x7F"
                                                                 "ELF\0\0\0\0",
                                                                 8))),
                        "encoding");
        KS_COMPARE_TEXT(code(scratch.write("mislabelled", "# coding: utf-8\n\xE9\n")), "encoding");
        std::filesystem::resize_file(scratch.write("huge", ""), data::kMaxSourceBytes + 1);
        KS_COMPARE_TEXT(code(scratch.path("huge")), "limit");
        QCOMPARE(::mkfifo(scratch.path("pipe").c_str(), 0600), 0);
        KS_COMPARE_TEXT(code(scratch.path("pipe")), "file-unreadable");
    }

    void aSaveKeepsPermissionsAndFollowsLinks()
    {
        namespace fs = std::filesystem;
        const Scratch scratch;
        fs::permissions(scratch.write("real.py", "old"), fs::perms::owner_all);
        fs::create_symlink("real.py", scratch.path("link.py"));
        data::writeFileAtomically(scratch.path("link.py"), "new");
        KS_COMPARE_TEXT(scratch.read("real.py"), "new");
        QVERIFY(fs::is_symlink(scratch.path("link.py")));
        QVERIFY(fs::status(scratch.path("real.py")).permissions() == fs::perms::owner_all);
    }

    void aFullDiskLeavesTheOldFileAndNoLitter()
    {
        const Scratch scratch;
        const std::string path = scratch.write("k.py", "old");
        const auto save = [&] {
            data::writeFileAtomically(path, std::string(10'000, 'x'));
            return "saved";
        };
        KS_VERIFY_CONTAINS(underCaps({.fileBytes = 1000}, save), "disk-full");
        KS_COMPARE_TEXT(scratch.read("k.py"), "old");
        QCOMPARE(scratch.names(), QStringList{"k.py"});
    }

    void aReadOnlyFileIsNotReplaced()
    {
        namespace fs = std::filesystem;
        const Scratch scratch;
        fs::permissions(scratch.path(""), fs::perms::all);
        fs::permissions(scratch.write("k.py", "old"), fs::perms::owner_read);
        const auto save = [&] {
            data::writeFileAtomically(scratch.path("k.py"), "new");
            return "saved";
        };
        KS_VERIFY_CONTAINS(underCaps({.unprivileged = true}, save), "file-unwritable");
        KS_COMPARE_TEXT(scratch.read("k.py"), "old");
    }

    void aKilledSaveLeavesOneWholeVersion()
    {
        const Scratch scratch;
        const std::string versions[] = {std::string(300'000, 'a'), std::string(200'000, 'b')};
        const std::string path = scratch.write("k.py", versions[0]);
        std::mt19937 random(2);
        for (int round = 0; round < 100; ++round) {
            const auto saveForEver = [&]() -> std::string {
                for (unsigned turn = 1;; ++turn)
                    data::writeFileAtomically(path, versions[turn % 2]);
            };
            const std::chrono::microseconds delay(1 + random() % 8000);
            KS_COMPARE_TEXT(underCaps({.killAfter = delay}, saveForEver), "signal 9");
            const std::string found = scratch.read("k.py");
            QVERIFY(found == versions[0] || found == versions[1]);
        }
    }
};

KS_TEST_SUITE(TestSourceFiles)
} // namespace ks::test
#include "tst_source_files.moc"
