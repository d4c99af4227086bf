// One Python process's worker. Operations are queued, and go to it in batches, so that a launch costs no round trip.
#pragma once
#include "core/record/call_setup.h"
#include "core/record/journal.h"
#include "core/record/python_link.h"
#include "core/worker/client.h"

#include <unordered_map>

namespace ks::record {
/// What went wrong, for Python to raise.
struct ServedFailure {
    Diagnostics errors;
    std::string kernel;
    bool translating = false;
};

/// The device that the options name, as a worker's Message::Device takes it.
[[nodiscard]] std::string deviceToServe(const RecordOptions& options);

/// An `event` says what to record of an operation: its site, flags and stream. With no site it is not recorded.
class ServedDevice {
public:
    /// Throws Error if there is no such device.
    ServedDevice(worker::Client& client, Journal& journal, const RecordOptions& options);

    [[nodiscard]] const DeviceInfo& info() const { return m_info; }

    void allocate(int allocation, std::int64_t bytes, RecordedEvent event);
    void free(int allocation);
    void write(worker::Place to, std::string bytes, RecordedEvent event);
    /// It waits. Empty after a failure.
    [[nodiscard]] Bytes read(worker::Place from, std::int64_t bytes, RecordedEvent event);
    void copy(worker::Place to, worker::Place from, std::int64_t bytes, RecordedEvent event);

    /// Returns the buffers that a launch of an array function must be given for its results, after its arguments.
    std::vector<Buffer> addPlan(int number, int specialisation, TranslatedCall call);
    void removePlan(int number);
    /// For a kernel, `arguments` has each number's bytes, and for each array its allocation, offset, shape and strides
    /// as int64. For an array function, it has an allocation and an offset in bytes for each memory and each result.
    void launch(int plan, Launch geometry, ByteCursor arguments, RecordedEvent event);

    /// Whether enough is queued that waiting for more would gain nothing.
    [[nodiscard]] bool isFull() const;
    /// Does all that is queued, and returns what it read.
    Bytes flush();
    /// The first one since the last call.
    [[nodiscard]] std::optional<ServedFailure> takeFailure() { return std::exchange(m_failure, std::nullopt); }
    [[nodiscard]] std::string takeOutput() { return std::exchange(m_output, {}); }
    /// Records the end of all allocations, as the process has ended.
    void releaseAll();

    /// The time that the device has spent on launches and copies.
    [[nodiscard]] double busyMilliseconds() const { return m_busyMilliseconds; }
    [[nodiscard]] std::int64_t liveBytes() const { return m_liveBytes; }
    [[nodiscard]] const MemoryStats& inKernels() const { return m_inKernels; }

private:
    struct Untuned {
        SourceFile source;
        Setup setup;
        TranslateOptions options;
    };
    struct Plan {
        int specialisation = 0;
        std::shared_ptr<const LaunchPlan> plan;
        bool isKernel = false;
        bool loaded = false;
        std::vector<std::pair<int, DType>> leaves; ///< A kernel's: each array's rank, or -1 and a number's type.
        std::vector<int> places; ///< An array function's: for each buffer but scratch, which of the message's it takes.
        std::optional<Untuned> untuned; ///< Until a kernel that is to be tuned has been.
    };
    struct Block {
        std::int64_t bytes = 0;
        bool recorded = false;
        int filledAt = -1; ///< The site of the copy that last wrote it.
    };
    struct Sent {
        std::string hash; ///< Of the bytes that a site last sent; empty once something has written one of its arrays.
        int holders = 0;  ///< How many live arrays hold what it sent.
    };

    void queue(worker::Operation operation, RecordedEvent event);
    void readKernelArguments(const Plan& plan, ByteCursor& arguments, Launch& launch, worker::Operation& operation);
    /// The number under which a kernel's tuned plan is kept.
    [[nodiscard]] static int tunedNumber(int number) { return -1 - number; }
    /// Turns a kernel's launch into that of its tuned plan, if that fits.
    void useTuned(worker::Operation& operation);
    void tune(int number, const std::vector<worker::Place>& places);
    void noteWritten(int allocation);
    void absorb(const worker::OperationResult& result, const RecordedEvent& event);
    void forgetLoadedPlans();

    worker::Client& m_client;
    Journal& m_journal;
    worker::ServeCall m_call;
    DeviceInfo m_info;
    decltype(RecordOptions::chooseSchedule) m_chooseSchedule;
    std::string m_written;               ///< The bytes of the queued writes.
    std::vector<RecordedEvent> m_events; ///< One for each queued operation.
    std::unordered_map<int, Plan> m_plans;
    std::unordered_map<int, Block> m_blocks;
    std::unordered_map<int, Sent> m_sent; ///< By site.
    std::string m_lastFetched;
    std::set<std::tuple<int, std::string, int>> m_reported; ///< A specialisation, a warning's code and its line.
    std::optional<ServedFailure> m_failure;
    std::string m_output;
    double m_busyMilliseconds = 0;
    std::int64_t m_liveBytes = 0;
    MemoryStats m_inKernels;
};
} // namespace ks::record
