// What an export holds, whatever its target: functions, each with one specialisation for every set of argument types.
#pragma once
#include "core/model/launch_plan.h"
#include "core/model/portable_kernel.h"
#include "core/model/run_report.h"

namespace ks::exporting {
enum class Form : std::uint8_t {
    Kernel,    ///< The caller chooses the grid.
    Map,       ///< A ufunc or gufunc.
    Reduction, ///< Of a whole array, by one function of two values.
    Fold,      ///< Any other reduction; see PortableFold.
    Chain,     ///< It calls other functions of the bundle.
};

/// What callers pass. An array function's outputs are among these.
struct Parameter {
    std::string name;
    ElementType element;
    bool isArray = true;
    bool written = false;
};

struct ChainStep {
    /// Where the bundle has what it calls. Until assemble(), `specialisation` is an index into the list that it is
    /// given.
    std::size_t function = 0;
    std::size_t specialisation = 0;
    std::vector<std::size_t> arguments; ///< For each of that one's parameters, one of the chain's.
    int repeat = 1;
    std::optional<std::pair<std::size_t, std::size_t>> swap;
};

struct Specialisation {
    std::string kernel; ///< The user's name for it.
    Setup setup;
    std::string signature;
    Form form = Form::Kernel;
    Program program;
    bool handWritten = false; ///< The program is the user's own CUDA C++.
    NvrtcExtras extras;       ///< If the program holds any of the user's CUDA C++.

    // Form::Kernel. A pointer parameter's element is that of the set-up's array.
    Launch launch;
    bool distinctArrays = false; ///< A written array must not overlap another.
    bool narrowGrid = false;     ///< Threads along an axis must stay within kNarrowLimit.

    PortableFunction portable; ///< The other forms.
    bool usedToReduce = false; ///< The user's function combines two values, and the export folds with it.

    // Form::Chain. Its `launch` has only the arguments, one for each parameter.
    std::vector<Parameter> parameters;
    std::vector<ChainStep> steps;

    /// It is one of the function's declared signatures that no set-up chose. It never changes the names of the others.
    bool implied = false;
    std::string launcher; ///< The C function; set by assemble().

    /// Whether the result is one element, which C callers give as a bare pointer.
    [[nodiscard]] bool foldsAllAxes() const { return form == Form::Reduction || (form == Form::Fold && !setup.axis); }
    [[nodiscard]] const Entry& entry() const { return program.entries.at(launch.entry); }
};

[[nodiscard]] std::vector<Parameter> parametersOf(const Specialisation& specialisation);

/// Specialisations that take the same parameters, and that a call can tell apart by its arrays' types.
struct Function {
    std::string name;                            ///< Unique in the bundle, but not yet safe in any language.
    std::vector<Specialisation> specialisations; ///< The most specific first.
};

struct Bundle {
    std::string name;       ///< An ASCII identifier, safe in C, CMake, Python and as a file's name.
    std::string sourceName; ///< The user's file, without its folder.
    std::vector<Function> functions;
};

/// Drops repeats, sorts the rest into functions and names everything. An empty `name` takes the first kernel's.
[[nodiscard]] Bundle assemble(std::string_view name, std::string_view sourcePath,
                              std::vector<Specialisation> specialisations);

struct File {
    std::string name;
    std::string content;
    bool binary = false;
};

/// The program's options and macros, in spellings that nvcc and NVRTC share.
[[nodiscard]] std::vector<std::string> compilerFlags(const Program& program);
/// 'C', 'F' or 'A', as the launchers spell it.
[[nodiscard]] char layoutLetter(Layout layout);
/// Of each of the entry's parameters.
[[nodiscard]] std::string layoutLetters(const Entry& entry);
[[nodiscard]] Shape ranksOf(const Entry& entry);
/// An integer of up to eight bytes, without its sign extended.
[[nodiscard]] std::uint64_t bitsOf(const Bytes& value);
/// "2, 3".
[[nodiscard]] std::string joinNumbers(const std::vector<std::int64_t>& numbers);
/// One line that says where the files came from, for a comment.
[[nodiscard]] std::string provenance(const Bundle& bundle);
} // namespace ks::exporting
