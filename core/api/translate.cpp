#include "core/api/translate.h"

#include "core/base/codes.h"
#include "core/frontend/frontend.h"
#include "core/ir/print.h"
#include "core/plan/translate.h"
#include "core/record/expressions.h"

namespace ks::api {
Outline outline(const SourceFile& source, const std::map<std::string, std::string>& defines,
                const std::vector<std::string>& includeFolders)
{
    try {
        return frontend::open(source, defines, includeFolders)->outline();
    } catch (const Error& error) {
        return {.diagnostics = {error.diagnostic()}};
    }
}

Setup completeSetup(const KernelInfo& kernel, Setup setup)
{
    return planning::completeSetup(kernel, std::move(setup));
}

Translation translate(const SourceFile& source, const Setup& setup, const TranslateOptions& options)
{
    try {
        return planning::translate(source, record::withComputedArguments(source, setup), options);
    } catch (const Error& error) {
        return {.fault = error.fault(), .diagnostics = {error.diagnostic()}};
    }
}

std::string irText(const Program& program)
{
    if (!program.isTranslated())
        throw Error(Fault::Usage, codes::kUsage, "CUDA C++ is compiled as it is written, so it has no IR",
                    "ask for its PTX instead", program.sourcePath);
    return ir::print(ir::decode(program.ir));
}

std::vector<Builtin> builtins(Dialect dialect)
{
    return frontend::builtins(dialect);
}
} // namespace ks::api
