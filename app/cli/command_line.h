// The command line as it was typed. docs/cli.md describes it.
#pragma once
#include "core/api/recording.h"

namespace ks::cli {
enum class Verb : std::uint8_t {
    Help,
    Run,
    Compile,
    Profile,
    Export,
    Fix,
    Record,
    CacheStats,
    CacheList,
    CacheShow,
    CacheClear,
    Devices,
    SessionList,
    SessionExport,
    SessionCompare,
    SessionPin,
    SessionOpen,
    InstallWorker,
};

/// What is empty or unset comes from the saved set-up.
struct LaunchFlags {
    std::string setup;
    std::string kernel;
    std::vector<std::string> arguments; ///< "NAME=VALUE", as are the other lists.
    std::vector<std::string> hints;
    std::vector<std::string> defines;
    std::vector<std::string> includeFolders;
    std::vector<std::string> expectations;
    std::string grid;
    std::string block;
    std::optional<std::int64_t> sharedBytes;
    bool reduce = false;
    std::optional<int> axis;
    std::string initial;
    bool strictOrder = false;
    bool pinned = false;
    bool trust = false;
    std::string arch;
    std::optional<bool> fastMath;
    std::optional<bool> fusedMultiplyAdd;
    std::optional<bool> flushToZero;
    std::optional<bool> debug;
    std::optional<int> maxRegisters;
    std::optional<double> rtol;
    std::optional<double> atol;
    std::optional<double> timeout;
    std::string saveSetup;
    std::string schedule;
    std::string tune;
    bool recorded = false; ///< The saved set-up is a recorded launch, whose reference holds only for its arguments.
};

struct ProfileFlags {
    std::optional<double> budget;
    bool cold = false;
    bool noCounters = false;
    std::string session;
    std::string name;
    std::string note;
    std::vector<std::string> sweeps;
    bool resume = false;
    std::optional<std::string> baseline;
    std::string maxSlowdown;
};

struct RecordFlags {
    std::vector<std::string> command;
    bool serve = false;
    std::int64_t keptMebibytes = api::kDefaultKeptBytes >> 20;
};

struct CommandLine {
    Verb verb = Verb::Help;
    std::string help; ///< For Verb::Help.
    bool json = false;
    std::string file;
    LaunchFlags launch;
    std::vector<std::string> devices; ///< Only a sweep may have several of these, or several workers.
    std::vector<std::string> vias;
    std::vector<std::string> hosts;
    std::vector<std::string> saves;
    std::string reference;
    int apply = 0; ///< The number of the fix to apply, from 1.
    bool interleave = false;
    bool check = false;
    bool costs = false;
    std::string trace;
    std::string writer;
    std::string emit = "cuda";
    std::string target;
    std::string output;
    std::string exportName;
    std::vector<std::string> exportSetups;
    std::vector<std::string> architectures;
    bool force = false;
    ProfileFlags profile;
    RecordFlags record;
    std::string key;
    std::vector<std::string> runs;
};

/// Told apart first, so that a mistake in the rest can be reported as JSON.
[[nodiscard]] bool wantsJson(int argc, char** argv);
/// Throws Error.
[[nodiscard]] CommandLine parseCommandLine(int argc, char** argv);
} // namespace ks::cli
