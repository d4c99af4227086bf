#pragma once
#include "core/data/elements.h"

namespace ks::data {
/// Steps through a layout's elements in row-major order, with no division per element.
class Odometer {
public:
    /// `layout` must outlive it.
    Odometer(const ArrayLayout& layout, std::int64_t position)
        : m_layout(layout), m_index(unravelIndex(layout.shape, position)), m_offset(layout.offset)
    {
        for (std::size_t axis = 0; axis < m_index.size(); ++axis)
            m_offset += m_index[axis] * layout.strides[axis];
    }

    [[nodiscard]] std::int64_t offset() const { return m_offset; }

    void advance()
    {
        for (std::size_t axis = m_index.size(); axis-- > 0;) {
            if (++m_index[axis] < m_layout.shape[axis]) {
                m_offset += m_layout.strides[axis];
                return;
            }
            m_offset -= (m_index[axis] - 1) * m_layout.strides[axis];
            m_index[axis] = 0;
        }
    }

private:
    const ArrayLayout& m_layout;
    Shape m_index;
    std::int64_t m_offset;
};
} // namespace ks::data
