#include "ui/widgets/highlighting.h"

#include <Qsci/qscilexercpp.h>
#include <Qsci/qscilexerpython.h>
#include <cctype>

namespace ks::ui {
namespace {
enum AssemblyStyle : char { AsmPlain, AsmComment, AsmOpcode, AsmDirective, AsmRegister, AsmNumber, AsmLabel };

Highlighting pythonHighlighting(const Theme& colours)
{
    using Lexer = QsciLexerPython;
    return {
        QsciScintillaBase::SCLEX_PYTHON,
        "False None True and as assert async await break class continue def del elif else except finally for from "
        "global if import in is lambda nonlocal not or pass raise return try while with yield",
        "abs bool boolean complex complex64 complex128 enumerate float float16 float32 float64 int int8 int16 int32 "
        "int64 len max min pow print range round uint8 uint16 uint32 uint64 zip",
        {{Lexer::Comment, colours.comment},
         {Lexer::CommentBlock, colours.comment},
         {Lexer::Number, colours.number},
         {Lexer::DoubleQuotedString, colours.string},
         {Lexer::SingleQuotedString, colours.string},
         {Lexer::TripleSingleQuotedString, colours.string},
         {Lexer::TripleDoubleQuotedString, colours.string},
         {Lexer::DoubleQuotedFString, colours.string},
         {Lexer::SingleQuotedFString, colours.string},
         {Lexer::UnclosedString, colours.string},
         {Lexer::Keyword, colours.keyword},
         {Lexer::ClassName, colours.function},
         {Lexer::FunctionMethodName, colours.function},
         {Lexer::HighlightedIdentifier, colours.type},
         {Lexer::Decorator, colours.number}}};
}

Highlighting cudaHighlighting(const Theme& colours)
{
    using Lexer = QsciLexerCPP;
    return {
        QsciScintillaBase::SCLEX_CPP,
        "__constant__ __device__ __forceinline__ __global__ __host__ __launch_bounds__ __restrict__ __shared__ alignas "
        "asm break case class const constexpr continue default do else enum extern false for goto if inline namespace "
        "nullptr operator reinterpret_cast return sizeof static static_cast struct switch template true typedef "
        "typename union using volatile while",
        "__half auto blockDim blockIdx bool char dim3 double double2 float float2 float4 gridDim int int2 int4 int8_t "
        "int16_t int32_t int64_t long short signed size_t threadIdx uint8_t uint16_t uint32_t uint64_t unsigned void "
        "warpSize",
        {{Lexer::Comment, colours.comment},
         {Lexer::CommentLine, colours.comment},
         {Lexer::CommentDoc, colours.comment},
         {Lexer::CommentLineDoc, colours.comment},
         {Lexer::Number, colours.number},
         {Lexer::Keyword, colours.keyword},
         {Lexer::DoubleQuotedString, colours.string},
         {Lexer::SingleQuotedString, colours.string},
         {Lexer::PreProcessor, colours.function},
         {Lexer::KeywordSet2, colours.type}}};
}

bool isAssemblyWordByte(char byte)
{
    return std::isalnum(static_cast<unsigned char>(byte)) != 0 ||
           std::string_view("_.%$@!").find(byte) != std::string_view::npos;
}

AssemblyStyle styleOfWord(std::string_view word, bool firstOnLine)
{
    const auto digitAt = [word](std::size_t index) {
        return index < word.size() && std::isdigit(static_cast<unsigned char>(word[index])) != 0;
    };
    if (word[0] == '$' || word[0] == '@' || word.starts_with(".L_"))
        return AsmLabel;
    if (word[0] == '.')
        return AsmDirective;
    if (digitAt(0))
        return AsmNumber;
    if (firstOnLine)
        return AsmOpcode;
    const bool machineRegister =
        ((word[0] == 'R' || word[0] == 'P') && digitAt(1)) || (word.starts_with("UR") && digitAt(2));
    return word[0] == '%' || machineRegister || word == "RZ" ? AsmRegister : AsmPlain;
}
} // namespace

Highlighting highlightingFor(Language language)
{
    const Theme& colours = theme();
    switch (language) {
    case Language::Python: return pythonHighlighting(colours);
    case Language::Cuda: return cudaHighlighting(colours);
    case Language::Assembly:
        return {.lexer = QsciScintillaBase::SCLEX_CONTAINER,
                .colours = {{AsmComment, colours.comment},
                            {AsmOpcode, colours.function},
                            {AsmDirective, colours.keyword},
                            {AsmRegister, colours.type},
                            {AsmNumber, colours.number},
                            {AsmLabel, colours.string}}};
    case Language::Plain: break;
    }
    return {QsciScintillaBase::SCLEX_NULL};
}

std::string assemblyStyles(std::string_view text)
{
    std::string styles(text.size(), AsmPlain);
    bool firstOnLine = true;
    for (std::size_t start = 0; start < text.size();) {
        std::size_t end = start + 1;
        AssemblyStyle style = AsmPlain;
        if (const std::string_view rest = text.substr(start); rest.starts_with("//") || rest.starts_with("/*")) {
            const std::string_view line = rest.substr(0, rest.find('\n'));
            const std::size_t close = rest[1] == '*' ? line.find("*/") : std::string_view::npos;
            end = start + (close == std::string_view::npos ? line.size() : close + 2);
            style = AsmComment;
        } else if (isAssemblyWordByte(text[start])) {
            while (end < text.size() && isAssemblyWordByte(text[end]))
                ++end;
            style = styleOfWord(text.substr(start, end - start), firstOnLine);
            firstOnLine = firstOnLine && style == AsmLabel;
        } else if (text[start] == '\n') {
            firstOnLine = true;
        }
        styles.replace(start, end - start, end - start, style);
        start = end;
    }
    return styles;
}
} // namespace ks::ui
