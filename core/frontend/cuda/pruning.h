// Cuts a file down to what one kernel reaches, since NVRTC cannot compile the host code and libraries around it.
#pragma once
#include "core/frontend/cuda/declarations.h"

namespace ks::cpp {
/// `roots`, and the declarations that they or `names` name, directly or not, other than those only the host can use.
[[nodiscard]] std::set<const Declaration*> reachableFrom(std::vector<const Declaration*> roots,
                                                         const std::vector<Declaration>& all, const Unit& unit,
                                                         TokenView names = {});

/// Adds replacements that leave out the other declarations, and the headers that NVRTC lacks or cannot read. `instance`
/// is the kernel's name with its template's arguments. Gives the text of kLeftOutHeader, which may be empty.
[[nodiscard]] std::string pruneUnit(Unit& unit, const std::vector<Declaration>& all,
                                    std::vector<const Declaration*> roots, TokenView instance);
} // namespace ks::cpp
