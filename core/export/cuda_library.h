#pragma once
#include "core/export/bundle.h"

namespace ks::exporting {
struct CudaLibrary {
    struct Source {
        File file;
        std::vector<std::string> flags; ///< For nvcc.
    };
    /// NAME.cu, and one more for each further set of flags, since nvcc applies them to a whole file.
    std::vector<Source> sources;
    std::vector<File> headers; ///< NAME.h, then the user's own.

    [[nodiscard]] std::vector<File> files() const;
};

/// Throws Error if one hand-written text is asked for with different options, whose copies could not be linked.
[[nodiscard]] CudaLibrary cudaLibrary(const Bundle& bundle);
} // namespace ks::exporting
