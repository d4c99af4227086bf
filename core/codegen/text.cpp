#include "core/codegen/text.h"

#include "core/base/utf8.h"

#include "core/ir/library.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <unordered_set>

namespace ks::codegen {
namespace {
using WordSet = std::unordered_set<std::string_view>;

WordSet splitWords(std::string_view text)
{
    WordSet words;
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::min(text.find(' ', start), text.size());
        words.insert(text.substr(start, end - start));
        start = end + 1;
    }
    return words;
}

bool isKeywordOrMacro(std::string_view name)
{
    static const WordSet words = splitWords(
        "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
        "compl concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype "
        "default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline "
        "int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
        "register reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast "
        "struct switch template this thread_local throw true try typedef typeid typename typeof union unsigned using "
        "virtual void volatile wchar_t while xor xor_eq threadIdx blockIdx blockDim gridDim warpSize ks ks_status std "
        "assert offsetof errno linux unix stdin stdout stderr math_errhandling printf size_t va_arg va_start va_end "
        "va_copy alloca strdupa strndupa isascii toascii issubnormal htobe16 htobe32 htobe64 htole16 htole32 htole64 "
        "BIG_ENDIAN LITTLE_ENDIAN PDP_ENDIAN BYTE_ORDER BUFSIZ CHAR_BIT LONG_BIT WORD_BIT CLOCKS_PER_SEC EOF INFINITY "
        "NAN NULL MAXFLOAT MAX_CANON MAX_INPUT NFDBITS NZERO PIPE_BUF TIME_UTC TIMER_ABSTIME WCONTINUED WEXITED "
        "WNOHANG WNOWAIT WSTOPPED WUNTRACED L_ctermid L_cuserid L_tmpnam P_tmpdir NDEBUG EXIT_SUCCESS EXIT_FAILURE "
        "MATH_ERRNO MATH_ERREXCEPT M_E M_El M_Ef MOD_CLKA MOD_CLKB MOD_ESTERROR MOD_FREQUENCY MOD_MAXERROR MOD_MICRO "
        "MOD_NANO MOD_OFFSET MOD_STATUS MOD_TAI MOD_TIMECONST");
    static constexpr std::array families{"M_PI",  "M_LN", "M_LOG", "M_SQRT",  "M_1_PI",   "M_2_", "M_Ef",    "FP_",
                                         "FLT_",  "DBL_", "CUDA",  "CU_",     "NV_",      "ADJ_", "STA_",    "CLOCK_",
                                         "SEEK_", "FD_",  "NL_",   "RENAME_", "PTHREAD_", "SNAN", "HUGE_VAL"};
    // The limits of the C library and POSIX, such as INT_MAX, UINT8_WIDTH and PATH_MAX.
    static constexpr std::array limits{
        "INT",   "UINT",    "LONG", "ULONG", "LLONG", "ULLONG", "SHRT",  "USHRT", "CHAR", "SCHAR",   "UCHAR",
        "WCHAR", "WINT",    "BOOL", "SIZE",  "SSIZE", "RAND",   "PATH",  "NAME",  "LINE", "PTRDIFF", "SIG_",
        "AIO_",  "BC_",     "COLL", "DELAY", "EXPR",  "FILE",   "FOPEN", "HOST_", "IOV",  "LOGIN",   "MB_",
        "MQ_",   "NGROUPS", "RE_",  "RTSIG", "SEM_",  "TMP",    "TTY_",  "XATTR"};
    const auto starts = [name](const char* prefix) { return name.starts_with(prefix); };
    if (words.contains(name) || (name.size() > 4 && starts("cuda") && name[4] >= 'A' && name[4] <= 'Z'))
        return true;
    if (name.size() < 3 || name[0] > 'Z')
        return false;
    const bool limit = name.ends_with("_MAX") || name.ends_with("_MIN") || name.ends_with("_WIDTH");
    return std::any_of(families.begin(), families.end(), starts) ||
           (limit && std::any_of(limits.begin(), limits.end(), starts));
}

std::string spellLetter(char32_t letter)
{
    static constexpr std::array greek{"alpha",   "beta", "gamma", "delta",  "epsilon", "zeta", "eta",
                                      "theta",   "iota", "kappa", "lambda", "mu",      "nu",   "xi",
                                      "omicron", "pi",   "rho",   "sigma",  "sigma",   "tau",  "upsilon",
                                      "phi",     "chi",  "psi",   "omega"};
    static constexpr std::string_view latin = "AAAAAAACEEEEIIIIDNOOOOO_OUUUUYTsaaaaaaaceeeeiiiidnooooo_ouuuuyty";
    if (letter >= 0x3b1 && letter <= 0x3c9)
        return greek[letter - 0x3b1];
    if (letter >= 0x391 && letter <= 0x3a9) {
        std::string word = greek[letter - 0x391];
        word[0] = static_cast<char>(word[0] - 'a' + 'A');
        return word;
    }
    if (letter >= 0xc0 && letter <= 0xff)
        return {latin[letter - 0xc0]};
    std::array<char, 12> code{};
    std::snprintf(code.data(), code.size(), "u%04x", static_cast<unsigned>(letter));
    return code.data();
}

bool isAsciiAlphanumeric(char32_t c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

/// Controls, line separators and the marks that reorder text on screen.
bool isInvisible(char32_t c)
{
    return c < ' ' || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) ||
           c == 0x200e || c == 0x200f || c == 0xfeff || c == kNotUtf8;
}

bool isVectorTypeName(std::string_view name)
{
    static const WordSet stems =
        splitWords("char uchar short ushort int uint long ulong longlong ulonglong float double half dim");
    return name.back() >= '1' && name.back() <= '4' && stems.contains(name.substr(0, name.size() - 1));
}
} // namespace

