#include "app/cli/outcome.h"

#include <algorithm>

namespace ks::cli {
bool Outcome::absorb(Fault newFault, const Diagnostics& more)
{
    for (const Diagnostic& diagnostic : more) {
        if (std::find(diagnostics.begin(), diagnostics.end(), diagnostic) == diagnostics.end())
            diagnostics.push_back(diagnostic);
    }
    if (fault == Fault::None)
        fault = newFault;
    return fault == Fault::None;
}
} // namespace ks::cli
