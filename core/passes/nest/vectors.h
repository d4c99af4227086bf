#pragma once
#include "core/passes/nest/nest.h"

namespace ks::passes::nest {
/// Within each straight stretch of code, loads an element only once, starts loads early, and joins the loads or the
/// stores of aligned neighbours into accesses of up to 16 bytes.
void joinAccesses(Nest& nest, Block& block);
} // namespace ks::passes::nest
