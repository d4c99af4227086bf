// What a session keeps of a program that `ksmith record` ran. core/api/recording.h makes and reads these.
#pragma once
#include "core/base/diagnostic.h"
#include "core/model/array.h"

#include <map>

namespace ks::store {
/// Positive, rising with time, and never reused within a session.
using RecordingId = std::int64_t;

/// The command, and how it ended.
struct RecordedProgram {
    std::vector<std::string> command;
    std::string folder;     ///< Where it ran.
    std::int64_t time = 0;  ///< When it started, in seconds since 1970.
    bool checked = false;   ///< Each served launch was checked.
    std::string device;     ///< The name of the one that ran its launches; empty if it needed none.
    bool simulated = false; ///< The times are the simulator's wall time, never to be shown as a GPU's.
    /// As a shell gives it: 128 plus the number of a signal. Unset while the program runs, and for ever if
    /// Kernelsmith itself was killed.
    std::optional<int> exitStatus;
    double milliseconds = 0;
    /// What checks found, what was refused and why the program failed, placed in the user's own files.
    Diagnostics diagnostics;
    Fault fault = Fault::None; ///< Input if the program failed or a check found an error.
};

/// A line of the user's program that launched, copied or allocated.
struct RecordedSite {
    std::string file;
    int line = 0;
    std::string text;  ///< The line as it was then, without its indentation.
    std::string array; ///< The parameter whose host array a launch copied; otherwise empty.
};

/// Sessions hold these numbers, and so does app/python/kernelsmith/link.py.
enum class EventKind : std::uint8_t { Launch, ToDevice, ToHost, OnDevice, Allocate, Free };

struct RecordedEvent {
    // The bits of `flags`.
    static constexpr std::uint8_t kImplicit = 1;  ///< Made because a launch was given a host array.
    static constexpr std::uint8_t kUnchanged = 2; ///< A copy back of an array that the kernel cannot have written.
    static constexpr std::uint8_t kRepeated = 4;  ///< This line sent the same bytes before, and nothing wrote them.
    static constexpr std::uint8_t kEstimated = 8; ///< Not timed. A launch has its kernel's typical time.
    static constexpr std::uint8_t kReturned = 16; ///< It sends to the device the bytes that last came from there.

    EventKind kind = EventKind::Launch;
    std::uint8_t flags = 0;
    std::uint16_t stream = 0;         ///< 0 for the default one; the others count up in order of first use.
    std::int32_t specialisation = -1; ///< Of a launch.
    std::int32_t site = -1;           ///< -1 where there is no line, as for a Free.
    float milliseconds = 0;
    double start = 0;       ///< Milliseconds from the program's start.
    std::int64_t bytes = 0; ///< Of all but a launch.

    [[nodiscard]] bool has(std::uint8_t flag) const { return (flags & flag) != 0; }
};

/// A number if it has `scalar`, an array if it has `memory`, and otherwise a tuple.
struct RecordedArgument {
    std::string name;
    std::string scalar;  ///< As --arg spells it.
    int memory = -1;     ///< Index into RecordedCall::memories. Arrays that overlap have the same.
    std::string element; ///< As data::formatElementType spells it.
    ArrayLayout layout;
    std::vector<RecordedArgument> items;
};

/// The arguments and the geometry of one launch.
struct RecordedCall {
    std::vector<RecordedArgument> arguments;
    std::vector<std::int64_t> memories; ///< The size in bytes of each stretch of memory that holds arrays.
    Shape grid;                         ///< Empty for an array function, as `block` is.
    Shape block;
    std::int64_t sharedBytes = 0;
    bool reduce = false;
    std::optional<int> axis;
    std::string initial;
};

/// Where a line of RecordedSpecialisation::source came from.
struct SourceOrigin {
    std::string file; ///< Empty for a line that Kernelsmith wrote, such as a constant's.
    int line = 0;
    int shift = 0; ///< How many columns it has moved to the left.
};

/// A kernel with one set of argument types and constants, and its first launch.
struct RecordedSpecialisation {
    std::string name;
    std::string file; ///< Where the user defined it.
    int line = 0;
    bool served = false;   ///< Kernelsmith ran it. Otherwise it was watched, and Numba or CuPy ran it.
    std::string signature; ///< "(float32[::1], int64)".
    std::string problem;   ///< Why Kernelsmith cannot run it; empty if it can.
    Diagnostics advice;    ///< The translator's warnings and notes, placed in the user's own files.

    /// A Python file that stands alone: the kernel, its helpers, and the constants as they were at the first launch.
    std::string source;
    std::string entry;                          ///< The kernel's name in `source`.
    std::vector<SourceOrigin> origins;          ///< One for each line of `source`.
    std::map<std::string, std::string> unknown; ///< The names that `source` leaves undefined, and why.

    std::optional<RecordedCall> call;
    RecordedCall made;       ///< The results that an array function allocated.
    bool arraysKept = false; ///< False past the recording's size cap.
    bool unordered = false;  ///< It has atomics or reduces, so its rounding depends on the order of threads.
    /// The names of RecordingPart::Array parts, for each of the call's memories. `after` goes on with those of `made`,
    /// and has an empty name for a memory that is no result.
    std::vector<std::string> before;
    std::vector<std::string> after;
};
} // namespace ks::store
