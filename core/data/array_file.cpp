#include "core/data/array_file.h"

#include "core/base/codes.h"
#include "core/data/file_io.h"
#include "core/data/formats.h"
#include "core/data/input_file.h"
#include "core/data/npy.h"
#include "core/data/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::data {
namespace {
using namespace std::string_view_literals;

constexpr std::int64_t kMaxCsvBytes = std::int64_t{1} << 30;

/// A format that people mistake for one of ours.
struct ForeignFormat {
    std::string_view mark;
    std::size_t markAt = 0;
    std::string_view name;
    std::string_view help = "load it in Python and save it with numpy.save";
};

constexpr std::string_view kUnpack = "unpack it first";
constexpr std::string_view kConvertPicture = "convert it to PNG, or save its pixels with numpy.save";
constexpr std::string_view kPickle = "a Python pickle, which is never loaded because it can run code";
constexpr auto kForeignFormats = std::to_array<ForeignFormat>({
    {"\x80\x02", 0, kPickle},
    {"\x80\x03", 0, kPickle},
    {"\x80\x04", 0, kPickle},
    {"\x80\x05", 0, kPickle},
    {"\x89HDF", 0, "an HDF5 file, which is not supported"},
    {"MATLAB ", 0, "a MATLAB file, which is not supported"},
    {"PAR1", 0, "a Parquet file, which is not supported"},
    {"ARROW1", 0, "an Arrow or Feather file, which is not supported"},
    {"CDF\x01", 0, "a NetCDF file, which is not supported"},
    {"CDF\x02", 0, "a NetCDF file, which is not supported"},
    {"SIMPLE  =", 0, "a FITS file, which is not supported"},
    {"GGUF", 0, "a GGUF file, which is not supported"},
    {"SQLite format 3", 0, "an SQLite database, which is not supported"},
    {"%%MatrixMarket", 0, "a Matrix Market file, which is not supported"},
    {"WAVE", 8, "a WAV file, which is not supported"},
    {"\xFF\xD8\xFF", 0, "a JPEG image, which is not supported", kConvertPicture},
    {"GIF8", 0, "a GIF image, which is not supported", kConvertPicture},
    {"II*\0"sv, 0, "a TIFF image, which is not supported", kConvertPicture},
    {"MM\0*"sv, 0, "a TIFF image, which is not supported", kConvertPicture},
    {"WEBP", 8, "a WebP image, which is not supported", kConvertPicture},
    {"v/1\x01", 0, "an OpenEXR image, which is not supported"},
    {"\x1F\x8B", 0, "compressed with gzip", kUnpack},
    {"1AY&SY", 4, "compressed with bzip2", kUnpack},
    {"\xFD"
     "7zXZ",
     0, "compressed with xz", kUnpack},
    {"\x28\xB5\x2F\xFD", 0, "compressed with Zstandard", kUnpack},
    {"\xD0\xCF\x11\xE0", 0, "a spreadsheet", "export the sheet as CSV"},
    {"%PDF-", 0, "a PDF document", "export its table as CSV"},
    {"version https://git-lfs", 0, "a Git LFS pointer, not the data", "run 'git lfs pull'"},
});

/// Those whose first bytes say too little. Read as text, some would give numbers, with their headers among them.
constexpr auto kForeignExtensions = std::to_array<ForeignFormat>({
    {".bmp", 0, "a BMP image, which is not supported", kConvertPicture},
    {".pgm", 0, "a Netpbm image, which is not supported", kConvertPicture},
    {".ppm", 0, "a Netpbm image, which is not supported", kConvertPicture},
    {".json", 0, "a JSON file, which is not supported"},
    {".onnx", 0, "an ONNX model, which is not supported"},
    {".dcm", 0, "a DICOM image, which is not supported"},
    {".nii", 0, "a NIfTI image, which is not supported"},
});

HostArray loadNpy(const ArrayRequest& request)
{
    InputFile file(request.path);
    return readNpy([&file](void* into, std::size_t count) { return file.read(into, count); }, file.size(),
                   request.path);
}

void saveNpy(const std::string& path, const HostArray& array)
{
    writeFileAtomically(path, {npyHeader(array),
                               std::string_view(reinterpret_cast<const char*>(array.data.data()), array.data.size())});
}

void saveNpz(const std::string& path, const HostArray& array)
{
    writeFileAtomically(path, encodeNpz(array));
}

HostArray loadTable(const ArrayRequest& request)
{
    return decodeCsv(readFile(request.path, kMaxCsvBytes), request.path, request.textType, request.warnings);
}

void saveTable(const std::string& path, const HostArray& array)
{
    writeFileAtomically(path, encodeCsv(array, toLower(path).ends_with(".csv") ? ',' : '\t'));
}

const ArrayFormat& formatOf(const std::string& path)
{
    std::string start(32, '\0');
    start.resize(InputFile(path).read(start.data(), start.size()));
    for (const ArrayFormat& format : arrayFormats()) {
        if (format.recognises && format.recognises(start))
            return format;
    }
    const auto refuse = [&path](const ForeignFormat& format) {
        throw Error(Fault::Input, codes::kBadDataFile, fmt::format("this is {}", format.name), std::string(format.help),
                    path);
    };
    for (const ForeignFormat& format : kForeignFormats) {
        if (std::string_view(start).substr(std::min(format.markAt, start.size())).starts_with(format.mark))
            refuse(format);
    }
    for (const ForeignFormat& format : kForeignExtensions) {
        if (toLower(path).ends_with(format.mark))
            refuse(format);
    }
    const ArrayFormat* named = formatNamedBy(path);
    return named ? *named : arrayFormats().back();
}
} // namespace

