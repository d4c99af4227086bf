#include "tests/fuzz/python_fuzzing.h"

#include "core/frontend/python/sema/python_file.h"
#include "core/ir/verify.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <random>

namespace ks::test {
namespace {
enum class TokenClass : std::uint8_t { Word, Operator, Other };

TokenClass classOf(char letter)
{
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_')
        return TokenClass::Word;
    return letter != 0 && std::strchr("+-*/%&|^<>~", letter) != nullptr ? TokenClass::Operator : TokenClass::Other;
}

std::string_view tokenAt(std::string_view text, std::size_t at)
{
    const TokenClass kind = classOf(text[at]);
    std::size_t end = at + 1;
    while (kind != TokenClass::Other && at > 0 && classOf(text[at - 1]) == kind)
        --at;
    while (kind != TokenClass::Other && end < text.size() && classOf(text[end]) == kind)
        ++end;
    return text.substr(at, end - at);
}

std::string_view lineAt(std::string_view text, std::size_t at)
{
    const std::size_t start = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
    return text.substr(start, std::min(text.find('\n', at), text.size() - 1) + 1 - start);
}

std::string firstIllTyped(const ir::Module& module)
{
    const std::vector<std::string> problems = ir::verify(module);
    return problems.empty() ? "" : problems.front();
}
} // namespace

std::string mutateProgram(const std::string& text, std::uint32_t seed)
{
    static constexpr std::string_view words[] = {
        "0",       "1",           "2.5",         "1j",     "True",     "None", "()",    "(1, 2)", "(i, x)",
        "float32", "uint64(3)",   "float16(1)",  "'s'",    "range(3)", "math", "cuda",  "...",    "4294967296",
        "1e999",   "np.zeros(2)", "(lambda: i)", "i[::i]", "max",      "len",  "print", "break"};
    static constexpr std::string_view operators[] = {"+", "-", "*", "/", "//",    "%",    "**",   "<<", ">>",
                                                     "&", "|", "^", "<", " and ", " or ", " in ", ",",  " is "};
    std::mt19937 random(seed);
    std::string result = text;
    for (auto edits = 1 + random() % 3; edits > 0 && !result.empty(); --edits) {
        const std::size_t at = random() % result.size();
        const bool wholeLine = classOf(result[at]) == TokenClass::Other;
        const std::string_view old = wholeLine ? lineAt(result, at) : tokenAt(result, at);
        const std::size_t near = std::min(at - std::min<std::size_t>(at, 200) + random() % 400, result.size() - 1);
        std::string replacement(wholeLine ? lineAt(result, near) : operators[random() % std::size(operators)]);
        if (!wholeLine && classOf(result[at]) == TokenClass::Word)
            replacement =
                classOf(result[near]) == TokenClass::Word ? tokenAt(result, near) : words[random() % std::size(words)];
        result.replace(old.data() - result.data(), old.size(), replacement);
    }
    return result;
}

TypingOutcome typeProgram(const std::string& text, std::uint32_t seed)
{
    std::mt19937 random(seed);
    TypingOutcome outcome;
    sema::PythonFile file({"fuzz.py", text}, {});
    for (const KernelInfo& kernel : file.outline().kernels) {
        if (kernel.dialect == Dialect::CudaCpp)
            continue;
        sema::SpecialiseRequest request{kernel.name};
        ir::Module module{.records = {randomStateType()}};
        for (const ParameterInfo& parameter : kernel.parameters) {
            const DType dtype = random() % 4 == 0 ? numberTypes()[random() % numberTypes().size()]
                                                  : parameter.guessedElement.value_or(ElementType{}).dtype;
            ir::Type& type = request.parameters.emplace_back(ir::Type::array(
                dtype, std::max(parameter.guessedRank, 0), static_cast<Layout>(random() % 3), random() % 4 == 0));
            type.record = dtype == DType::Record ? 0 : -1;
            if (parameter.guessedRank < 0 && dtype != DType::Record)
                type = ir::Type::scalar(dtype);
        }
        const sema::Specialisation typed = file.specialise(request, module);
        const auto isVague = [](const Diagnostic& found) {
            return found.span.line == 0 || found.message.empty() || found.help.empty();
        };
        if ((typed.function < 0) != hasErrors(typed.diagnostics) ||
            std::any_of(typed.diagnostics.begin(), typed.diagnostics.end(), isVague))
            return {outcome.typed, "a diagnostic lacks its place, cause or way out"};
        outcome = {outcome.typed + (typed.function >= 0 ? 1 : 0), firstIllTyped(module)};
        if (!outcome.problem.empty())
            break;
    }
    return outcome;
}
} // namespace ks::test

#ifdef KS_LIBFUZZER
extern "C" std::size_t LLVMFuzzerMutate(char* bytes, std::size_t size, std::size_t capacity);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* bytes, std::size_t size, std::size_t capacity, unsigned seed)
{
    if (seed % 4 == 0)
        return LLVMFuzzerMutate(bytes, size, capacity);
    return ks::test::mutateProgram({bytes, size}, seed).copy(bytes, capacity);
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size)
{
    const std::string problem = ks::test::typeProgram({bytes, size}, static_cast<std::uint32_t>(size)).problem;
    if (!problem.empty()) {
        std::fprintf(stderr, "%s\n", problem.c_str());
        std::abort();
    }
    return 0;
}
#endif
