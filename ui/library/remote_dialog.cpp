#include "core/api/remote.h"
#include "ui/bridge/devices.h"
#include "ui/bridge/wording.h"
#include "ui/bridge/workbench.h"
#include "ui/library/panels.h"
#include "ui/widgets/controls.h"

namespace ks::ui {
namespace {
class RemoteDialog : public QDialog {
public:
    RemoteDialog(Workbench& bench, QWidget* parent) : QDialog(parent)
    {
        QLabel* help = makeParagraph("Name a host that ssh reaches with your own configuration and keys, or give any "
                                     "command that starts ksmith-worker. "
                                     "No port is opened, and the command is kept only in your settings.",
                                     Tone::Muted);
        QLayout* fields =
            form({{"SSH host", m_host}, {"Launcher there", m_launcher}, {"Or a command", m_command}, {"Name", m_name}});
        m_connect = layOutDialog(this, "Add a remote GPU", column({help, fields}, 0, 10), "Connect");
        connect(this, &QDialog::accepted, &bench, [this, &bench] {
            const QString name = typed(m_name).isEmpty() ? m_name->placeholderText() : typed(m_name);
            bench.devices().addRemote(name, m_via, m_host->isEnabled() ? typed(m_host) : QString());
            bench.devices().connectRemote(name);
        });
        setMinimumWidth(560);
        follow();
    }

private:
    static QString typed(const QLineEdit* field) { return field->text().trimmed(); }

    void follow()
    {
        m_via = typed(m_command);
        m_host->setEnabled(m_via.isEmpty());
        m_launcher->setEnabled(m_via.isEmpty());
        markInvalid(m_host, {});
        try {
            if (m_via.isEmpty() && !typed(m_host).isEmpty())
                m_via = QString::fromStdString(
                    api::sshWorkerCommand(typed(m_host).toStdString(), typed(m_launcher).toStdString()));
        } catch (const Error& error) {
            markInvalid(m_host, explain(error.diagnostic()));
        }
        m_name->setPlaceholderText(m_host->isEnabled() && !m_via.isEmpty() ? typed(m_host).section('@', -1) : "remote");
        m_connect->setEnabled(!m_via.isEmpty());
    }

    QLineEdit* m_host = makeField("SSH host", "user@host", [this] { follow(); });
    QLineEdit* m_launcher = makeField("Launcher", "none, or such as srun --gres=gpu:1", [this] { follow(); });
    QLineEdit* m_command = makeField("Command", "srun --gres=gpu:1 ksmith-worker", [this] { follow(); });
    QLineEdit* m_name = makeField("Name", {});
    QPushButton* m_connect = nullptr;
    QString m_via;
};
} // namespace

void showAddRemote(Workbench& bench, QWidget* parent)
{
    openDialog(new RemoteDialog(bench, parent));
}
} // namespace ks::ui
