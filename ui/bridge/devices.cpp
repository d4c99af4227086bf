#include "ui/bridge/devices.h"

#include "core/api/remote.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/workbench.h"

#include <QSettings>

namespace ks::ui {
QString Device::title() const
{
    const QString name = isGpu() ? QString::fromStdString(info.name) : "Simulator (CPU)";
    const QString number =
        isGpu() && info.id != "cuda:0" ? " #" + QString::fromStdString(info.id).section(':', 1) : QString();
    return (remote.isEmpty() ? QString() : remote + ": ") + name + number;
}

Devices::Devices(Workbench& bench) : m_bench(bench)
{
    QSettings settings;
    const int count = settings.beginReadArray("remotes");
    for (int index = 0; index < count; ++index) {
        settings.setArrayIndex(index);
        m_remotes.push_back({settings.value("name").toString(), settings.value("command").toString(),
                             settings.value("host").toString()});
    }
    examine();
}

void Devices::refresh()
{
    m_bench.replaceCompiler();
    if (!m_bench.runner().isBusy())
        release(std::exchange(m_engine, std::make_shared<api::Engine>()));
    examine();
}

void Devices::release(std::shared_ptr<api::Engine> engine)
{
    engine->stop();
    m_bench.runner().forgetArrays(*engine);
    // Ending a worker means waiting for it, so the last reference goes on the queue.
    m_bench.deviceQueue().post(
        this, {}, [engine = std::move(engine)]() mutable { engine.reset(); }, [] {});
    emit m_bench.changed(Aspect::Run);
}

void Devices::examine()
{
    const auto take = [this](MachineInfo machine) {
        m_local = std::move(machine);
        m_known = true;
        if (const Device device = current(); device.isGpu() && device.remote.isEmpty())
            m_bench.deviceQueue().post(
                this, {}, [device] { device.engine->prepare(device.info.id); }, [] {});
        announce();
    };
    m_bench.compileQueue().post(
        this, "machine", [engine = m_bench.compiler()] { return engine->machine(); }, take,
        [take](const Diagnostic& failure) { take({.problems = {failure}}); });
}

std::vector<Device> Devices::all() const
{
    std::vector<Device> devices;
    for (const DeviceInfo& info : m_local.devices)
        devices.push_back({{}, info, m_engine});
    for (const Remote& remote : m_remotes) {
        for (const DeviceInfo& info : remote.machine.devices)
            devices.push_back({remote.name, info, remote.engine});
    }
    return devices;
}

Device Devices::current() const
{
    const std::vector<Device> devices = all();
    for (const Device& device : devices) {
        if (device.remote == m_chosenRemote && device.info.id == m_chosenId)
            return device;
    }
    for (const Device& device : devices) {
        if (device.info.supported)
            return device;
    }
    return {{}, {.id = "auto"}, m_engine};
}

const MachineInfo& Devices::machineOf(const Device& device) const
{
    for (const Remote& remote : m_remotes) {
        if (remote.name == device.remote)
            return remote.machine;
    }
    return m_local;
}

void Devices::choose(const Device& device)
{
    m_chosenRemote = device.remote;
    m_chosenId = device.info.id;
    announce();
}

Remote* Devices::findRemote(const QString& name)
{
    const auto found =
        std::find_if(m_remotes.begin(), m_remotes.end(), [&name](const Remote& remote) { return remote.name == name; });
    return found == m_remotes.end() ? nullptr : &*found;
}

void Devices::addRemote(const QString& name, const QString& command, const QString& host)
{
    removeRemote(name);
    m_remotes.push_back({name, command, host});
    saveRemotes();
    announce();
}

void Devices::removeRemote(const QString& name)
{
    disconnectRemote(name);
    std::erase_if(m_remotes, [&name](const Remote& remote) { return remote.name == name; });
    saveRemotes();
    announce();
}

void Devices::connectRemote(const QString& name)
{
    Remote* remote = findRemote(name);
    if (remote == nullptr || m_bench.runner().isBusy())
        return;
    disconnectRemote(name);
    remote->state = Remote::State::Connecting;
    remote->engine = std::make_shared<api::Engine>(api::EngineOptions{
        remote->command.toStdString(),
        [runner = &m_bench.runner()](const std::string& doing, double fraction) { runner->report(doing, fraction); }});
    const auto connected = [this, name](MachineInfo machine) {
        Remote* reached = findRemote(name);
        if (reached == nullptr || reached->state != Remote::State::Connecting)
            return;
        reached->state = Remote::State::Connected;
        reached->machine = std::move(machine);
        const std::vector<DeviceInfo>& devices = reached->machine.devices;
        const auto usable =
            std::find_if(devices.begin(), devices.end(), [](const DeviceInfo& info) { return info.supported; });
        choose({name, usable == devices.end() ? DeviceInfo() : *usable});
    };
    m_bench.runner().start(
        "Waiting for " + name, [engine = remote->engine](const Task&) { return engine->machine(); }, connected,
        [this, name](const Diagnostic& failure) { disconnectRemote(name, failure); });
    announce();
}

void Devices::installOnRemote(const QString& name)
{
    if (const Remote* remote = findRemote(name)) {
        m_bench.runner().start(
            "Copying the worker to " + name,
            [host = remote->host.toStdString()](const Task&) { return api::installWorker(host); },
            [this, name](const std::string&) { connectRemote(name); },
            [this, name](const Diagnostic& failure) { disconnectRemote(name, failure); });
    }
}

void Devices::disconnectRemote(const QString& name, const std::optional<Diagnostic>& failure)
{
    Remote* remote = findRemote(name);
    if (remote == nullptr)
        return;
    if (remote->engine)
        release(std::move(remote->engine));
    *remote = {remote->name, remote->command,
               remote->host, failure ? Remote::State::Failed : Remote::State::Disconnected,
               {},           failure.value_or(Diagnostic())};
    announce();
}

void Devices::stopEngines() const
{
    m_engine->stop();
    for (const Remote& remote : m_remotes) {
        if (remote.engine)
            remote.engine->stop();
    }
}

void Devices::saveRemotes() const
{
    QSettings settings;
    settings.remove("remotes");
    settings.beginWriteArray("remotes");
    for (int index = 0; index < std::ssize(m_remotes); ++index) {
        settings.setArrayIndex(index);
        settings.setValue("name", m_remotes[index].name);
        settings.setValue("command", m_remotes[index].command);
        settings.setValue("host", m_remotes[index].host);
    }
    settings.endArray();
}

void Devices::announce()
{
    emit m_bench.changed(Aspect::Devices);
}
} // namespace ks::ui
