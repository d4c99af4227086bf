// Operands in shared memory. A block's threads load a tile together, in the order of memory, and then each reads what
// its own points need. Whatever the loop does with the values is left as it is, in its own order.
#pragma once
#include "core/passes/nest/placement.h"

namespace ks::passes::nest {
struct TiledOperand {
    Expr value;
    Affine address; ///< Of its first load, by the usual strides.
    int array = 0;  ///< That load's.
};

struct Tiling {
    std::optional<std::size_t> loop; ///< Its position in the body; none if the operands are read once, outside loops.
    std::vector<TiledOperand> operands;
};

/// The operands of the nest's longest loop. If it has none, those that do not follow memory along `firstAxis`.
[[nodiscard]] Tiling findTiling(const Nest& nest, int firstAxis);

struct TiledBody {
    Block body;
    std::vector<int> locals; ///< For each placed axis, the symbol that stands for a point's place in the tile.
    std::set<int> arrays;
};
[[nodiscard]] TiledBody tileOperands(Nest& nest, Placement& place, const Tiling& tiling, int depth);
} // namespace ks::passes::nest
