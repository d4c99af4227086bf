// The fields of records: of one record, of a whole array, and of records inside records.
#pragma once
#include "core/frontend/python/sema/body/arrays.h"

namespace ks::sema {
/// `records[name]` or `records.name`. Where the IR has no view for it, as for a nested record, the result is a path
/// that is followed once it reaches one field of one record.
[[nodiscard]] Value fieldOf(Emitter& out, ir::Expr records, const std::string& name);
[[nodiscard]] bool hasField(Emitter& out, const ir::Type& records, const std::string& name);
[[nodiscard]] bool isFieldPath(const Value& value);
/// `path[index]`, or `path.name` if the index is text.
[[nodiscard]] Value followPath(Emitter& out, const Value& path, const Value& index);
/// The same, as the target of an assignment.
[[nodiscard]] Place locateOnPath(Emitter& out, const Value& path, const Value& index);
/// One field of one record, or of each record of an array.
[[nodiscard]] Place locateField(Emitter& out, ir::Expr record, const std::string& name);
} // namespace ks::sema
