#include "core/api/remote.h"

#include "core/base/codes.h"
#include "core/base/version.h"
#include "core/data/file_io.h"
#include "core/device/scratch_folder.h"
#include "core/worker/client.h"

#include <algorithm>
#include <filesystem>
#include <fmt/format.h>
#include <sstream>

namespace ks::api {
namespace {
constexpr const char* kWorkerLauncher = R"(#!/bin/sh
here=$(dirname "$0")
LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$here/lib/ksmith-worker" "$@"
)";

/// For the remote shell to expand.
std::string remoteWorkerFolder()
{
    return fmt::format("\"${{XDG_DATA_HOME:-$HOME/.local/share}}/kernelsmith/worker-{}\"", version());
}

/// Runs a script under sh, whatever the user's login shell is.
std::string sshCommand(const std::string& host, const std::string& script)
{
    if (host.empty() || host.starts_with('-') ||
        std::any_of(host.begin(), host.end(), [](unsigned char c) { return c <= ' '; }))
        throw Error(Fault::Usage, codes::kBadHost, fmt::format("'{}' is not a host", host),
                    "give a name as ssh takes it, such as user@host; ports and keys belong in ~/.ssh/config");
    const char* ssh = std::getenv("KSMITH_SSH");
    return fmt::format("exec {} -T -- {} {}", ssh != nullptr && *ssh != 0 ? ssh : "ssh", device::shellQuote(host),
                       device::shellQuote("sh -c " + device::shellQuote(script)));
}

/// Those that the worker needs, less the C and C++ run times, which NVIDIA's libraries must share with it.
std::vector<std::filesystem::path> workerLibraries(const std::string& worker)
{
    std::vector<std::filesystem::path> libraries;
    std::istringstream lines(device::runCommand({"ldd", worker}, 30).output);
    for (std::string line; std::getline(lines, line);) {
        const std::size_t arrow = line.find(" => /");
        if (arrow == std::string::npos)
            continue;
        const std::filesystem::path path = line.substr(arrow + 4, line.rfind(" (") - arrow - 4);
        const auto isRunTime = [&](const char* name) { return path.filename().string().starts_with(name); };
        if (std::ranges::none_of(std::initializer_list<const char*>{"libc.", "libm.", "libdl.", "librt.", "libpthread.",
                                                                    "libstdc++.", "libgcc_s.", "ld-"},
                                 isRunTime))
            libraries.push_back(path);
    }
    return libraries;
}

std::string packWorker(const std::filesystem::path& folder)
{
    const std::string worker = std::filesystem::absolute(worker::localWorkerPath());
    std::filesystem::create_directory(folder / "lib");
    std::filesystem::create_symlink(worker, folder / "lib/ksmith-worker");
    for (const std::filesystem::path& library : workerLibraries(worker))
        std::filesystem::create_symlink(library, folder / "lib" / library.filename());
    data::writeFileAtomically(folder / "ksmith-worker", kWorkerLauncher);
    std::filesystem::permissions(folder / "ksmith-worker", std::filesystem::perms{0755});
    std::string archive = folder / "worker.tar";
    const device::CommandResult packed =
        device::runCommand({"tar", "-chf", archive, "-C", folder, "ksmith-worker", "lib"}, 120);
    if (packed.status != 0)
        throw Error(Fault::Environment, codes::kInstallFailed, "the worker could not be packed: " + packed.errors);
    return archive;
}

std::string lastLineOf(std::string text)
{
    text.erase(text.find_last_not_of("\r\n") + 1);
    return text.substr(text.rfind('\n') + 1);
}
} // namespace

std::string sshWorkerCommand(const std::string& host, const std::string& launcher)
{
    return sshCommand(host, fmt::format("PATH={}:$PATH; exec {} ksmith-worker", remoteWorkerFolder(), launcher));
}

std::string installWorker(const std::string& host)
{
    // The copy replaces the old one only once it has been seen to start.
    const std::string command = sshCommand(
        host,
        fmt::format(R"(set -e; to={}; new="$to.$$"; trap 'rm -rf "$new"' EXIT; mkdir -p "$new"; tar -xof - -C "$new"; )"
                    R"("$new/ksmith-worker" --version; rm -rf "$to"; mv "$new" "$to"; echo "$to/ksmith-worker")",
                    remoteWorkerFolder()));
    const device::ScratchFolder folder;
    std::string archive;
    try {
        archive = packWorker(folder.path());
    } catch (const std::filesystem::filesystem_error& error) {
        throw Error(Fault::Environment, codes::kInstallFailed,
                    fmt::format("the worker could not be packed: {}", error.what()));
    }
    const device::CommandResult result = device::runCommand({"/bin/sh", "-c", command}, 900, archive);
    if (result.status != 0)
        throw Error(Fault::Environment, codes::kInstallFailed,
                    fmt::format("the worker could not be installed on {}: {}", host, lastLineOf(result.errors)),
                    "check that ssh reaches it; if its system is older than this one, build Kernelsmith there instead");
    return lastLineOf(result.output);
}
} // namespace ks::api
