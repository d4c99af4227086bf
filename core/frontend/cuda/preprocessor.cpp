#include "core/frontend/cuda/preprocessor.h"

#include "core/base/codes.h"
#include "core/data/source_file.h"
#include "core/frontend/cuda/headers.h"
#include "core/frontend/cuda/macros.h"

#include <algorithm>
#include <filesystem>
#include <fmt/format.h>

namespace ks::cpp {
namespace {
constexpr int kMaxIncludeDepth = 200;
constexpr std::size_t kMaxUnitBytes = std::size_t{32} << 20;

class Preprocessor {
public:
    Preprocessor(const SourceFile& source, const PreprocessOptions& options)
        : m_options(options), m_folder(std::filesystem::path(source.path).parent_path())
    {
        const std::size_t digits = options.arch.find_first_of("0123456789");
        const long arch = digits == std::string::npos ? 90 : std::strtol(options.arch.c_str() + digits, nullptr, 10);
        std::map<std::string, std::string> macros = options.defines;
        for (const auto& define : options.buildDefines) {
            if (macros.insert(define).second)
                m_unit.buildDefines.insert(define);
        }
        macros.insert({{"__cplusplus", "201703L"},
                       {"__CUDACC__", "1"},
                       {"__CUDACC_RTC__", "1"},
                       {"__CUDACC_VER_MAJOR__", "13"},
                       // NVRTC has these headers built in, and code asks for them by their guards.
                       {"__DRIVER_TYPES_H__", ""},
                       {"__VECTOR_TYPES_H__", ""},
                       {"__CUDA_RUNTIME_H__", ""},
                       {"__CUDA_ARCH__", std::to_string(arch % 1000 * 10)}});
        for (const auto& [name, value] : macros)
            m_macros.define(tokenize(fmt::format("{} {}", name, value)));
        m_unit.files.push_back({source});
    }

    Unit run()
    {
        read(0, true, 0);
        return std::move(m_unit);
    }

private:
    struct Branch {
        bool live = false;
        bool settled = false; ///< No later branch can be live.
        bool doubtful = false;
    };
    struct Reading {
        int file = 0;
        int depth = 0;
        bool firstTime = false;
        std::vector<Branch> branches;
    };

    /// A file that only a dead branch includes is read for its own includes, so that all can be sent to the compiler.
    void read(int file, bool live, int depth)
    {
        Reading reading{file, depth, m_seen.insert(file).second, {{live, true}}};
        if ((!live && !reading.firstTime) || m_once.contains(file))
            return;
        m_bytes += m_unit.files[file].source.text.size() + 1024;
        if (depth > kMaxIncludeDepth || m_bytes > kMaxUnitBytes)
            throw Error(Fault::Input, codes::kTooComplex,
                        "headers include one another over 200 deep, or add up to over 32 MiB",
                        "add #pragma once to " + m_unit.files[file].source.path);
        const Tokens tokens = tokenize(m_unit.files[file].source.text, file);
        const auto startsDirective = [](const Token& token) { return token.startsLine && token == "#"; };
        for (auto first = tokens.begin(); first != tokens.end();) {
            const bool isDirective = startsDirective(*first);
            const auto last = std::find_if(first + 1, tokens.end(), [&](const Token& token) {
                return isDirective ? token.startsLine : startsDirective(token);
            });
            const TokenView run(first, last);
            if (isDirective && reading.firstTime)
                m_unit.files[file].directives.emplace_back(run.front().begin, run.back().end);
            if (isDirective && run.size() > 1)
                obey(run, reading);
            else if (!isDirective)
                take(run, reading.branches.back());
            first = last;
        }
    }

    void take(TokenView code, const Branch& branch)
    {
        if (branch.live) {
            Tokens expanded = m_macros.expand(code);
            m_unit.tokens.insert(m_unit.tokens.end(), std::make_move_iterator(expanded.begin()),
                                 std::make_move_iterator(expanded.end()));
        } else if (!code.empty()) {
            (branch.doubtful ? m_unit.doubtfulBranches : m_unit.deadBranches).emplace_back(code.begin(), code.end());
        }
    }

    /// Whether the condition reads a macro whose value only the compiler knows.
    static bool isDoubtful(TokenView condition)
    {
        return std::ranges::any_of(condition, [](const Token& word) {
            return word.text.starts_with("__CUDA_ARCH") || word.text.starts_with("__CUDACC_VER") ||
                   word.text.ends_with("_VERSION");
        });
    }

