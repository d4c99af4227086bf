// A .safetensors file is the length of a JSON header in 8 bytes, that header, and then the tensors' bytes,
// little-endian and row-major.
#include "core/base/codes.h"
#include "core/data/elements.h"
#include "core/data/formats.h"
#include "core/data/input_file.h"
#include "core/data/text.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace ks::data {
namespace {
constexpr std::int64_t kLengthBytes = 8;
constexpr std::int64_t kMaxHeaderBytes = 100'000'000;

[[noreturn]] void rejectTensors(const std::string& path, std::string_view cause,
                                const char* help = "save or copy it again")
{
    throw Error(Fault::Input, codes::kBadDataFile, fmt::format("this .safetensors file cannot be read: {}", cause),
                help, path);
}

struct TensorIndex {
    nlohmann::json entries;
    std::vector<std::string> names;
    std::int64_t dataStart = 0;
};

TensorIndex readTensorIndex(InputFile& file, const std::string& path)
{
    std::int64_t length = 0;
    if (file.read(&length, sizeof length) != sizeof length || length < 2 ||
        length > std::min(kMaxHeaderBytes, file.size() - kLengthBytes))
        rejectTensors(path, "it is cut short, or is of another format");
    std::string text(static_cast<std::size_t>(length), '\0');
    file.read(text.data(), text.size());
    const auto staysShallow = [&path](int depth, nlohmann::json::parse_event_t, const nlohmann::json&) {
        if (depth > 8)
            rejectTensors(path, "its header is damaged");
        return true;
    };
    TensorIndex index{nlohmann::json::parse(text, staysShallow, false), {}, kLengthBytes + length};
    if (!index.entries.is_object())
        rejectTensors(path, "its header is damaged");
    index.entries.erase("__metadata__");
    for (const auto& entry : index.entries.items())
        index.names.push_back(entry.key());
    if (index.names.empty())
        rejectTensors(path, "it holds no tensor");
    return index;
}

/// The format's names are a letter for the kind and the number of bits: "F32", "U8", "C64".
std::optional<DType> tensorDType(const std::string& name)
{
    if (name == "BF16" || name.starts_with("F8_"))
        return parseDType(name == "BF16" ? "bfloat16" : "fp" + toLower(name.substr(1)));
    for (const DTypeTraits& type : kDTypes) {
        if (type.size > 0 &&
            toLower(name) == (type.dtype == DType::Bool ? "bool" : fmt::format("{}{}", type.code[0], 8 * type.size)))
            return type.dtype;
    }
    return std::nullopt;
}
} // namespace

bool startsSafetensors(std::string_view start)
{
    return start.size() > kLengthBytes && start.substr(4, 5) == std::string_view("\0\0\0\0{", 5);
}

std::vector<std::string> listSafetensors(const std::string& path)
{
    InputFile file(path);
    return readTensorIndex(file, path).names;
}

HostArray loadSafetensors(const ArrayRequest& request)
{
    const std::string& path = request.path;
    InputFile file(path);
    const TensorIndex index = readTensorIndex(file, path);
    const std::string name = chooseMember(index.names, request, codes::kBadDataFile);
    std::string type;
    Shape shape;
    std::array<std::int64_t, 2> offsets{};
    try {
        const nlohmann::json& entry = index.entries.at(name);
        entry.at("dtype").get_to(type);
        entry.at("shape").get_to(shape);
        entry.at("data_offsets").get_to(offsets);
    } catch (const nlohmann::json::exception&) {
        rejectTensors(path, fmt::format("its header does not describe '{}'", excerpt(name)));
    }
    const std::optional<DType> dtype = tensorDType(type);
    if (!dtype)
        rejectTensors(path, fmt::format("'{}' has the dtype {}, which is not supported", excerpt(name), excerpt(type)),
                      "convert the tensor to float32 before saving it");
    std::int64_t bytes = sizeOf(*dtype);
    const bool overflows = std::ranges::any_of(
        shape, [&bytes](std::int64_t extent) { return extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes); });
    if (overflows || shape.size() > kMaxRank || offsets[0] < 0 || offsets[1] < offsets[0] ||
        offsets[1] - offsets[0] != bytes)
        rejectTensors(path, fmt::format("the shape of '{}' does not match its bytes", excerpt(name)));
    if (offsets[1] > file.size() - index.dataStart)
        rejectTensors(path, "it is cut short");

    HostArray array = allocateArray({*dtype}, shape);
    file.seek(index.dataStart + offsets[0]);
    if (file.read(array.data.data(), array.data.size()) != array.data.size())
        rejectTensors(path, "it is cut short");
    return array;
}
} // namespace ks::data
