// What CUDA C++ takes in place of an array's address: tables of rows, texture and surface objects, and constant memory.
#pragma once
#include "core/cuda/gpu/objects.h"
#include "core/model/abi.h"

#include <map>

namespace ks::cuda {
class IndirectArgument {
public:
    /// `address` is that of the view's first element. Throws Error if the driver refuses.
    IndirectArgument(const ParameterAbi& parameter, const ArrayLayout& layout, Address address, ModuleHandle module,
                     StreamHandle stream);

    /// What the kernel is given.
    [[nodiscard]] Address handle() const { return m_handle; }
    /// Queues the copy of the array to where the kernel reads it, if that is somewhere else.
    void copyIn(StreamHandle stream) const;
    /// Queues the copy back from a surface.
    void copyOut(StreamHandle stream) const;

private:
    void makeTexture(const ParameterAbi& parameter, const ArrayLayout& layout);
    void copyTexels(bool inwards, StreamHandle stream) const;

    PassBy m_passBy;
    Address m_address;
    Address m_handle = 0;
    std::size_t m_bytes = 0;
    TexelArrayShape m_texels{};
    std::vector<Address> m_rows;
    DeviceBlock m_table;
    std::shared_ptr<CUarray_st> m_array;
    std::shared_ptr<void> m_object;
};
} // namespace ks::cuda
