#include "core/base/version.h"

namespace ks {
std::string_view version()
{
    return KS_VERSION;
}
} // namespace ks
