// The parameter lists of cupy.ElementwiseKernel and cupy.ReductionKernel, and their C bodies as device functions.
#pragma once
#include "core/ir/ir.h"
#include "core/model/kernel_info.h"

namespace ks::api::planning {
/// One item of "raw T x, float32 y".
struct CupyParameter {
    std::string name;
    std::string typeName; ///< A dtype's name, or a one-letter placeholder.
    bool raw = false;     ///< The body indexes it itself.
    bool output = false;
    DType dtype = DType::F32; ///< Once placeholders are resolved.

    [[nodiscard]] bool hasPlaceholder() const { return typeName.size() == 1; }
};
/// The inputs, then the outputs. Throws Error.
[[nodiscard]] std::vector<CupyParameter> readCupyParameters(const KernelInfo& kernel, const std::string& path);
/// What the Arguments panel asks for: the inputs, and the outputs that cannot be made from them. Empty if the lists
/// cannot be read.
[[nodiscard]] std::vector<ParameterInfo> cupyParameterInfo(const KernelInfo& kernel);
/// Whether a CuPy definition can take an argument of that name besides those: an output, or the loop's size.
[[nodiscard]] bool isCupyExtra(const KernelInfo& kernel, const std::string& name);

/// How often `word` stands in the C text as a whole identifier.
[[nodiscard]] int countIdentifier(std::string_view text, std::string_view word);

/// Writes a module's external code. The user's text is C that CuPy would compile, so it is copied as it is.
class CupyCode {
public:
    /// Starts with the types that CuPy provides, the placeholders and the user's preamble.
    CupyCode(ir::Module& module, const KernelInfo& kernel, const std::vector<CupyParameter>& parameters);

    /// The constructor's argument of that name; empty if it was left out.
    [[nodiscard]] std::string text(const std::string& key) const;
    [[nodiscard]] bool mentions(std::string_view word) const;

    void line(const std::string& code);
    /// The text under `key` on lines of its own.
    void userText(const std::string& key);
    /// Opens the definition of an external function whose parameters are named NAME_in. Returns its index.
    /// `written` says which array parameters it may store to. Several results are returned as CupyResults.
    int openFunction(const std::string& name, const std::vector<ir::Variable>& parameters, const ir::Type& result,
                     const std::vector<bool>& written = {});
    /// The type as the user's code knows it.
    [[nodiscard]] static std::string userType(DType dtype);
    /// `value`, which has the user's type, in the generated code's.
    [[nodiscard]] static std::string toKernel(const std::string& value, DType dtype);
    [[nodiscard]] static std::string toUser(const std::string& value, DType dtype);

private:
    ir::Module& m_module;
    const KernelInfo& m_kernel;
};
} // namespace ks::api::planning
