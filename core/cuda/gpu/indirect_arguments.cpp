#include "core/cuda/gpu/indirect_arguments.h"

#include "core/base/codes.h"

#include <fmt/format.h>

namespace ks::cuda {
namespace {
/// The driver's CUarray_format.
int texelFormat(DType dtype)
{
    const int width = sizeOf(dtype) == 4 ? 2 : sizeOf(dtype) - 1;
    return dtype == DType::F32 ? 0x20 : dtype == DType::F16 ? 0x10 : isSigned(dtype) ? 8 + width : 1 + width;
}
} // namespace

IndirectArgument::IndirectArgument(const ParameterAbi& parameter, const ArrayLayout& layout, Address address,
                                   ModuleHandle module, StreamHandle stream)
    : m_passBy(parameter.passBy), m_address(address), m_bytes(elementCount(layout.shape) * parameter.element.size())
{
    if (m_passBy == PassBy::Symbol) {
        std::size_t room = 0;
        // The compiler drops a variable that the code turns out not to read.
        if (driver().moduleGlobal(&m_handle, &room, module, mangledVariable(parameter.symbol).c_str()) != kSuccess)
            m_bytes = 0;
        else if (room < m_bytes)
            throw Error(Fault::Input, codes::kArgumentType,
                        fmt::format("'{}' holds {} bytes, but was given {}", parameter.name, room, m_bytes),
                        "give it a smaller array");
    } else if (m_passBy == PassBy::Rows) {
        for (std::int64_t row = 0; row < layout.shape.at(0); ++row)
            m_rows.push_back(address + row * layout.strides[0] * parameter.element.size());
        m_table = tryAllocate(std::ssize(m_rows) * 8);
        require(m_table ? kSuccess : kOutOfMemory, "make a table of rows");
        m_handle = *m_table;
        if (!m_rows.empty())
            require(driver().copyToDevice(m_handle, m_rows.data(), m_rows.size() * 8, stream), "fill a table of rows");
    } else {
        makeTexture(parameter, layout);
    }
    copyIn(stream);
}

void IndirectArgument::makeTexture(const ParameterAbi& parameter, const ArrayLayout& layout)
{
    constexpr unsigned kAllowsSurface = 2;
    constexpr int kLinearMemory = 2;
    const Driver& api = driver();
    const Sampler& sampler = parameter.sampler;
    const bool isSurface = m_passBy == PassBy::Surface;
    require(api.textureCreate != nullptr ? kSuccess : kNotSupported, "make a texture");
    Shape extents(layout.shape.rbegin() + (sampler.channels > 1 ? 1 : 0), layout.shape.rend());
    extents.resize(3);
    m_texels = {static_cast<std::size_t>(extents[0]),    static_cast<std::size_t>(extents[1]),
                static_cast<std::size_t>(extents[2]),    texelFormat(parameter.element.dtype),
                static_cast<unsigned>(sampler.channels), isSurface ? kAllowsSurface : 0};
    TextureSource source{kLinearMemory, m_address, m_texels.format, m_texels.channels, m_bytes};
    if (!sampler.fetched) {
        CUarray_st* array = nullptr;
        require(api.arrayCreate(&array, &m_texels), "make a texture of that shape");
        m_array.reset(array, api.arrayDestroy);
        source = {.memory = reinterpret_cast<Address>(array)};
    }
    const int edge = static_cast<int>(sampler.edge);
    const bool readsIntegers = isInteger(parameter.element.dtype) && !sampler.unitValues;
    const TextureSampling sampling{{edge, edge, edge},
                                   sampler.interpolates && !readsIntegers ? 1 : 0,
                                   (readsIntegers ? 1U : 0U) | (sampler.unitCoordinates ? 2U : 0U)};
    require(isSurface ? api.surfaceCreate(&m_handle, &source)
                      : api.textureCreate(&m_handle, &source, &sampling, nullptr),
            "make a texture");
    m_object.reset(this, [handle = m_handle, destroy = isSurface ? api.surfaceDestroy : api.textureDestroy](void*) {
        destroy(handle);
    });
}

void IndirectArgument::copyTexels(bool inwards, StreamHandle stream) const
{
    constexpr int kDeviceMemory = 2;
    constexpr int kTexelArray = 3;
    const std::size_t height = std::max<std::size_t>(m_texels.height, 1);
    const std::size_t depth = std::max<std::size_t>(m_texels.depth, 1);
    const std::size_t pitch = m_bytes / height / depth;
    const TexelCopy::Side plain{.kind = kDeviceMemory, .device = m_address, .pitch = pitch, .height = height};
    const TexelCopy::Side texels{.kind = kTexelArray, .array = m_array.get()};
    const TexelCopy copy{inwards ? plain : texels, inwards ? texels : plain, pitch, height, depth};
    require(driver().copyTexels(&copy, stream), "copy a texture");
}

void IndirectArgument::copyIn(StreamHandle stream) const
{
    if (m_array)
        copyTexels(true, stream);
    else if (m_passBy == PassBy::Symbol && m_bytes > 0)
        require(driver().copyOnDevice(m_handle, m_address, m_bytes, stream), "fill constant memory");
}

void IndirectArgument::copyOut(StreamHandle stream) const
{
    if (m_passBy == PassBy::Surface)
        copyTexels(false, stream);
}
} // namespace ks::cuda
