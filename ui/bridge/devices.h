#pragma once
#include "core/api/engine.h"

#include <QObject>

namespace ks::ui {
class Workbench;

/// A place to run.
struct Device {
    QString remote; ///< The name of its Remote; empty for this computer.
    DeviceInfo info;
    std::shared_ptr<api::Engine> engine;

    [[nodiscard]] bool isGpu() const { return info.id.starts_with("cuda"); }
    [[nodiscard]] QString title() const;
};

/// Another machine. Its command is kept in the user's settings and nowhere else, and runs only when they connect.
struct Remote {
    enum class State : std::uint8_t { Disconnected, Connecting, Connected, Failed };
    QString name;
    QString command;
    QString host; ///< For SSH, so that the worker can be copied there; empty if the user gave the command.
    State state = State::Disconnected;
    MachineInfo machine;
    Diagnostic failure;
    std::shared_ptr<api::Engine> engine;
};

/// The devices of this computer and of the connected remotes, and which one is chosen. Changes are Aspect::Devices.
class Devices : public QObject {
public:
    explicit Devices(Workbench& bench);

    /// This computer has been examined.
    [[nodiscard]] bool isKnown() const { return m_known; }
    [[nodiscard]] const MachineInfo& local() const { return m_local; }
    /// Looks again, in new workers, so that a toolkit that has just been installed is found.
    void refresh();

    [[nodiscard]] std::vector<Device> all() const;
    /// The user's choice if it can be reached, else the first supported GPU, else the simulator.
    [[nodiscard]] Device current() const;
    [[nodiscard]] const MachineInfo& machineOf(const Device& device) const;
    void choose(const Device& device);

    [[nodiscard]] const std::vector<Remote>& remotes() const { return m_remotes; }
    /// Replaces one of the same name.
    void addRemote(const QString& name, const QString& command, const QString& host);
    void removeRemote(const QString& name);
    /// On success, its first device becomes the chosen one.
    void connectRemote(const QString& name);
    /// Copies the worker to its host, then connects.
    void installOnRemote(const QString& name);
    void disconnectRemote(const QString& name, const std::optional<Diagnostic>& failure = {});

    /// From the UI thread: ends whatever any device's engine is doing.
    void stopEngines() const;

private:
    [[nodiscard]] Remote* findRemote(const QString& name);
    void examine();
    void release(std::shared_ptr<api::Engine> engine);
    void saveRemotes() const;
    void announce();

    Workbench& m_bench;
    bool m_known = false;
    MachineInfo m_local;
    std::shared_ptr<api::Engine> m_engine = std::make_shared<api::Engine>();
    std::vector<Remote> m_remotes;
    QString m_chosenRemote;
    std::string m_chosenId;
};
} // namespace ks::ui