std::span<const ArrayFormat> arrayFormats()
{
    static const std::vector<ArrayFormat> formats = {
        {"NumPy array",
         {".npy"},
         [](std::string_view start) { return start.starts_with(kNpyMagic); },
         loadNpy,
         nullptr,
         saveNpy},
        {"NumPy archive",
         {".npz"},
         [](std::string_view start) { return start.starts_with("PK\x03\x04"); },
         loadNpz,
         listNpz,
         saveNpz},
        {"Safetensors", {".safetensors"}, startsSafetensors, loadSafetensors, listSafetensors},
        {"PNG image",
         {".png"},
         [](std::string_view start) { return start.starts_with("\x89PNG"); },
         loadPng,
         nullptr,
         nullptr,
         false},
        {"Table", {".csv", ".tsv", ".txt"}, nullptr, loadTable, nullptr, saveTable, false},
    };
    return formats;
}

const ArrayFormat* formatNamedBy(std::string_view path)
{
    const std::string name = toLower(path);
    for (const ArrayFormat& format : arrayFormats()) {
        if (std::ranges::any_of(format.extensions, [&name](std::string_view end) { return name.ends_with(end); }))
            return &format;
    }
    return nullptr;
}

ArrayPath splitArrayPath(std::string_view text)
{
    for (std::size_t colon = text.rfind(':'); colon != std::string_view::npos && colon > 0;
         colon = text.rfind(':', colon - 1)) {
        if (const ArrayFormat* format = formatNamedBy(text.substr(0, colon)); format && format->members)
            return {std::string(text.substr(0, colon)), std::string(text.substr(colon + 1))};
    }
    return {std::string(text), {}};
}

HostArray loadArray(const std::string& path, const std::string& key, std::optional<DType> textType,
                    Diagnostics* warnings)
{
    const ArrayFormat& format = formatOf(path);
    if (!key.empty() && !format.members)
        throw Error(Fault::Input, codes::kBadNpz, fmt::format("this is not an archive, so it has no array '{}'", key),
                    "leave the name out", path);
    return format.load({path, key, textType, warnings});
}

std::vector<std::string> listArchive(const std::string& path)
{
    const ArrayFormat& format = formatOf(path);
    return format.members ? format.members(path) : std::vector<std::string>();
}

std::string chooseMember(const std::vector<std::string>& names, const ArrayRequest& request, const char* code)
{
    constexpr std::size_t kNamesShown = 20;
    std::string key = request.key;
    if (key.empty() && names.size() == 1)
        return names[0];
    if (key.ends_with(".npy") && std::ranges::find(names, key) == names.end())
        key.resize(key.size() - 4);
    if (std::ranges::find(names, key) != names.end())
        return key;
    std::string choices;
    for (std::size_t i = 0; i < std::min(names.size(), kNamesShown); ++i)
        choices += (i > 0 ? ", " : "") + excerpt(names[i]);
    throw Error(Fault::Input, code,
                fmt::format("{}; it holds {}{}",
                            key.empty() ? "say which array of the archive to use"
                                        : fmt::format("the archive has no array '{}'", key),
                            choices, names.size() > kNamesShown ? ", ..." : ""),
                fmt::format("write, say, {}:{}", request.path, excerpt(names[0])), request.path);
}

void saveArray(const std::string& path, const HostArray& array)
{
    const ArrayFormat* named = formatNamedBy(path);
    (named && named->save ? *named : arrayFormats().front()).save(path, array);
}
} // namespace ks::data
