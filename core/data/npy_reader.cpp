#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/data/npy.h"
#include "core/data/python_literal.h"
#include "core/data/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <fmt/format.h>

namespace ks::data {
namespace {
class NpyReader {
public:
    NpyReader(const ReadBytes& read, std::int64_t size, const std::string& name)
        : m_read(read), m_left(size), m_name(name)
    {
    }

    HostArray run()
    {
        const PythonLiteral header = readHeader();
        const PythonLiteral& order = entry(header, "fortran_order");
        if (order.kind != Kind::Boolean)
            damaged("'fortran_order' is neither True nor False");
        const ElementType element = elementType(entry(header, "descr"));
        const Shape shape = shapeOf(entry(header, "shape"));
        checkSize(element, shape);
        HostArray array = allocateArray(element, shape, order.number != 0 ? Order::F : Order::C);
        readExactly(array.data.data(), array.data.size());
        swapToLittleEndian(array);
        return array;
    }

private:
    using Kind = PythonLiteral::Kind;

    [[noreturn]] void refuse(const std::string& message, const std::string& help) const
    {
        throw Error(Fault::Input, codes::kBadNpy, message, help, m_name);
    }

    [[noreturn]] void damaged(std::string_view cause) const
    {
        refuse(fmt::format("this .npy file is damaged: {}", cause), "save or copy it again");
    }

    void readExactly(void* into, std::size_t count)
    {
        if (count > 0 && m_read(into, count) != count)
            damaged("it ends early");
        m_left -= static_cast<std::int64_t>(count);
    }

    PythonLiteral readHeader()
    {
        constexpr std::uint32_t kMaxHeaderBytes = 1 << 20;
        std::array<char, 8> start{};
        readExactly(start.data(), start.size());
        if (!std::string_view(start.data(), start.size()).starts_with(kNpyMagic))
            refuse("this is not an .npy file", "write it with numpy.save");
        const int major = static_cast<unsigned char>(start[6]);
        if (major < 1 || major > 3)
            refuse(fmt::format("version {} of the .npy format is not supported", major),
                   "save it as version 1, 2 or 3");
        std::uint32_t length = 0;
        readExactly(&length, major == 1 ? 2 : 4);
        if (length > kMaxHeaderBytes)
            damaged("its header is absurdly long");
        std::string bytes(length, '\0');
        readExactly(bytes.data(), length);

        const bool ascii = std::none_of(bytes.begin(), bytes.end(), [](char c) { return (c & 0x80) != 0; });
        const std::optional<Transcoded> text = transcode(bytes, major == 3 || ascii ? "UTF-8" : "ISO-8859-1", "UTF-8");
        std::optional<PythonLiteral> header = text && !text->failedAt ? parsePythonLiteral(text->text) : std::nullopt;
        if (!header || header->kind != Kind::Dict)
            damaged("its header cannot be read");
        return std::move(*header);
    }

    [[nodiscard]] const PythonLiteral& entry(const PythonLiteral& header, std::string_view key) const
    {
        for (std::size_t i = 0; i < header.items.size(); i += 2) {
            if (header.items[i].text == key)
                return header.items[i + 1];
        }
        damaged(fmt::format("its header has no '{}'", key));
    }

    [[nodiscard]] Shape shapeOf(const PythonLiteral& tuple) const
    {
        if (tuple.kind != Kind::Tuple)
            damaged("a shape is not a tuple");
        if (tuple.items.size() > kMaxRank)
            refuse(fmt::format("the array has more than {} axes", kMaxRank), "reshape it");
        Shape shape;
        double count = 1;
        for (const PythonLiteral& extent : tuple.items) {
            count *= static_cast<double>(std::max<std::int64_t>(extent.number, 1));
            if (extent.kind != Kind::Integer || extent.number < 0 || count >= 0x1p56)
                damaged("no array can have its shape");
            shape.push_back(extent.number);
        }
        return shape;
    }

    /// Gives the field its type, and notes its bytes for swapping if they are big-endian.
    void readType(const PythonLiteral& descr, RecordField& field)
    {
        std::string_view code = descr.text;
        const bool bigEndian = code.starts_with('>');
        code.remove_prefix(std::min(code.find_first_not_of("<>|="), code.size()));
        if (code.starts_with('O'))
            refuse("the array holds pickled Python objects, which are never loaded because they can run code",
                   "save numbers instead: numpy.save(file, numpy.asarray(data, dtype=float))");
        const std::optional<RecordField> meant = parseMeaning(code);
        // NumPy writes its own raw bytes as "|V2", and ml_dtypes its bfloat16 as "<V2".
        const std::optional<DType> dtype = meant                          ? meant->dtype
                                           : descr.text.starts_with("|V") ? std::nullopt
                                                                          : parseDType(code);
        if (!dtype)
            refuse(fmt::format("the array holds {} of dtype '{}', which kernels cannot take",
                               code.starts_with('f') || code.starts_with('c') ? "extended-precision numbers" : "values",
                               excerpt(descr.text)),
                   "convert it with astype to a boolean, integer, float or complex dtype");
        field.dtype = *dtype;
        if (meant) {
            field.meaning = meant->meaning;
            field.shape.insert(field.shape.end(), meant->shape.begin(), meant->shape.end());
        }
        if (bigEndian)
            m_bigEndian.push_back(field);
    }

