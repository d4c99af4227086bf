// Everything a device needs for one run. It names no file, so it can travel to another machine.
#pragma once
#include "core/base/diagnostic.h"
#include "core/model/abi.h"
#include "core/model/setup.h"

#include <memory>

namespace ks {
struct Dim3 {
    std::int64_t x = 1;
    std::int64_t y = 1;
    std::int64_t z = 1;
    KS_FIELDS(x, y, z)
    bool operator==(const Dim3&) const = default;

    [[nodiscard]] std::int64_t volume() const { return x * y * z; }
};

/// One device allocation, aligned to 256 bytes, and how its host copy is filled.
struct Buffer {
    std::string name;
    ElementType element;
    Shape shape;
    Order order = Order::C;
    Intent intent = Intent::InOut;
    bool scratch = false; ///< Lives on the device only and is zeroed before each run; not shown as an argument.
    Contents contents = Contents::Zeros;
    std::uint64_t seed = 0;
    std::shared_ptr<const HostArray> data; ///< For Contents::File.
    std::string dataHash;                  ///< contentHash of `data`'s bytes.
    std::vector<double> fill; ///< Argument::fill as two numbers, which for Full are the real and imaginary parts.
    KS_FIELDS(name, element, shape, order, intent, scratch, contents, seed, data, dataHash, fill)
};

/// A __global__ function.
struct Entry {
    /// The extern "C" symbol of generated code; for hand-written code, a name expression such as "scale<float>".
    std::string name;
    int irFunction = -1; ///< Index into the IR module's functions.
    std::vector<ParameterAbi> parameters;
    bool cooperative = false; ///< It has a grid barrier.
    SourceSpan span;
    KS_FIELDS(name, irFunction, parameters, cooperative, span)
};

/// One compilation.
struct Program {
    std::string sourcePath; ///< The user's file, for diagnostics.
    std::string cuda;       ///< The text that the user reads, which is also what NVRTC compiles.
    /// For each line of `cuda`, the line of the user's file that it came from, or 0.
    std::vector<int> sourceLines;
    std::string ir;                  ///< ir::encode of the module; empty for hand-written CUDA C++.
    std::vector<SourceFile> headers; ///< The user's own headers, by the name that includes them.
    std::map<std::string, std::string> macros;
    CompileOptions options; ///< With the dialect's and the decorator's defaults filled in.
    std::vector<Entry> entries;
    Diagnostics failureSites;                ///< What to report for each value of KernelStatus::site.
    std::vector<std::string> missingHeaders; ///< Included, but not found, and so left out.

    /// Whether it came from Python through the IR, so that the simulator can run it.
    [[nodiscard]] bool isTranslated() const { return !ir.empty(); }
    KS_FIELDS(sourcePath, cuda, sourceLines, ir, headers, macros, options, entries, failureSites, missingHeaders)
};

/// The extent that one axis of an automatic grid covers.
struct CoveredAxis {
    int parameter = 0;
    int axis = -1; ///< -1: all of the array's elements.
    KS_FIELDS(parameter, axis)
};

struct Launch {
    int program = 0;
    int entry = 0;
    Dim3 grid;
    Dim3 block;
    std::int64_t sharedBytes = 0;
    int stream = 0;
    std::vector<KernelArgument> arguments; ///< One for each of the entry's parameters.
    std::vector<CoveredAxis> cover;        ///< Along x, y and z; empty unless the grid follows from an array's shape.
    KS_FIELDS(program, entry, grid, block, sharedBytes, stream, arguments, cover)
};

/// Allocate, copy in, run the launches in order (a launch with an empty grid is skipped), copy out, release.
struct LaunchPlan {
    std::vector<Program> programs;
    std::vector<Buffer> buffers;
    std::vector<Launch> launches;
    bool pinnedMemory = false;
    /// For RunOptions::contest: other ways to do the same. Each has one program, and these buffers but for scratch.
    std::vector<LaunchPlan> rivals;
    KS_FIELDS(programs, buffers, launches, pinnedMemory, rivals)
};

/// An Argument with its file read, its scalar parsed and its view applied.
struct BoundArgument {
    enum class Kind : std::uint8_t { Scalar, Array, Tuple };
    std::string name;
    Kind kind = Kind::Scalar;
    HostArray scalar;  ///< Kind::Scalar. A bare one is bool, int64 (uint64 if too big), float64 or complex128.
    bool bare = false; ///< The scalar was given with no dtype.
    Buffer buffer;     ///< Kind::Array.
    ArrayLayout layout;
    std::vector<BoundArgument> items; ///< Kind::Tuple.
};
} // namespace ks