    void obey(TokenView line, Reading& reading)
    {
        const std::string& directive = line[1].text;
        const TokenView rest = line.subspan(2);
        std::vector<Branch>& branches = reading.branches;
        const bool live = branches.back().live;
        if (directive == "if" || directive == "ifdef" || directive == "ifndef") {
            const bool taken = live && !rest.empty() &&
                               (directive == "if" ? holds(rest, reading.file)
                                                  : m_macros.isDefined(rest[0].text) == (directive == "ifdef"));
            branches.push_back({taken, taken || !live, live ? isDoubtful(rest) : branches.back().doubtful});
        } else if ((directive == "elif" || directive == "else") && branches.size() > 1) {
            branches.back().live = !branches.back().settled && (directive == "else" || holds(rest, reading.file));
            branches.back().doubtful = branches.back().doubtful || isDoubtful(rest);
            branches.back().settled = branches.back().settled || branches.back().live;
        } else if (directive == "endif" && branches.size() > 1) {
            branches.pop_back();
        } else if (rest.empty()) {
            return;
        } else if (directive == "include") {
            include(line, reading);
        } else if (directive == "define") {
            define(rest, reading);
        } else if (directive == "undef" && live) {
            m_macros.undefine(rest[0].text);
        } else if (directive == "pragma" && rest[0] == "once" && live) {
            m_once.insert(reading.file);
        }
    }

    bool holds(TokenView condition, int file)
    {
        Tokens plain;
        for (std::size_t index = 0; index < condition.size(); ++index) {
            if (!isOneOf(condition[index], {"defined", "__has_include"}) || index + 1 == condition.size()) {
                plain.push_back(condition[index]);
                continue;
            }
            const bool bracketed = condition[index + 1] == "(";
            const TokenView operand = bracketed ? insideGroup(condition, index + 1) : condition.subspan(index + 1, 1);
            const bool answer =
                condition[index] == "defined"
                    ? m_macros.isDefined(spell(operand))
                    : locate(spell(operand), file) ||
                          (operand.size() > 2 &&
                           classifyHeader(spell(operand.subspan(1, operand.size() - 2))) == HeaderKind::Device);
            plain.push_back({Token::Kind::Number, answer ? "1" : "0"});
            index = bracketed ? afterGroup(condition, index + 1) - 1 : index + 1;
        }
        return evaluate(m_macros.expand(plain), [](const std::string&) { return 0; }).value_or(0) != 0;
    }

    void define(TokenView definition, const Reading& reading)
    {
        const Token& name = definition[0];
        const auto chosen = m_options.defines.find(name.text);
        if (chosen != m_options.defines.end() && reading.firstTime) {
            m_unit.files[reading.file].replacements.push_back({name.end, definition.back().end, " " + chosen->second});
            if (reading.file == 0 && reading.branches.size() == 1)
                m_unit.rewritten.insert(name.text);
        }
        if (!reading.branches.back().live) {
            if (reading.branches.back().doubtful)
                take(definition, reading.branches.back());
            return;
        }
        if (chosen == m_options.defines.end())
            m_macros.define(definition);
        if (reading.file == 0)
            m_unit.macros.push_back({name.text, name.span,
                                     takesArguments(definition)
                                         ? ""
                                         : numericText(m_macros.expand(definition.first(1)),
                                                       [](const std::string&) { return std::nullopt; })});
    }