    /// The size of an unnamed "|V5" entry, by which NumPy writes padding.
    static std::optional<int> paddingSize(const PythonLiteral& field)
    {
        const std::string& code = field.items[1].text;
        int size = 0;
        if (!field.items[0].text.empty() || !code.starts_with("|V") || field.items.size() != 2 ||
            std::from_chars(code.data() + 2, code.data() + code.size(), size).ec != std::errc() || size < 0)
            return std::nullopt;
        return size;
    }

    void addFields(const PythonLiteral& list, const std::string& path, ElementType& record)
    {
        for (const PythonLiteral& item : list.items) {
            if (item.items.size() != 2 && item.items.size() != 3)
                damaged("a field of its record type cannot be read");
            const PythonLiteral& title = item.items[0]; // A name, or a pair of title and name.
            const std::string name = path + (title.items.empty() ? title.text : title.items.back().text);
            if (item.items[1].kind == Kind::List) {
                if (item.items.size() == 3)
                    refuse(fmt::format("the field '{}' is an array of records, which is not supported", excerpt(name)),
                           "give each of its own fields that shape instead");
                addFields(item.items[1], name + ".", record);
                continue;
            }
            std::int64_t size = paddingSize(item).value_or(-1);
            if (size < 0) {
                RecordField& field = record.fields.emplace_back(RecordField{.name = name, .offset = record.recordSize});
                field.shape = item.items.size() == 3 ? shapeOf(item.items[2]) : Shape();
                readType(item.items[1], field);
                size = elementCount(field.shape) * sizeOf(field.dtype);
            }
            record.recordSize = static_cast<int>(std::min<std::int64_t>(record.recordSize + size, kMaxRecordBytes + 1));
        }
    }

    ElementType elementType(const PythonLiteral& descr)
    {
        if (descr.kind != Kind::List) {
            RecordField only{"_"};
            readType(descr, only);
            return only.meaning.empty() ? ElementType{only.dtype} : wrap(only);
        }
        ElementType record{DType::Record};
        addFields(descr, "", record);
        if (const std::string problem = recordProblem(record); !problem.empty())
            refuse("the array's record type cannot be used: " + problem, "save each field as its own array");
        return record;
    }

    void checkSize(const ElementType& element, const Shape& shape) const
    {
        std::int64_t bytes = 0;
        if (__builtin_mul_overflow(elementCount(shape), element.size(), &bytes))
            damaged("no array can have its shape");
        if (bytes > m_left)
            damaged(fmt::format("it ends early: the shape {} needs {} bytes, and there are {}", formatShape(shape),
                                bytes, m_left));
        if (bytes < m_left)
            refuse(fmt::format("{} more bytes follow the array of shape {}", m_left - bytes, formatShape(shape)),
                   "save one array to a file, or several with numpy.savez");
    }

    /// The halves of a complex number are swapped separately.
    void swapToLittleEndian(HostArray& array) const
    {
        const auto pitch = static_cast<std::size_t>(array.element.size());
        for (const RecordField& field : m_bigEndian) {
            const int width = sizeOf(partType(field.dtype));
            const std::int64_t length = elementCount(field.shape) * sizeOf(field.dtype);
            for (std::size_t element = 0; element < array.data.size(); element += pitch) {
                std::byte* start = array.data.data() + element + field.offset;
                for (std::byte* part = start; part < start + length; part += width)
                    std::reverse(part, part + width);
            }
        }
    }

    const ReadBytes& m_read;
    std::int64_t m_left;
    const std::string& m_name;
    std::vector<RecordField> m_bigEndian;
};
} // namespace

HostArray readNpy(const ReadBytes& read, std::int64_t size, const std::string& name)
{
    return NpyReader(read, size, name).run();
}

HostArray decodeNpy(std::string_view bytes, const std::string& name)
{
    const auto read = [rest = bytes](void* into, std::size_t count) mutable {
        const std::size_t copied = rest.copy(static_cast<char*>(into), count);
        rest.remove_prefix(copied);
        return copied;
    };
    return readNpy(read, std::ssize(bytes), name);
}
} // namespace ks::data
