// The product with its user's whole home folder on a real network file system.
#include "core/data/array_file.h"
#include "core/data/file_io.h"
#include "tests/harness/harness.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"
#include "tests/worker/servers.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QProcess>
#include <filesystem>
#include <list>

class TestNetworkHome : public QObject {
    Q_OBJECT
    std::optional<ks::test::NetworkFolder> m_home;

    /// Starts them all at once. Gives each one's output, or what went wrong; a warning counts as wrong.
    [[nodiscard]] QStringList together(const QStringList& lines) const
    {
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        for (const char* name : {"KSMITH_CACHE_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"})
            environment.remove(name);
        environment.insert("HOME", QString::fromStdString(m_home->mounted()));
        std::list<QProcess> processes;
        for (const QString& line : lines) {
            QProcess& process = processes.emplace_back();
            process.setProcessEnvironment(environment);
            process.setWorkingDirectory(environment.value("HOME"));
            process.start(QString::fromStdString(ks::test::programPath("ksmith")), QProcess::splitCommand(line));
        }
        QStringList outputs;
        for (QProcess& process : processes) {
            const bool worked = process.waitForFinished(120'000) && process.exitCode() == 0;
            const QString errors = process.readAllStandardError();
            outputs << (worked && !errors.contains("warning") ? "" : "failed: " + errors) +
                           process.readAllStandardOutput();
        }
        return outputs;
    }

    static QStringList eight(const QString& pattern)
    {
        QStringList lines;
        for (int i = 0; i < 8; ++i)
            lines << QString(pattern).replace("$i", QString::number(i));
        return lines;
    }

    static constexpr const char* kSaxpy =
        " k.py --kernel saxpy --device sim --arg a=float32:$i --arg x=float32[64]:ones --arg y=float32[64]:ones ";

private slots:
    void initTestCase()
    {
        m_home.emplace();
        if (!m_home->problem().empty())
            QSKIP(m_home->problem().c_str());
        ks::data::writeFileAtomically(m_home->mounted() + "/k.py", ks::test::sampleKernels().text);
    }

    void eightProcessesShareTheCache()
    {
        if (!ks::test::hasNvrtc())
            QSKIP("there is no NVRTC");
        const QStringList lines = eight(QString("compile") + kSaxpy + "--max-registers 3$i --json");
        for (const bool cached : {false, true}) {
            for (const QString& output : together(lines)) {
                const QJsonValue hit = QJsonDocument::fromJson(output.toUtf8())["cache"];
                QVERIFY2(hit == (cached ? "hit" : "miss") && !output.contains("warning"),
                         qPrintable(output.left(2000)));
            }
        }
        const std::string cache = m_home->served() + "/.cache/kernelsmith";
        for (const auto& file : std::filesystem::directory_iterator(cache)) {
            const std::string name = file.path().filename();
            QVERIFY2(!name.ends_with("-wal") && !name.ends_with(".damaged"), name.c_str());
        }
    }

    void savedFilesReachTheServer()
    {
        for (int round = 0; round < 2; ++round)
            QCOMPARE(together(eight(QString("run") + kSaxpy + "--save y=y$i.npy --save-setup s$i")).filter("failed"),
                     QStringList());
        for (int i = 0; i < 8; ++i) {
            const ks::HostArray saved = ks::data::loadArray(m_home->served() + "/y" + std::to_string(i) + ".npy");
            QCOMPARE(ks::test::valuesOf<float>(saved), std::vector(64, static_cast<float>(i + 1)));
        }
        QCOMPARE(
            together(eight("run k.py --kernel saxpy --device sim --setup s$i --expect y=y$i.npy")).filter("failed"),
            QStringList());
    }

    void eightProcessesRecordInOneSession()
    {
        const QString line = QString("profile") + kSaxpy + "--budget 0.01 --session runs.ksession --name run$i";
        QCOMPARE(together(eight(line)).filter("failed"), QStringList());
        const QString list = together({"session list runs.ksession --json"}).at(0);
        QCOMPARE(QJsonDocument::fromJson(list.toUtf8())["runs"].toArray().size(), 8);
    }

    void cleanupTestCase() { m_home.reset(); }
};

KS_TEST_SUITE(TestNetworkHome)
#include "tst_network_home.moc"
