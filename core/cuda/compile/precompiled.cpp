#include "core/cuda/compile/precompiled.h"

#include "core/base/hash.h"
#include "core/base/wire.h"
#include "core/cuda/compile/host_headers.h"
#include "core/cuda/compile/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>
#include <unistd.h>

namespace ks::cuda {
namespace {
constexpr std::size_t kKeptPrecompiledHeaders = 2; // CUB's takes some 170 MB.

/// Adds the in-memory headers that the name leads to, and says whether it leads to a heavy one.
bool followInclude(const NvrtcInput& input, std::string_view name, std::set<std::size_t>& reached)
{
    bool heavy = isHeavyHeader(name);
    for (std::size_t index = 0; index < input.headers.size(); ++index) {
        if (input.headers[index].path != name || !reached.insert(index).second)
            continue;
        for (const std::string_view line : splitLines(input.headers[index].text))
            heavy = followInclude(input, includedName(line), reached) || heavy;
    }
    return heavy;
}

/// The line without its comments. `inComment` carries a block comment from line to line.
std::string withoutComments(std::string_view line, bool& inComment)
{
    std::string code;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const std::string_view pair = line.substr(at, 2);
        if (pair == (inComment ? "*/" : "/*")) {
            inComment = !inComment;
            ++at;
        } else if (!inComment && pair == "//") {
            break;
        } else if (!inComment) {
            code += line[at];
        }
    }
    return code;
}
} // namespace

HeavyPrefix findHeavyPrefix(const NvrtcInput& input)
{
    HeavyPrefix prefix;
    std::set<std::size_t> reached;
    std::string directives;
    bool inComment = false;
    bool continued = false;
    bool pending = false;
    int depth = 0;
    std::size_t end = 0;
    for (const std::string_view line : splitLines(input.source)) {
        end = std::min(end + line.size() + 1, input.source.size());
        const std::string uncommented = withoutComments(line, inComment);
        const std::string_view code = trimmed(uncommented);
        if (!continued && !code.empty()) {
            if (!code.starts_with('#'))
                break;
            const std::string_view directive = trimmed(code.substr(1));
            depth += directive.starts_with("if") ? 1 : directive.starts_with("endif") ? -1 : 0;
            pending = followInclude(input, includedName(code), reached) || pending;
        }
        if (!code.empty())
            directives.append(line).push_back('\n');
        continued = line.ends_with('\\');
        if (!pending || depth != 0 || inComment || continued)
            continue;
        NvrtcInput ingredients{.source = directives, .options = input.options};
        for (const std::size_t index : reached)
            ingredients.headers.push_back(input.headers[index]);
        prefix = {end, contentHash(wire::encode(ingredients))};
        pending = false;
    }
    return prefix;
}

std::string PrecompiledHeaders::pathFor(const std::string& key)
{
    const std::lock_guard lock(m_mutex);
    if (!m_folder) {
        m_folder.emplace();
        Nvrtc::instance().reservePrecompiledHeap(std::size_t{1} << 30);
    }
    std::string path = fmt::format("{}/{}.pch", m_folder->path(), key);
    std::erase(m_paths, path);
    m_paths.push_front(path);
    for (; m_paths.size() > kKeptPrecompiledHeaders; m_paths.pop_back())
        ::unlink(m_paths.back().c_str());
    return path;
}

NvrtcOutput PrecompiledHeaders::compile(const NvrtcInput& input, const std::atomic<bool>* stop)
{
    const Nvrtc& nvrtc = Nvrtc::instance();
    const HeavyPrefix prefix = findHeavyPrefix(input);
    if (prefix.size == 0 || !nvrtc.isAtLeast(12, 8))
        return nvrtc.compile(input, stop);
    std::string path;
    try {
        path = pathFor(prefix.key);
    } catch (const Error&) {
        return nvrtc.compile(input, stop);
    }

    // A declaration ends what is precompiled, so the macros and headers below it can change freely.
    NvrtcInput marked = input;
    const auto lines =
        std::count(input.source.begin(), input.source.begin() + static_cast<std::ptrdiff_t>(prefix.size), '\n');
    marked.source.insert(prefix.size, fmt::format("\nstatic_assert(true, \"\");\n#line {}\n", lines + 1));
    const bool exists = ::access(path.c_str(), R_OK) == 0;
    // Warning 20283 says that the #line prevents a precompiled header, though one is made.
    marked.options.insert(marked.options.end(), {(exists ? "--use-pch=" : "--create-pch=") + path,
                                                 "--pch-messages=false", "--diag-suppress=20283"});
    NvrtcOutput output = nvrtc.compile(marked, stop);
    if (!output.succeeded && (contains(output.log, "PCH") || contains(output.log, "precompiled header"))) {
        ::unlink(path.c_str());
        return nvrtc.compile(input, stop);
    }
    return output;
}

void PrecompiledHeaders::discard()
{
    const std::lock_guard lock(m_mutex);
    m_paths.clear();
    m_folder.reset();
}
} // namespace ks::cuda
