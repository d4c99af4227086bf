#include "core/base/codes.h"
#include "ui/bridge/bench_page.h"
#include "ui/bridge/devices.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/library/panels.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/format.h"

namespace ks::ui {
namespace {
QString versionsText(const MachineInfo& machine)
{
    const auto part = [](const QString& name, const std::string& version) {
        return version.empty() ? "no " + name : name + ' ' + qs(version);
    };
    return part("driver", machine.driverVersion) + " · " + part("runtime", machine.runtimeVersion) + " · " +
           part("NVRTC", machine.nvrtcVersion);
}

QString describeDevice(const Device& device)
{
    if (!device.isGpu())
        return "Runs Python kernels on the processor, with checks. Its times are not a GPU's.";
    return qs(device.info.arch) + " · " + formatBytes(device.info.totalMemory) + " · " +
           plural(device.info.multiprocessors, "multiprocessor") +
           (device.info.supported ? " · supported" : " · not supported");
}

class DevicesPanel : public BenchPage {
public:
    explicit DevicesPanel(Workbench& bench) : BenchPage(bench, "chip", Aspect::Devices)
    {
        setContents(column({scrolled(m_list)}));
    }

private:
    [[nodiscard]] Devices& devices() const { return bench().devices(); }

    void refresh() override
    {
        if (!devices().isKnown()) {
            showEmpty("Looking for GPUs…");
            return;
        }
        showContents();
        clearLayout(m_list);
        m_list->addLayout(row({makeHeading("This computer"),
                               {named(makeElided(versionsText(devices().local())), "Versions"), 1},
                               makeButton(
                                   "Look again", [this] { devices().refresh(); }, "refresh"),
                               makeButton(
                                   "Add a remote GPU…", [this] { showAddRemote(bench(), this); }, "add")},
                              0, 10));
        addMachine({}, devices().local());
        for (const Remote& remote : devices().remotes())
            addRemote(remote);
        m_list->addStretch();
    }

    Banner* addBanner(const QString& name, Tone tone, const QString& text)
    {
        auto* banner = new Banner(name);
        m_list->addWidget(banner);
        banner->say(tone, text);
        return banner;
    }

    void addMachine(const QString& remote, const MachineInfo& machine)
    {
        const Device current = devices().current();
        for (const Device& device : devices().all()) {
            if (device.remote != remote)
                continue;
            QHBoxLayout* line = row({makeLabel(device.title()), {makeElided(describeDevice(device)), 1}}, 0, 10);
            line->setContentsMargins(14, 0, 0, 0);
            if (device.remote == current.remote && device.info.id == current.info.id)
                line->addWidget(makeLabel("in use", Tone::Good));
            else if (device.info.supported)
                line->addWidget(named(makeButton("Use",
                                                 [this, remote, info = device.info] {
                                                     devices().choose({remote, info});
                                                 }),
                                      "Use " + device.title()));
            m_list->addLayout(line);
            if (!device.info.supported)
                addBanner("Advice on " + device.title(), Tone::Warning, asSentence(device.info.advice));
        }
        for (const Diagnostic& problem : machine.problems) {
            const Tone tone = problem.severity == Severity::Note ? Tone::Muted : Tone::Warning;
            // The window has its own ways out of these, in place of the command line's.
            const bool fetchable =
                remote.isEmpty() && (problem.code == codes::kNoNvrtc || problem.code == codes::kNoNvdisasm);
            if (fetchable)
                addBanner("Missing compiler", tone, asSentence(problem.message))->offer("Fetch it…", [this] {
                    showFetchToolkit(bench(), this);
                });
            else if (remote.isEmpty() && problem.code == codes::kNoDriver)
                addBanner("Missing driver", tone,
                          asSentence(problem.message) + " If this computer has an NVIDIA GPU, install its driver; "
                                                        "otherwise use the simulator or add a remote GPU.");
            else
                addBanner("Problem with the machine", tone, explain(problem));
        }
    }

    void addRemote(const Remote& remote)
    {
        using State = Remote::State;
        const QString name = remote.name;
        const QString state = remote.state == State::Connected    ? versionsText(remote.machine)
                              : remote.state == State::Connecting ? "connecting…"
                                                                  : "not connected";
        QPushButton* action = remote.state == State::Connected
                                  ? makeButton("Disconnect", [this, name] { devices().disconnectRemote(name); })
                              : remote.state == State::Connecting
                                  ? makeButton("Give up", [this] { bench().runner().stop(); })
                                  : makeButton(remote.state == State::Failed ? "Retry" : "Connect",
                                               [this, name] { devices().connectRemote(name); });
        m_list->addWidget(makeRule());
        m_list->addLayout(
            row({makeHeading(name),
                 {named(makeElided(state + " · " + (remote.host.isEmpty() ? remote.command : "ssh " + remote.host)),
                        "State of " + name),
                  1},
                 action,
                 makeToolButton("remove", "Forget " + name, [this, name] { devices().removeRemote(name); })},
                0, 10));
        if (remote.state == State::Failed) {
            Banner* failure = addBanner("Failure of " + name, Tone::Error, explain(remote.failure));
            if (!remote.host.isEmpty() &&
                (remote.failure.code == codes::kNoWorker || remote.failure.code == codes::kVersionMismatch))
                failure->offer("Copy the worker there", [this, name] { devices().installOnRemote(name); });
        }
        addMachine(name, remote.machine);
    }

    QVBoxLayout* m_list = column({}, 10, 8);
};
} // namespace

QWidget* makeDevicesPanel(Workbench& bench)
{
    return new DevicesPanel(bench);
}

QWidget* makeDeviceChoice(Workbench& bench)
{
    QComboBox* combo = narrowed(makeCombo("Device", {}), 20);
    const auto refresh = [combo, &bench] {
        const Device current = bench.devices().current();
        QStringList titles;
        int chosen = 0;
        for (const Device& device : bench.devices().all()) {
            if (device.remote == current.remote && device.info.id == current.info.id)
                chosen = static_cast<int>(titles.size());
            titles << device.title() + (device.info.supported ? "" : " (not supported)");
        }
        if (titles.isEmpty())
            titles << (bench.devices().isKnown() ? "No device" : "Looking for GPUs…");
        showItems(combo,
                  titles << "Devices and remote GPUs…"
                         << "Compile cache…",
                  chosen);
    };
    QObject::connect(combo, &QComboBox::activated, combo, [&bench, combo, refresh](int index) {
        const std::vector<Device> devices = bench.devices().all();
        if (index < std::ssize(devices) && devices[index].info.supported)
            bench.devices().choose(devices[index]);
        else
            emit bench.panelWanted(index == combo->count() - 1 ? Panel::Cache : Panel::Devices);
        refresh();
    });
    bench.watch(combo, Aspect::Devices, refresh);
    return combo;
}
} // namespace ks::ui
