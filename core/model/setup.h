// What the user chooses for a launch: the Arguments panel, the command line's LAUNCH, and NAME.ksmith.json.
#pragma once
#include "core/model/array.h"

#include <map>
#include <memory>

namespace ks {
/// How an array is filled. Uniform is [0, 1) for floats and [0, 100) for integers, unless a range is given.
enum class Contents : std::uint8_t { Zeros, Ones, Arange, Uniform, Normal, RandomStates, File, Full, List };

/// What a NumPy expression gave.
struct ComputedArray {
    std::shared_ptr<const HostArray> array;
    std::string hash; ///< contentHash of its data.
    bool isNumber = false;
    bool operator==(const ComputedArray&) const = default;
};

struct Argument {
    std::string name;
    bool isArray = true;
    /// Unset for a file's own dtype, and for a bare scalar ("2.5"), which is typed as the dialect types a Python one.
    std::optional<ElementType> element;
    std::string value; ///< A scalar's text: "2.5", "true", "0.5-1.5j", or a tuple "(3, 4.0)".
    Shape shape;
    Order order = Order::C;
    Contents contents = Contents::Zeros;
    std::uint64_t seed = 0; ///< Mixed with the name for Uniform and Normal, so two arguments differ by default.
    std::string path;       ///< For Contents::File; a relative path starts at the kernel's folder.
    std::string key;        ///< The member of an .npz file.
    std::string view;       ///< What the kernel sees of the array, in NumPy's words: ".T", "[1:, ::2]". Empty: all.
    Intent intent = Intent::InOut;
    /// Another array argument, with the same bytes, whose device memory this one shares. Only a kernel does that.
    std::string shares;
    /// With Contents::File, a NumPy expression that takes the place of `path`.
    std::string expression;
    ComputedArray computed; ///< Filled just before a translation, and never stored.
    /// The numbers of the contents: "2.5" for Full, "low, high" for Uniform, "mean, deviation" for Normal,
    /// "start, step" for Arange, and "[1, 2, 3]" for List. Empty for the usual ones.
    std::string fill;
    std::string namedShape; ///< Extents that name the file's constants, such as "M, K + 1". It overrides `shape`.
    std::string sampler;    ///< How a texture is read, such as "linear,wrap". Empty: as the file's host code has it.
    bool operator==(const Argument&) const = default;
};

/// An unset option takes the decorator's value, and failing that the dialect's.
struct CompileOptions {
    std::string arch; ///< "sm_90"; empty for the device's own.
    std::optional<bool> fastMath;
    std::optional<bool> fusedMultiplyAdd;
    std::optional<bool> flushToZero;
    int maxRegisters = 0;      ///< 0: no cap.
    std::optional<bool> debug; ///< Whether a failed assert or a raise is reported rather than ending its thread.
    KS_FIELDS(arch, fastMath, fusedMultiplyAdd, flushToZero, maxRegisters, debug)
    bool operator==(const CompileOptions&) const = default;
};

/// One to three comma-separated extents each, numbers or module constants ("TILE,TILE"). Empty: automatic.
struct Geometry {
    std::string grid;
    std::string block;
    std::int64_t sharedBytes = 0;
    bool operator==(const Geometry&) const = default;
};

/// One launch of a chain, whose kernels share the set-up's device arrays.
struct Step {
    std::string kernel;
    std::map<std::string, std::string> bindings; ///< Parameter to argument; a parameter left out takes its namesake.
    Geometry geometry;
    int stream = 0;
    int repeat = 1;
    std::vector<std::string> swap; ///< Two arguments that trade places after each repetition, or none.
    bool operator==(const Step&) const = default;
};

/// What an output should equal, within |got - expected| <= atol + rtol * |expected|.
struct Expectation {
    std::string name;
    std::string path;       ///< "data.npy", "data.npz:key" or "data.csv".
    std::string expression; ///< A NumPy expression, in place of `path`.
    bool operator==(const Expectation&) const = default;
};

struct Setup {
    std::string name;
    std::string kernel; ///< May be empty when the file has one kernel.
    std::vector<Argument> arguments;
    Geometry geometry;
    std::map<std::string, std::string> defines; ///< Overrides of module constants, or macros in CUDA C++.
    CompileOptions options;
    bool reduce = false;      ///< Fold the one array with the ufunc.
    std::optional<int> axis;  ///< Of a reduction; unset for the whole array.
    std::string initial;      ///< A reduction's starting value, as scalar text.
    bool strictOrder = false; ///< Keep the sequential order of floating-point sums.
    bool pinnedMemory = false;
    std::vector<Step> steps; ///< When not empty, these run in place of `kernel`.
    std::vector<Expectation> expectations;
    std::optional<double> rtol; ///< Unset: a default that suits the output's dtype.
    std::optional<double> atol;
    double timeoutSeconds = 30;
    std::string schedule;                    ///< As core/model/schedule.h spells it; empty to run as written.
    std::vector<std::string> includeFolders; ///< For CUDA C++; a relative one starts at the kernel's folder.
    bool operator==(const Setup&) const = default;
};
} // namespace ks
