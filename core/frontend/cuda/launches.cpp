#include "core/frontend/cuda/launches.h"

#include <algorithm>

namespace ks::cpp {
namespace {
constexpr std::size_t kMostLaunches = 64;

/// Reads expressions as they stand at one place in a host function.
class LaunchReader {
public:
    LaunchReader(const std::vector<Declaration>& all, const TypeTable& types) : m_all(all), m_types(types) {}

    std::vector<FileLaunch> find(const Declaration& function)
    {
        std::vector<FileLaunch> launches;
        for (const Declaration& host : m_all) {
            for (std::size_t at = 0;
                 &host != &function && at + 1 < host.tokens.size() && launches.size() < kMostLaunches; ++at) {
                if (host.tokens[at] == function.names[0]->text && isOneOf(host.tokens[at + 1], {"<", "<<<"}))
                    launches.push_back(read({host, at}));
            }
        }
        std::ranges::stable_sort(launches, {}, [](const FileLaunch& launch) {
            return std::tuple(launch.templateValues.empty(), std::ranges::count(launch.templateValues, ""),
                              !launch.block);
        });
        return launches;
    }

private:
    struct Place {
        const Declaration& host;
        std::size_t at = 0;
    };

    FileLaunch read(const Place& place)
    {
        const TokenView tokens = place.host.tokens;
        FileLaunch launch{.place = &tokens[place.at]};
        std::size_t next = place.at + 1;
        if (tokens[next] == "<") {
            for (const TokenView value : splitAt(insideGroup(tokens, next), ","))
                launch.templateValues.push_back(templateValue(resolve(value, place)));
            launch.dispatches = hasToken(insideGroup(tokens, next), {"scalar_t"});
            next = afterGroup(tokens, next);
        }
        if (next == tokens.size() || tokens[next] != "<<<")
            return launch;
        const Tokens close = tokenize("> > > (");
        const auto end = std::search(tokens.begin() + static_cast<std::ptrdiff_t>(next), tokens.end(), close.begin(),
                                     close.end(), [](const Token& a, const Token& b) { return a == b.text; });
        const std::vector<TokenView> parts =
            splitAt({tokens.begin() + static_cast<std::ptrdiff_t>(next) + 1, end}, ",", false);
        if (parts.size() > 1)
            launch.block = extentsOf(resolve(parts[1], place));
        if (parts.size() > 2)
            launch.sharedBytes = evaluate(resolve(parts[2], place), m_types.constants()).value_or(0);
        return launch;
    }

    [[nodiscard]] std::optional<Dim3> extentsOf(TokenView tokens) const
    {
        while (tokens.size() > 2 &&
               (tokens[0] == "dim3" || (isOneOf(tokens[0], {"(", "{"}) && afterGroup(tokens, 0) == tokens.size())))
            tokens = tokens[0] == "dim3" ? tokens.subspan(1) : insideGroup(tokens, 0);
        std::vector<std::int64_t> extents;
        for (const TokenView extent : splitAt(tokens, ",", false))
            extents.push_back(std::clamp<std::int64_t>(evaluate(extent, m_types.constants()).value_or(0), 0, 1 << 16));
        const bool malformed = extents.empty() || extents.size() > 3;
        extents.resize(3, 1);
        const Dim3 block{extents[0], extents[1], extents[2]};
        return malformed || block.volume() == 0 || block.volume() > 1024 ? std::nullopt : std::optional(block);
    }

    [[nodiscard]] std::string templateValue(TokenView tokens) const
    {
        while (tokens.size() > 2 && tokens[0] == "(" && afterGroup(tokens, 0) == tokens.size())
            tokens = insideGroup(tokens, 0);
        const auto isDeclared = [this](const Token& token) {
            return !token.isWord() || isOneOf(token, {"true", "false", "const"}) ||
                   m_types.read({&token, 1}).type.element || m_types.constants()(token.text) ||
                   std::ranges::any_of(m_all, [&token](const Declaration& each) {
                       return (!each.names.empty() && *each.names[0] == token.text) ||
                              each.scope.starts_with(token.text + "::");
                   });
        };
        // An enumerator keeps its name, since a number does not convert to it.
        const std::optional<std::int64_t> value = evaluate(tokens, m_types.constants());
        if (value && (tokens.empty() || !tokens.back().isWord() || !std::ranges::all_of(tokens, isDeclared)))
            return std::to_string(*value);
        return m_types.read(tokens).type.element || std::ranges::all_of(tokens, isDeclared) ? spell(tokens) : "";
    }

