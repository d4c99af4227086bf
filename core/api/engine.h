// A worker process, local or remote, and the devices behind it.
#pragma once
#include "core/api/translate.h"
#include "core/model/cache_contents.h"
#include "core/model/run_report.h"

#include <functional>

namespace ks::api {
/// What is going on, and the fraction done or a negative number if that is unknown. Called on the caller's thread.
using Progress = std::function<void(const std::string& activity, double fraction)>;

struct EngineOptions {
    std::string via;     ///< A command that starts a worker, such as "ssh host ksmith-worker"; empty for a local one.
    Progress progress;   ///< Hears "connecting", "waiting in the queue: ..." and the like from calls that take none.
    bool oneJob = false; ///< Few compiles will follow the first, so precompiling headers would not pay.
};

struct CompileRequest {
    std::string arch; ///< Empty: the set-up's, else the first GPU's, else sm_90.
    bool sass = false;
    bool cubin = false;
};

using ks::CacheContents;
using ks::CacheEntry;

/// Every call blocks until the worker answers, and one thread at a time may make them; stop() is for any thread.
/// The worker starts on first use and is replaced after it dies. compile() and run() report failures in their
/// result; the other calls throw Error.
class Engine {
public:
    explicit Engine(EngineOptions options = {});
    ~Engine();
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    /// Starts a local worker and has it open the device, without waiting. It only saves time, and never fails.
    void prepare(const std::string& device = "auto");

    [[nodiscard]] MachineInfo machine();
    /// The device that "auto", "sim" or "cuda:N" names. Quicker than machine(), which also loads the compiler.
    [[nodiscard]] DeviceInfo device(const std::string& id);
    /// Compiles the plan's first program.
    [[nodiscard]] CompileReport compile(const Translation& translation, const CompileRequest& request = {});
    /// The report's diagnostics do not repeat the translation's.
    [[nodiscard]] RunReport run(const Translation& translation, const RunOptions& options,
                                const Progress& progress = {});
    /// Ends the call in progress, which then reports the code "stopped".
    void stop();

    // The last run's arrays stay in the worker. `view` selects from a buffer of its plan; unset means all of it.

    /// A whole buffer keeps its order; a view comes back row-major.
    [[nodiscard]] HostArray fetch(int buffer, Stage stage, const std::optional<ArrayLayout>& view = {});
    [[nodiscard]] ArraySummary summarise(int buffer, Stage stage, int bins,
                                         const std::optional<ArrayLayout>& view = {});
    /// `table` has two axes.
    [[nodiscard]] ArraySketch sketch(int buffer, Stage stage, const ArrayLayout& table, const SketchOptions& options);

    [[nodiscard]] CacheContents cacheContents();
    /// The CUDA C++ that an entry was compiled from.
    [[nodiscard]] std::string cachedSource(const std::string& key);
    /// All entries if `key` is empty.
    void clearCache(const std::string& key = {});

private:
    struct State;
    std::unique_ptr<State> m_state;
};
} // namespace ks::api
