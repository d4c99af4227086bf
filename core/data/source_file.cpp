#include "core/data/source_file.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/file_io.h"
#include "core/data/notebook.h"
#include "core/data/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::data {
namespace {
/// From Python's name for a codec.
std::string iconvName(std::string_view codec)
{
    std::string name = toLower(codec);
    std::replace(name.begin(), name.end(), '_', '-');
    for (const std::string_view suffix : {"-unix", "-dos", "-mac", "-sig"}) {
        if (name.ends_with(suffix))
            name.resize(name.size() - suffix.size());
    }
    // A coding line that could be read as ASCII is not in UTF-16, whatever it says.
    if (name.starts_with("utf") || name == "ascii" || name == "us-ascii")
        return "UTF-8";
    if (name == "latin-1" || name == "latin1" || name == "iso-latin-1" || name == "latin")
        return "ISO-8859-1";
    if (name == "mac-roman" || name == "macroman")
        return "MACINTOSH";
    if (name.starts_with("latin-"))
        name.erase(5, 1);
    for (char& c : name)
        c = c >= 'a' && c <= 'z' ? static_cast<char>(c & ~0x20) : c;
    return name;
}

/// PEP 263: a comment on the first or second line that holds "coding: NAME" or "coding=NAME".
std::string declaredEncoding(std::string_view text)
{
    constexpr std::string_view kNameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    for (int number = 0; number < 2; ++number) {
        const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
        const std::string_view line = trim(text.substr(0, end));
        if (!line.empty() && line[0] != '#')
            break;
        if (const std::size_t at = std::min(line.find("coding:"), line.find("coding=")); at != std::string_view::npos) {
            const std::string_view rest = trim(line.substr(at + 7));
            return iconvName(rest.substr(0, rest.find_first_not_of(kNameCharacters)));
        }
        text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
    }
    return {};
}

/// The text's own coding line wins, since that is how the file will be read back.
std::string encodingForSaving(std::string_view text, const TextFormat& format)
{
    std::string declared = declaredEncoding(text);
    const bool selfEvident = format.byteOrderMark || format.encoding.starts_with("UTF-16");
    if (selfEvident)
        return format.encoding;
    if (!declared.empty() && transcode({}, "UTF-8", declared))
        return declared;
    return format.encoding == "WINDOWS-1252" || format.encoding == "ISO-8859-1" ? format.encoding : "UTF-8";
}
} // namespace

DecodedSource decodeSource(std::string_view bytes, const std::string& path)
{
    // A comment such as "# run-length coding: fast" names no encoding, and matters only if the text needs one.
    std::string declared = declaredEncoding(bytes);
    if (!declared.empty() && !transcode({}, declared, "UTF-8") && validUtf8Length(bytes) == bytes.size())
        declared.clear();
    return decodeText(bytes, declared, path);
}

std::string encodeSource(const SourceFile& source, const TextFormat& format)
{
    const std::string_view lineEnd = format.lineEnds == LineEnds::Lf   ? "\n"
                                     : format.lineEnds == LineEnds::Cr ? "\r"
                                                                       : "\r\n";
    std::string text = format.byteOrderMark ? "\xEF\xBB\xBF" : "";
    for (const char c : source.text) {
        if (c == '\n')
            text += lineEnd;
        else
            text += c;
    }
    const std::string encoding = encodingForSaving(source.text, format);
    std::optional<Transcoded> encoded = transcode(text, "UTF-8", encoding);
    if (encoded && !encoded->failedAt)
        return std::move(encoded->text);
    const auto failedAt = static_cast<std::ptrdiff_t>(encoded ? encoded->failedAt.value_or(0) : 0);
    const auto line = static_cast<int>(std::count(text.begin(), text.begin() + failedAt, lineEnd.back())) + 1;
    throw Error(Fault::Input,
                {.code = codes::kEncoding,
                 .file = source.path,
                 .span = {.line = line},
                 .message = fmt::format("this line has a character that the file's encoding, {}, lacks", encoding),
                 .help = "remove it, or make the first line '# coding: utf-8' to save the file as UTF-8"});
}

DecodedSource loadSource(const std::string& path)
{
    // Most of a notebook's bytes are its pictures.
    if (path.ends_with(".ipynb"))
        return {{path, notebookCode(readFile(path, 32 * kMaxSourceBytes), path)}};
    return decodeSource(readFile(path, kMaxSourceBytes), path);
}

void saveSource(const SourceFile& source, const TextFormat& format)
{
    if (source.path.ends_with(".ipynb"))
        throw Error(Fault::Usage, codes::kBadNotebook,
                    "a notebook is only read, since saving its code would lose its other cells",
                    "save the code under a name that ends in .py, or edit the notebook in Jupyter", source.path);
    writeFileAtomically(source.path, encodeSource(source, format));
}
} // namespace ks::data
