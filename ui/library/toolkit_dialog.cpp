#include "ui/bridge/devices.h"
#include "ui/bridge/workbench.h"
#include "ui/library/panels.h"
#include "ui/widgets/banner.h"

#include <QCoreApplication>
#include <QPlainTextEdit>
#include <QProcess>
#include <QStandardPaths>
#include <csignal>
#include <unistd.h>

namespace ks::ui {
namespace {
QString fetchProgram()
{
    const QString name = "ksmith-fetch-cuda";
    const QString beside = QStandardPaths::findExecutable(name, {QCoreApplication::applicationDirPath()});
    return beside.isEmpty() ? name : beside;
}

class ToolkitDialog : public QDialog {
public:
    ToolkitDialog(Workbench& bench, QWidget* parent) : QDialog(parent), m_bench(bench), m_process(new QProcess(qApp))
    {
        setWindowTitle("Fetch NVIDIA's compiler");
        m_log->setReadOnly(true);
        m_log->setFont(codeFont());
        QLabel* help = makeParagraph(
            "This downloads NVIDIA's own packages of NVRTC, the CUDA headers and nvdisasm (about 160 MB) with pip into "
            "~/.local/share/kernelsmith/cuda. It needs no administrator rights, and the simulator keeps working "
            "meanwhile. "
            "NVIDIA's licence applies to them: https://docs.nvidia.com/cuda/eula/");
        setLayout(column({help, {m_log, 1}, m_outcome, row({{}, makeButton("Close", [this] { close(); }), m_start})},
                         14, 10));
        resize(640, 380);

        m_process->setProcessChannelMode(QProcess::MergedChannels);
        // A group of its own lets closing the dialog end pip as well as the script.
        m_process->setChildProcessModifier([] { setpgid(0, 0); });
        connect(m_process, &QProcess::readyRead, this,
                [this] { m_log->appendPlainText(QString::fromLocal8Bit(m_process->readAll()).trimmed()); });
        connect(m_process, &QProcess::finished, this,
                [this](int status, QProcess::ExitStatus how) { finish(status == 0 && how == QProcess::NormalExit); });
        connect(m_process, &QProcess::errorOccurred, this, [this] {
            m_log->appendPlainText(m_process->program() + ": " + m_process->errorString());
            finish(false);
        });
    }

    ~ToolkitDialog() override
    {
        m_process->disconnect(this);
        if (m_process->processId() <= 0) {
            m_process->deleteLater();
            return;
        }
        kill(-static_cast<pid_t>(m_process->processId()), SIGTERM);
        connect(m_process, &QProcess::finished, m_process, &QObject::deleteLater);
    }

private:
    void start()
    {
        m_start->setEnabled(false);
        m_outcome->say(Tone::Accent, "Downloading. Closing this window cancels it.");
        m_process->start(fetchProgram(), {}, QIODevice::ReadOnly);
    }

    void finish(bool succeeded)
    {
        m_start->setEnabled(!succeeded);
        m_outcome->say(succeeded ? Tone::Good : Tone::Error,
                       succeeded ? "The compiler is installed." : "The download did not finish. The reason is above.");
        if (succeeded)
            m_bench.devices().refresh();
    }

    Workbench& m_bench;
    QProcess* m_process;
    QPlainTextEdit* m_log = named(new QPlainTextEdit, "Progress of the download");
    Banner* m_outcome = new Banner("Outcome of the download");
    QPushButton* m_start = makePrimary(makeButton("Download", [this] { start(); }));
};
} // namespace

void showFetchToolkit(Workbench& bench, QWidget* parent)
{
    auto* dialog = new ToolkitDialog(bench, parent->window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->show();
}
} // namespace ks::ui
