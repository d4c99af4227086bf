// The one owner of how arguments reach a kernel. The printer, both devices and the exporters all go through it.
#pragma once
#include "core/model/array.h"

namespace ks {
/// What is known about an array's strides when its kernel is compiled.
enum class Layout : std::uint8_t {
    C,   ///< Dense, row-major: strides follow from the shape.
    F,   ///< Dense, column-major.
    Any, ///< Strides are run-time values.
};

enum class PassBy : std::uint8_t {
    Value,   ///< A scalar, or a C++ struct's bytes.
    Pointer, ///< The data pointer alone, as in hand-written CUDA C++.
    Array,   ///< The data pointer, then each extent, then each stride if the layout is Any.
    // The rest are for CUDA C++, and the device makes what they need just before the launch.
    Rows,    ///< A table with the address of each row, for a pointer to pointers.
    Texture, ///< A texture object that reads the array.
    Surface, ///< A surface object over a copy of the array, which is copied back.
    Symbol,  ///< No parameter at all: the array is copied into a __constant__ variable.
};

/// How a texture object reads its array.
struct Sampler {
    enum class Edge : std::uint8_t { Wrap, Clamp, Mirror, Border }; ///< In the order of the driver's own values.
    bool fetched = false;                                           ///< By tex1Dfetch, from the array's own memory.
    bool interpolates = false;
    bool unitCoordinates = false;
    bool unitValues = false; ///< Integers are read as floats from 0 to 1.
    Edge edge = Edge::Clamp;
    int channels = 1;
    KS_FIELDS(fetched, interpolates, unitCoordinates, unitValues, edge, channels)
    bool operator==(const Sampler&) const = default;
};

struct ParameterAbi {
    std::string name;
    PassBy passBy = PassBy::Value;
    ElementType element;
    int rank = 0;
    Layout layout = Layout::C;
    bool wide = false; ///< Extents and strides are int64 rather than int32.
    bool read = true;
    bool written = true;
    Sampler sampler;    ///< For a Texture, and its channels for a Surface.
    std::string symbol; ///< For a Symbol: the variable, as "scope::name".
    KS_FIELDS(name, passBy, element, rank, layout, wide, read, written, sampler, symbol)
    bool operator==(const ParameterAbi&) const = default;
};

/// The name that a module has for the variable "scope::name".
[[nodiscard]] std::string mangledVariable(std::string_view name);

/// An array is narrow (not `wide`) when no extent, size or element offset passes this. One bit is left spare, so
/// that the sum of an index and an extent still fits in 32 bits.
inline constexpr std::int64_t kNarrowLimit = std::int64_t{1} << 30;
[[nodiscard]] bool needsWideIndices(const ArrayLayout& layout);
/// The most specific Layout that describes it; C wins over F.
[[nodiscard]] Layout classifyLayout(const ArrayLayout& layout);

/// One parameter of the __global__ function.
struct AbiSlot {
    enum class Kind : std::uint8_t { Value, Pointer, Extent, Stride };
    Kind kind = Kind::Value;
    int axis = 0;
    int size = 0; ///< In bytes.
};
[[nodiscard]] std::vector<AbiSlot> abiSlots(const ParameterAbi& parameter);

/// The value for one ParameterAbi in one launch.
struct KernelArgument {
    int buffer = -1;    ///< Index into LaunchPlan::buffers; -1 for PassBy::Value.
    ArrayLayout layout; ///< The view of that buffer.
    Bytes value;
    KS_FIELDS(buffer, layout, value)
    bool operator==(const KernelArgument&) const = default;
};
/// The bytes of each slot, given the address at which the argument's buffer starts.
[[nodiscard]] std::vector<Bytes> packArgument(const ParameterAbi& parameter, const KernelArgument& argument,
                                              std::uint64_t bufferAddress);

/// The layout of `__device__ ks_status`, which generated code defines if it can fail or allocates.
/// The device zeroes it before a run and reads it afterwards; the first thread to fail fills it in.
struct KernelStatus {
    std::uint32_t failures; ///< How many threads failed.
    std::uint32_t site;     ///< Index into Program::failureSites.
    std::uint32_t block[3];
    std::uint32_t thread[3];
    std::int64_t index; ///< For an index out of bounds: the index, the extent and the axis.
    std::int64_t extent;
    std::int64_t axis;
    std::uint64_t alloc;
    std::uint64_t free;
    std::uint64_t miAlloc;
    std::uint64_t miFree;
};
inline constexpr const char* kStatusSymbol = "ks_status";
} // namespace ks
