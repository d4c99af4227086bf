#include "core/base/codes.h"
#include "core/data/elements.h"
#include "core/data/file_io.h"
#include "core/data/formats.h"

#include <cstring>
#include <png.h>

namespace ks::data {
namespace {
/// libpng's simpler interface would change the values, by correcting for gamma and multiplying by alpha.
class PngReader {
public:
    explicit PngReader(std::string path)
        : m_path(std::move(path)), m_bytes(readFile(m_path)), m_rest(m_bytes),
          m_png(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, png_const_charp) {})),
          m_info(png_create_info_struct(m_png))
    {
    }
    ~PngReader() { png_destroy_read_struct(&m_png, &m_info, nullptr); }
    PngReader(const PngReader&) = delete;
    PngReader& operator=(const PngReader&) = delete;

    HostArray read()
    {
        if (!m_info)
            throw std::bad_alloc();
        png_set_read_fn(m_png, this, take);
        png_read_info(m_png, m_info);
        constexpr std::size_t kMaxDeflateRatio = 1040;
        const std::int64_t rows = png_get_image_height(m_png, m_info);
        if (png_get_rowbytes(m_png, m_info) * rows / kMaxDeflateRatio > m_bytes.size())
            fail(m_png, "it claims to hold more than it can");
        png_set_expand(m_png);
        png_set_swap(m_png);
        const int passes = png_set_interlace_handling(m_png);
        png_read_update_info(m_png, m_info);

        Shape shape{rows, png_get_image_width(m_png, m_info)};
        if (const int channels = png_get_channels(m_png, m_info); channels > 1)
            shape.push_back(channels);
        HostArray pixels = allocateArray({png_get_bit_depth(m_png, m_info) == 16 ? DType::U16 : DType::U8}, shape);
        for (int pass = 0; pass < passes; ++pass) {
            for (std::size_t at = 0; at < pixels.data.size(); at += png_get_rowbytes(m_png, m_info))
                png_read_row(m_png, reinterpret_cast<png_bytep>(&pixels.data[at]), nullptr);
        }
        png_read_end(m_png, nullptr);
        return pixels;
    }

private:
    /// libpng asks only that this never return. It keeps its memory in m_png, which the destructor frees.
    [[noreturn]] static void fail(png_structp png, png_const_charp cause)
    {
        throw Error(Fault::Input, codes::kBadImage, std::string("this PNG file cannot be read: ") + cause,
                    "save or copy it again", static_cast<PngReader*>(png_get_error_ptr(png))->m_path);
    }

    static void take(png_structp png, png_bytep into, std::size_t count)
    {
        std::string_view& rest = static_cast<PngReader*>(png_get_io_ptr(png))->m_rest;
        if (count > rest.size())
            fail(png, "it is cut short");
        std::memcpy(into, rest.data(), count);
        rest.remove_prefix(count);
    }

    std::string m_path;
    std::string m_bytes;
    std::string_view m_rest;
    png_structp m_png;
    png_infop m_info;
};
} // namespace

HostArray loadPng(const ArrayRequest& request)
{
    return PngReader(request.path).read();
}
} // namespace ks::data
