#pragma once
#include "core/ir/ir.h"

namespace ks::passes {
/// Removes assignments to variables on which nothing depends. Their effects stay, and so does a load that the user
/// gave a name to, since a check should still find it out of bounds.
void dropDeadAssignments(ir::Function& function);
} // namespace ks::passes
