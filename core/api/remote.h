// GPUs on other machines, reached with the system's OpenSSH and the user's own configuration and keys.
// KSMITH_SSH replaces the command "ssh". Everything here throws Error.
#pragma once
#include <string>

namespace ks::api {
/// An EngineOptions::via for "host" or "user@host". It starts the worker that installWorker left there, else the one
/// on that machine's PATH. `launcher` goes before the worker, as "srun --gres=gpu:1" would on a login node.
[[nodiscard]] std::string sshWorkerCommand(const std::string& host, const std::string& launcher = {});

/// Copies this release's worker, with its libraries, into the user's data folder on the host, and checks that it
/// starts there. Returns its path. It blocks; offer it after the codes "no-worker" and "version-mismatch".
std::string installWorker(const std::string& host);
} // namespace ks::api
