// The front end's public face: read a Python file without running it, then type its functions for given arguments.
#pragma once
#include "core/ir/ir.h"
#include "core/model/kernel_info.h"
#include "core/model/setup.h"

#include <functional>
#include <memory>

namespace ks::sema {
/// Gives the text of a neighbouring file that the source imports, or nothing if there is none.
using FileReader = std::function<std::optional<std::string>(const std::string& path)>;

struct SpecialiseRequest {
    std::string kernel;               ///< KernelInfo::name.
    std::vector<ir::Type> parameters; ///< One for each Python parameter. A kernel's tuples are flattened in the IR.
    /// A ufunc's, gufunc's or reduction's body becomes a device function. Its result is cast to this type if set.
    std::optional<ir::Type> result;
};

struct Specialisation {
    int function = -1; ///< Index into the module's functions; -1 if there were errors.
    Diagnostics diagnostics;
    std::vector<TypedSpan> types;
    CompileOptions options; ///< What the decorator and the dialect ask for.
};

class PythonFile {
public:
    PythonFile(const SourceFile& source, const std::map<std::string, std::string>& defines, FileReader reader = {});
    ~PythonFile();
    PythonFile(const PythonFile&) = delete;
    PythonFile& operator=(const PythonFile&) = delete;

    [[nodiscard]] const Outline& outline() const;
    /// The value of a constant expression over the module's names, such as "TILE * 2", if it is an integer.
    [[nodiscard]] std::optional<std::int64_t> evaluateInteger(std::string_view expression);
    /// A module constant that is a number or a tuple of them, as Python spells it.
    [[nodiscard]] std::optional<std::string> constantText(std::string_view name);
    /// Tries a function of two numbers on a few small ones. If it is not associative, gives a sentence that shows so.
    [[nodiscard]] std::optional<std::string> findRegroupingThatDiffers(const std::string& kernel, DType dtype,
                                                                       bool negatives);
    /// Appends the function and whatever it uses to `module`, whose `records` the request's types refer to.
    [[nodiscard]] Specialisation specialise(const SpecialiseRequest& request, ir::Module& module);

private:
    struct State;
    std::unique_ptr<State> m_state;
};
} // namespace ks::sema
