#include "core/data/array_file.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/file_io.h"
#include "core/data/input_file.h"
#include "core/data/npy.h"
#include "core/data/text.h"

#include <fmt/core.h>

namespace ks::data {
namespace {
constexpr std::int64_t kMaxCsvBytes = std::int64_t{1} << 30;

/// Formats that people mistake for ours, told by their first bytes.
void refuseForeignFormats(std::string_view start, const std::string& path)
{
    const auto refuse = [&path](const char* message, const char* help) {
        throw Error(Fault::Input, codes::kBadDataFile, message, help, path);
    };
    if (start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5)
        refuse("this is a Python pickle, which is never loaded because it can run code", "save it with numpy.save");
    if (start.starts_with("\x89HDF") || start.starts_with("MATLAB ") || start.starts_with("PAR1"))
        refuse("HDF5, MATLAB and Parquet files are not supported", "load it in Python and save it with numpy.save");
    if (start.starts_with("\x1F\x8B"))
        refuse("this file is compressed with gzip", "unpack it first");
    if (start.starts_with("\xD0\xCF\x11\xE0"))
        refuse("this is a spreadsheet", "export the sheet as CSV");
    if (start.starts_with("version https://git-lfs"))
        refuse("this is a Git LFS pointer, not the data", "run 'git lfs pull'");
}
} // namespace

ArrayPath splitArrayPath(std::string_view text)
{
    const std::size_t at = toLower(text).rfind(".npz:");
    if (at == std::string::npos)
        return {std::string(text), {}};
    return {std::string(text.substr(0, at + 4)), std::string(text.substr(at + 5))};
}

HostArray loadArray(const std::string& path, const std::string& key, std::optional<DType> textType)
{
    InputFile file(path);
    std::string start(32, '\0');
    start.resize(file.read(start.data(), start.size()));
    refuseForeignFormats(start, path);
    const std::string name = toLower(path);
    const bool npy = start.starts_with(kNpyMagic);
    if (start.starts_with("PK\x03\x04") || (name.ends_with(".npz") && !npy))
        return loadArchiveMember(path, key);
    if (!key.empty())
        throw Error(Fault::Input, codes::kBadNpz, fmt::format("this is not an archive, so it has no array '{}'", key),
                    "leave the name out", path);
    if (!npy && !name.ends_with(".npy"))
        return decodeCsv(readFile(path, kMaxCsvBytes), path, textType);
    file.rewind();
    return readNpy([&file](void* into, std::size_t count) { return file.read(into, count); }, file.size(), path);
}

void saveArray(const std::string& path, const HostArray& array)
{
    const std::string name = toLower(path);
    if (name.ends_with(".csv") || name.ends_with(".tsv") || name.ends_with(".txt"))
        writeFileAtomically(path, encodeCsv(array, name.ends_with(".csv") ? ',' : '\t'));
    else if (name.ends_with(".npz"))
        writeFileAtomically(path, encodeArchive(array));
    else
        writeFileAtomically(path, {npyHeader(array), std::string_view(reinterpret_cast<const char*>(array.data.data()),
                                                                      array.data.size())});
}
} // namespace ks::data
