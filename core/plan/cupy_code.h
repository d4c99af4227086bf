// The C bodies of cupy.ElementwiseKernel and cupy.ReductionKernel as device functions.
#pragma once
#include "core/frontend/cupy_parameters.h"
#include "core/frontend/kernel_code.h"

namespace ks::planning {
using frontend::CupyDefinition;
using frontend::CupyParameter;

/// Writes a module's external code. The user's text is C that CuPy would compile, so it is copied as it is.
class CupyCode {
public:
    /// Starts with the types that CuPy provides, the placeholders and the user's preamble.
    CupyCode(ir::Module& module, const KernelInfo& kernel, const std::vector<CupyParameter>& parameters);

    [[nodiscard]] const CupyDefinition& definition() const { return m_definition; }
    [[nodiscard]] bool mentions(std::string_view word) const { return m_definition.mentions(word); }

    void line(const std::string& code);
    /// One of the definition's pieces, on lines of its own.
    void userText(std::string CupyDefinition::*piece);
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
    CupyDefinition m_definition;
};
} // namespace ks::planning
