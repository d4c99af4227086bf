#pragma once
#include "core/data/elements.h"

namespace ks::test {
/// "float32 (2,) 1.5 2", in row-major order whatever the storage.
inline std::string arrayText(const HostArray& array)
{
    std::string text = data::formatElementType(array.element) + " " + formatShape(array.shape);
    for (std::int64_t i = 0; i < elementCount(array.shape); ++i)
        text += " " + data::elementText(array, data::elementOffset(array, data::unravelIndex(array.shape, i)));
    return text;
}
} // namespace ks::test
