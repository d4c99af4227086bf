#include "core/data/text.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fmt/format.h>
#include <iconv.h>

namespace ks::data {
namespace {
struct ByteOrderMark {
    std::string_view bytes;
    const char* encoding;
};
constexpr ByteOrderMark kByteOrderMarks[] = {{"\xEF\xBB\xBF", "UTF-8"},
                                             {{"\xFF\xFE\0\0", 4}, "UTF-32LE"},
                                             {{"\0\0\xFE\xFF", 4}, "UTF-32BE"},
                                             {"\xFF\xFE", "UTF-16LE"},
                                             {"\xFE\xFF", "UTF-16BE"}};

/// In UTF-16 text that is mostly ASCII, every other byte is zero.
const char* guessUtf16(std::string_view bytes)
{
    const std::string_view sample = bytes.substr(0, 512);
    std::array<std::size_t, 2> zeros{};
    for (std::size_t i = 0; i < sample.size(); ++i)
        zeros[i % 2] += sample[i] == '\0' ? 1 : 0;
    if (bytes.size() % 2 != 0 || std::min(zeros[0], zeros[1]) * 16 > sample.size() ||
        std::max(zeros[0], zeros[1]) * 4 <= sample.size())
        return nullptr;
    return zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE";
}

std::string chooseEncoding(std::string_view bytes, const std::string& declared)
{
    if (const char* wide = guessUtf16(bytes))
        return wide;
    if (!declared.empty())
        return declared;
    if (validUtf8Length(bytes) == bytes.size())
        return "UTF-8";
    // Windows-1252 leaves five bytes undefined; Latin-1 reads anything and writes it back unchanged.
    const std::optional<Transcoded> windows = transcode(bytes, "WINDOWS-1252", "UTF-8");
    return windows && !windows->failedAt ? "WINDOWS-1252" : "ISO-8859-1";
}

/// Returns the commonest kind.
LineEnds normaliseLineEnds(std::string& text)
{
    if (text.find('\r') == std::string::npos)
        return LineEnds::Lf;
    std::array<std::size_t, 3> counts{};
    std::size_t kept = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (c == '\r' || c == '\n') {
            const LineEnds kind = c == '\n' ? LineEnds::Lf : text[i + 1] == '\n' ? LineEnds::CrLf : LineEnds::Cr;
            ++counts[static_cast<std::size_t>(kind)];
            i += kind == LineEnds::CrLf ? 1 : 0;
        }
        text[kept++] = c == '\r' ? '\n' : c;
    }
    text.resize(kept);
    return static_cast<LineEnds>(std::max_element(counts.begin(), counts.end()) - counts.begin());
}

} // namespace

std::string_view trim(std::string_view text)
{
    const auto isSpace = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
    while (!text.empty() && isSpace(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && isSpace(text.back()))
        text.remove_suffix(1);
    return text;
}

std::string toLower(std::string_view text)
{
    std::string lower(text);
    for (char& c : lower)
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
    return lower;
}

std::string excerpt(std::string_view text)
{
    std::string start(text.substr(0, validUtf8Length(text.substr(0, 60))));
    std::replace_if(
        start.begin(), start.end(), [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
    return start.size() == text.size() ? start : start + "...";
}

std::vector<std::string_view> splitAtCommas(std::string_view text)
{
    std::vector<std::string_view> pieces;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        depth += c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0;
        if (c == ',' && depth == 0) {
            pieces.push_back(trim(text.substr(start, i - start)));
            start = i + 1;
        }
    }
    if (const std::string_view last = trim(text.substr(start)); !last.empty())
        pieces.push_back(last);
    return pieces;
}

int lineAt(std::string_view text, std::size_t offset)
{
    const std::string_view before = text.substr(0, offset);
    return static_cast<int>(std::count(before.begin(), before.end(), '\n')) + 1;
}

std::optional<Transcoded> transcode(std::string_view bytes, const std::string& from, const std::string& to)
{
    if (from == "UTF-8" && to == from) {
        const std::size_t valid = validUtf8Length(bytes);
        return Transcoded{std::string(bytes.substr(0, valid)),
                          valid < bytes.size() ? std::optional(valid) : std::nullopt};
    }
    iconv_t converter = ::iconv_open(to.c_str(), from.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        return std::nullopt;
    Transcoded result;
    char* input = const_cast<char*>(bytes.data());
    std::size_t left = bytes.size();
    std::array<char, 4096> buffer{};
    for (bool flushed = false; !flushed && !result.failedAt;) {
        char* output = buffer.data();
        std::size_t room = buffer.size();
        flushed = left == 0;
        if (::iconv(converter, flushed ? nullptr : &input, &left, &output, &room) == SIZE_MAX && errno != E2BIG)
            result.failedAt = bytes.size() - left;
        result.text.append(buffer.data(), output);
    }
    ::iconv_close(converter);
    return result;
}

DecodedSource decodeText(std::string_view bytes, const std::string& declared, const std::string& path)
{
    TextFormat format;
    for (const ByteOrderMark& mark : kByteOrderMarks) {
        if (!format.byteOrderMark && bytes.starts_with(mark.bytes)) {
            bytes.remove_prefix(mark.bytes.size());
            format = {mark.encoding, true};
        }
    }
    if (!format.byteOrderMark)
        format.encoding = chooseEncoding(bytes, declared);

    std::optional<Transcoded> decoded = transcode(bytes, format.encoding, "UTF-8");
    if (!decoded)
        throw Error(Fault::Input, codes::kEncoding, fmt::format("the encoding '{}' is not known here", format.encoding),
                    "save the file as UTF-8, and correct or delete its coding line", path);
    std::string& text = decoded->text;
    format.lineEnds = normaliseLineEnds(text);
    if (text.find('\0') != std::string::npos)
        throw Error(Fault::Input, codes::kEncoding, "this is not a text file: it holds zero bytes",
                    "check that it is the file you meant", path);
    if (decoded->failedAt)
        throw Error(Fault::Input,
                    {.code = codes::kEncoding,
                     .file = path,
                     .span = {.line = lineAt(text, text.size())},
                     .message = fmt::format("the file is marked as {}, but this line is not", format.encoding),
                     .help = "save the file again as UTF-8"});
    return {{path, std::move(text)}, format};
}
} // namespace ks::data