    /// What a local variable or alias starts as, if nothing changes it before the place.
    static std::optional<TokenView> localValue(const std::string& name, const Place& place)
    {
        const TokenView tokens = place.host.tokens;
        const auto start = static_cast<std::size_t>(place.host.body.value_or(tokens.last(0)).data() - tokens.data());
        for (std::size_t at = place.at; at-- > start;) {
            if (tokens[at] != name || isOneOf(tokens[at - 1], {".", "->", "::"}))
                continue;
            const Token& after = tokens[at + (tokens[at + 1] == "." && at + 3 < tokens.size() ? 3 : 1)];
            const bool declares = tokens[at - 1].isWord() || tokens[at - 1] == ",";
            if (declares && isOneOf(after, {"(", "{"}))
                return tokens.subspan(at + 1, afterGroup(tokens, at + 1) - at - 1);
            if (declares && after == "=" && at + 2 < tokens.size())
                return splitAt(splitAt(tokens.subspan(at + 2), ";", false)[0], ",", false)[0];
            if (isOneOf(after, {"=", "+=", "-=", "*=", "/=", "<<=", "++", "--"}))
                break;
        }
        return std::nullopt;
    }

    /// A parameter of the host function's own template has the value that its first caller, or its default, gives.
    std::optional<Tokens> templateArgument(const std::string& name, const Declaration& host)
    {
        const std::vector<TemplateParameter> parameters = templateParametersOf(host);
        const auto index = static_cast<std::size_t>(std::ranges::find(parameters, name, &TemplateParameter::name) -
                                                    parameters.begin());
        if (index == parameters.size() || host.names.empty())
            return std::nullopt;
        if (m_callers.emplace(&host, std::vector<FileLaunch>()).second)
            m_callers[&host] = find(host);
        const std::vector<FileLaunch>& callers = m_callers[&host];
        const std::string value = !callers.empty() && index < callers[0].templateValues.size()
                                      ? callers[0].templateValues[index]
                                      : parameters[index].fallback;
        return value.empty() ? std::nullopt : std::optional(tokenize(value));
    }

    Tokens resolve(TokenView tokens, const Place& place)
    {
        Tokens result;
        const auto append = [&result](const Tokens& more) { result.insert(result.end(), more.begin(), more.end()); };
        for (std::size_t at = 0; at < tokens.size(); ++at) {
            const Token& token = tokens[at];
            if (!token.isWord() || (at > 0 && isOneOf(tokens[at - 1], {".", "->", "::"})) || --m_budget < 0) {
                result.push_back(token);
            } else if (token == "sizeof" && at + 1 < tokens.size()) {
                const Type type = m_types.read(resolve(insideGroup(tokens, at + 1), place)).type;
                append(tokenize(type.element ? std::to_string(type.element->size()) : "sizeof"));
                at = afterGroup(tokens, at + 1) - 1;
            } else if (const std::optional<TokenView> local = localValue(token.text, place); local && !local->empty()) {
                const Tokens value = resolve(
                    *local, {place.host, static_cast<std::size_t>(local->data() - place.host.tokens.data()) - 2});
                const std::optional<Dim3> extents =
                    at + 2 < tokens.size() && tokens[at + 1] == "." ? extentsOf(value) : std::nullopt;
                at += extents ? 2 : 0;
                append(extents                            ? tokenize(std::to_string(tokens[at] == "x"   ? extents->x
                                                                                    : tokens[at] == "y" ? extents->y
                                                                                                        : extents->z))
                       : m_types.read(value).type.element ? value
                                                          : tokenize("(" + spell(value) + ")"));
            } else {
                append(templateArgument(token.text, place.host).value_or(Tokens{token}));
            }
        }
        return result;
    }

    const std::vector<Declaration>& m_all;
    const TypeTable& m_types;
    std::map<const Declaration*, std::vector<FileLaunch>> m_callers;
    int m_budget = 2000; ///< Names may be defined by one another without end.
};
} // namespace

std::vector<FileLaunch> findLaunches(const Declaration& function, const std::vector<Declaration>& all,
                                     const TypeTable& types)
{
    return LaunchReader(all, types).find(function);
}
} // namespace ks::cpp