    /// The index of the user's header that `operand`, with its quotes or brackets, names.
    std::optional<int> locate(const std::string& operand, int from)
    {
        if (operand.size() < 3 || (operand[0] != '"' && operand[0] != '<'))
            return std::nullopt;
        std::vector<std::filesystem::path> folders(m_options.includeFolders.begin(), m_options.includeFolders.end());
        if (!m_unit.files[0].source.path.empty())
            folders.insert(folders.begin(), {from == 0 || operand[0] == '<'
                                                 ? ""
                                                 : std::filesystem::path(m_unit.files[from].source.path).parent_path(),
                                             ""});
        const std::string name = operand.substr(1, operand.size() - 2);
        const bool isProjects = classifyHeader(name) == HeaderKind::Project;
        // A build's folders include the toolkit's and PyTorch's, whose headers are not to be read here.
        if (!isProjects && !m_unit.files[0].source.path.empty())
            folders.erase(std::remove_if(folders.begin() + 2, folders.end(),
                                         [](const std::filesystem::path& folder) { return folder.is_absolute(); }),
                          folders.end());
        for (const std::filesystem::path& folder : folders) {
            if (const std::optional<int> index = open((folder / name).lexically_normal()))
                return index;
        }
        const auto found =
            isProjects && !m_unit.files[0].source.path.empty() ? findProjectHeader(m_folder, name) : std::nullopt;
        if (!found)
            return std::nullopt;
        std::error_code ignored;
        const std::filesystem::path path =
            found->lexically_relative(std::filesystem::absolute(m_folder / ".", ignored).lexically_normal());
        if (!m_indices.contains(path))
            m_unit.searchedHeaders.push_back(path);
        return open(path);
    }

    std::optional<int> open(const std::filesystem::path& path)
    {
        if (const auto known = m_indices.find(path); known != m_indices.end())
            return known->second;
        if (std::error_code ignored; !std::filesystem::is_regular_file(m_folder / path, ignored))
            return std::nullopt;
        m_unit.files.push_back({{path, data::loadSource(m_folder / path).source.text}});
        return m_indices[path] = static_cast<int>(m_unit.files.size()) - 1;
    }

    void include(TokenView line, const Reading& reading)
    {
        const TokenView operand = line.subspan(2);
        const std::string written = operand[0].isWord() ? spell(m_macros.expand(operand))
                                                        : m_unit.files[reading.file].source.text.substr(
                                                              operand[0].begin, operand.back().end - operand[0].begin);
        const std::optional<int> header = locate(written, reading.file);
        if (!header && written.size() > 2 && reading.firstTime)
            m_unit.foreignIncludes.push_back({written.substr(1, written.size() - 2), reading.file, line[0].begin,
                                              line.back().end, reading.branches.back().live});
        if (!header)
            return;
        // The compiler finds a header by the very text that includes it, so each must go by one name.
        if (reading.firstTime)
            m_unit.files[reading.file].replacements.push_back(
                {operand.front().begin, operand.back().end, '"' + m_unit.files[*header].source.path + '"'});
        read(*header, reading.branches.back().live, reading.depth + 1);
    }

    const PreprocessOptions& m_options;
    std::filesystem::path m_folder;
    Unit m_unit;
    Macros m_macros;
    std::map<std::string, int> m_indices;
    std::set<int> m_seen;
    std::set<int> m_once;
    std::size_t m_bytes = 0;
};
} // namespace

std::string UnitFile::edited() const
{
    std::vector<Replacement> ordered = replacements;
    std::stable_sort(ordered.begin(), ordered.end(),
                     [](const Replacement& a, const Replacement& b) { return a.begin < b.begin; });
    const std::string_view text = source.text;
    std::string result;
    std::size_t at = 0;
    for (const Replacement& replacement : ordered) {
        if (replacement.begin < at)
            continue;
        const std::string_view removed = text.substr(replacement.begin, replacement.end - replacement.begin);
        result.append(text.substr(at, replacement.begin - at)).append(replacement.text);
        result.append(std::count(removed.begin(), removed.end(), '\n'), '\n');
        at = replacement.end;
    }
    return result.append(text.substr(at));
}

Unit preprocess(const SourceFile& source, const PreprocessOptions& options)
{
    try {
        return Preprocessor(source, options).run();
    } catch (const Error& error) {
        Diagnostic diagnostic = error.diagnostic();
        if (diagnostic.file.empty()) {
            diagnostic.file = source.path;
            diagnostic.span = diagnostic.span.file == 0 ? diagnostic.span : SourceSpan();
        }
        throw Error(error.fault(), std::move(diagnostic));
    }
}

std::string numericText(TokenView tokens, const NameLookup& lookup)
{
    if (const std::optional<std::int64_t> value = evaluate(tokens, lookup))
        return std::to_string(*value);
    if (tokens.empty() || tokens.back().kind != Token::Kind::Number || tokens.size() > (tokens[0] == "-" ? 2 : 1))
        return {};
    std::string text = spell(tokens);
    return text.erase(text.find_last_not_of("fFlL") + 1);
}
} // namespace ks::cpp