void appendItem(std::string& list, std::string_view item)
{
    if (!list.empty())
        list += ", ";
    list += item;
}

std::string safeIdentifier(std::string_view name)
{
    std::string result;
    while (!name.empty()) {
        const CodePoint letter = firstCodePoint(name);
        name.remove_prefix(letter.size);
        if (isAsciiAlphanumeric(letter.value))
            result += static_cast<char>(letter.value);
        else if (letter.value >= 0x80)
            result += spellLetter(letter.value);
        else if (!result.ends_with('_')) // C++ reserves every name with two in a row.
            result += '_';
    }
    if (result.size() > 1 && result[0] == '_' && result[1] >= 'A' && result[1] <= 'Z')
        result.erase(0, 1);
    if (result.empty() || (result[0] >= '0' && result[0] <= '9'))
        result.insert(0, "v");
    if (isKeywordOrMacro(result))
        result += result.ends_with('_') ? "v" : "_";
    return result;
}

bool isLibraryName(std::string_view name)
{
    static const WordSet words = [] {
        WordSet all = splitWords(
            "main half nv nv_half min max abs labs llabs malloc free calloc realloc memcpy memset memcmp memmove clock "
            "clock64 time div ldiv lldiv exit abort rand srand random drand48 select index rindex remove rename puts "
            "putc getc gets putchar getchar read write open close system signal raise qsort bsearch strlen strcmp "
            "atoi atof gamma gammaf drem finite significand scalb isnan isinf isfinite isnormal signbit fpclassify "
            "isgreater isless isunordered iszero nan nanf nextup nextdown roundeven lround lrint nexttoward scalbln "
            "fadd fsub fmul fdiv ffma fsqrt dadd dsub dmul ddiv dfma dsqrt fdivide canonicalize norm normf rnorm "
            "rnormf "
            "ffs fls all any ballot trap brkpt syncthreads saturate mulhi mul24 umul24 umin umax llmin llmax ullmin "
            "ullmax uint ushort ulong FILE timespec timeval tm timezone daylight signgam surface texture hsqrt hrsqrt "
            "hrcp hlog hlog2 hlog10 hexp hexp2 hexp10 hcos hsin htanh htrunc hceil hfloor hrint isalpha isdigit "
            "isspace isupper islower isalnum tolower toupper");
        for (const ir::LibraryFunction& function : ir::libraryFunctions())
            all.insert(function.cuda);
        return all;
    }();
    const bool atomic = name.size() > 6 && name.starts_with("atomic") && name[6] >= 'A' && name[6] <= 'Z';
    const bool longDouble = name.ends_with('l') && words.contains(name.substr(0, name.size() - 1));
    return words.contains(name) || atomic || longDouble || isVectorTypeName(name) || name.ends_with("_t") ||
           (name.starts_with("make_") && isVectorTypeName(name.substr(4 + (name.size() > 5 ? 1 : 0))));
}

std::string safeComment(std::string_view text)
{
    std::string result;
    while (!text.empty()) {
        const CodePoint letter = firstCodePoint(text);
        result += isInvisible(letter.value) ? " " : text.substr(0, letter.size);
        text.remove_prefix(letter.size);
    }
    result.erase(result.find_last_not_of(' ') + 1);
    for (std::size_t at = result.find("??"); at != std::string::npos; at = result.find("??", at + 1)) {
        if (at + 2 < result.size() && std::string_view("=/'()!<>-").find(result[at + 2]) != std::string_view::npos)
            result.insert(at + 2, " "); // It would be a trigraph.
    }
    if (result.ends_with('\\'))
        result += " .";
    return result;
}

std::string stringLiteral(std::string_view text)
{
    std::string result = "\"";
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (c == '\n') {
            result += "\\n";
        } else if (c == '"' || c == '\\' || (c == '?' && result.back() == '?')) {
            result += {'\\', c};
        } else if (byte < ' ' || byte >= 0x7f) {
            result += {'\\', static_cast<char>('0' + byte / 64), static_cast<char>('0' + byte / 8 % 8),
                       static_cast<char>('0' + byte % 8)};
        } else {
            result += c;
        }
    }
    return result + '"';
}

bool NameScope::isTaken(std::string_view name) const
{
    return m_taken.contains(name) || (m_outer && m_outer->isTaken(name));
}

std::string NameScope::take(std::string_view wanted)
{
    const std::string stem = safeIdentifier(wanted);
    std::string name = stem;
    for (int number = 2; isTaken(name); ++number)
        name = concat(stem, stem.ends_with('_') ? "" : "_", std::to_string(number));
    m_taken.insert(name);
    return name;
}

std::string NameScope::takeGlobal(std::string_view wanted)
{
    const std::string name = safeIdentifier(wanted);
    return take(isLibraryName(name) ? name + '_' : name);
}
} // namespace ks::codegen
