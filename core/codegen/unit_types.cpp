// The C++ types of IR values.
#include "core/base/codes.h"
#include "core/codegen/unit.h"

#include <algorithm>

namespace ks::codegen {
namespace {
bool fieldIsMisplaced(const ElementType& record, const RecordField& field)
{
    return field.offset % sizeOf(field.dtype) != 0 || record.recordSize % sizeOf(field.dtype) != 0;
}
} // namespace

std::string_view Unit::scalarType(DType dtype)
{
    if (isNarrowFloat(dtype))
        m_headers.insert(headerOf(dtype));
    if (isComplex(dtype))
        m_helpers.emplace("complex");
    return scalarTypeName(dtype);
}

std::string Unit::elementType(const ir::Type& array)
{
    return array.dtype == DType::Record ? "ks::" + record(array.record).name : std::string(scalarType(array.dtype));
}

std::string Unit::viewedType(const ir::Type& array, bool isConst)
{
    std::string element = elementType(array);
    if (viewsMayBeMisplaced(array.dtype))
        element = concat(helper("Unaligned"), "<", element, ">");
    return isConst ? "const " + element : element;
}

bool Unit::isUniform(const ir::Type& tuple)
{
    const auto likeFirst = [&tuple](const ir::Type& item) { return item == tuple.items[0]; };
    return !tuple.items.empty() && std::all_of(tuple.items.begin(), tuple.items.end(), likeFirst);
}

std::string Unit::typeName(const ir::Type& type, bool isConst)
{
    if (type.isVoid())
        return "void";
    if (type.isScalar())
        return elementType(type);
    if (type.isTuple() && isUniform(type))
        return concat(helper("Tuple"), "<", typeName(type.items[0]), ", ", std::to_string(type.items.size()), ">");
    if (type.isTuple())
        return mixedTuple(type);
    if (isPointer(type))
        return viewedType(type, isConst) + '*';
    std::string arguments = concat(viewedType(type, isConst), ", ", std::to_string(type.rank));
    if (type.wide || type.counted)
        appendItem(arguments, scalarTypeName(type.indexType()));
    if (type.counted)
        appendItem(arguments, helper("Counted"));
    return concat(helper("View"), "<", arguments, ">");
}

std::string Unit::mixedTuple(const ir::Type& type)
{
    const auto nameAt = [](std::size_t index) { return "Tuple" + std::to_string(index + 1); };
    const auto known = std::find(m_mixedTuples.begin(), m_mixedTuples.end(), type);
    if (known != m_mixedTuples.end())
        return "ks::" + nameAt(static_cast<std::size_t>(known - m_mixedTuples.begin()));
    std::string members;
    for (std::size_t i = 0; i < type.items.size(); ++i) {
        const std::string item = type.items[i].isVoid() ? "bool" : typeName(type.items[i]);
        members += concat("    ", item, " item", std::to_string(i), ";\n");
    }
    const std::string name = nameAt(m_mixedTuples.size());
    m_mixedTuples.push_back(type);
    m_definitions += concat("\nstruct ", name, " {\n", members, "};\n");
    return "ks::" + name;
}

const Unit::Record& Unit::record(int index)
{
    Record& printed = m_records.at(index);
    if (printed.declared)
        return printed;
    const ElementType& layout = module.records[index];
    printed = {.name = index == 0 ? "Record" : "Record" + std::to_string(index + 1), .declared = true};
    NameScope names;
    names.reserve(printed.name);
    for (const RecordField& field : layout.fields)
        printed.fields.push_back(names.take(field.name));

    std::string members;
    int offset = 0;
    const auto padTo = [&](int next) {
        if (next > offset)
            members += concat("    char ", names.take("padding"), "[", std::to_string(next - offset), "];\n");
    };
    for (std::size_t i = 0; i < layout.fields.size(); ++i) {
        const RecordField& field = layout.fields[i];
        if (field.offset < offset || elementCount(field.shape) == 0)
            throw Error(Fault::Input, codes::kUnsupported,
                        "the record field '" + field.name + "' is empty or overlaps another",
                        "give each field bytes of its own");
        padTo(field.offset);
        std::string type(scalarType(field.dtype));
        if (fieldIsMisplaced(layout, field))
            type = concat(helper("Unaligned"), "<", type, ">");
        members += concat("    ", type, " ", printed.fields[i]);
        for (const std::int64_t extent : field.shape)
            members += concat("[", std::to_string(extent), "]");
        members += ";\n";
        offset = field.offset + sizeOf(field.dtype) * static_cast<int>(elementCount(field.shape));
    }
    padTo(layout.recordSize);
    m_definitions += concat("\nstruct ", printed.name, " {\n", members, "};\n");
    return printed;
}

const std::string& Unit::fieldName(int recordIndex, int field)
{
    return record(recordIndex).fields.at(field);
}

bool Unit::isMisplaced(const ir::Expr& field) const
{
    const ElementType& layout = module.records.at(field.args[0].type.record);
    return fieldIsMisplaced(layout, layout.fields.at(field.index));
}

// A view's type does not say where it points, so once a misplaced field is used as a view, rather than loaded or
// stored on the spot, every view of that dtype allows for it.
void Unit::findMisplacedViews()
{
    if (module.records.empty())
        return;
    const auto check = [this](const std::vector<ir::Expr>& operands, bool accessed) {
        for (const ir::Expr& operand : operands) {
            if (operand.op == ir::Op::Field && isMisplaced(operand) && !accessed)
                m_misplacedViews.insert(operand.type.dtype);
        }
    };
    for (const int index : m_order) {
        const ir::Block& body = module.functions[index].body;
        ir::forEachStmt(body, [&](const ir::Stmt& stmt) { check(stmt.args, stmt.kind == ir::Stmt::Kind::Store); });
        ir::forEachExpr(body, [&](const ir::Expr& expr) {
            check(expr.args, expr.op == ir::Op::Load || expr.op == ir::Op::Extent);
        });
    }
}

std::string Unit::tupleReturning(const ir::LibraryFunction& function, const ir::Type& result)
{
    const std::string name = concat(function.name, "_results");
    if (!m_wrappedFunctions.insert(name).second)
        return "ks::" + name;
    std::string parameters;
    std::string arguments;
    for (std::size_t i = 0; i < function.parameters.size(); ++i) {
        const std::string parameter(1, static_cast<char>('a' + i));
        appendItem(parameters, concat(scalarType(function.parameters[i]), " ", parameter));
        appendItem(arguments, parameter);
    }
    const auto item = [uniform = isUniform(result)](std::size_t i) {
        return concat("results.item", uniform ? "[" : "", std::to_string(i), uniform ? "]" : "");
    };
    for (std::size_t i = function.returnsVoid ? 0 : 1; i < function.results.size(); ++i)
        appendItem(arguments, "&" + item(i));
    const std::string type = typeName(result);
    m_definitions += concat("\n__device__ inline ", type, " ", name, "(", parameters, ")\n{\n    ", type,
                            " results;\n    ", function.returnsVoid ? "" : item(0) + " = ", function.cuda, "(",
                            arguments, ");\n    return results;\n}\n");
    return "ks::" + name;
}
} // namespace ks::codegen
