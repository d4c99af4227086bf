#include "core/codegen/print_cuda.h"

#include "core/codegen/function_printer.h"

#include <algorithm>

namespace ks::codegen {
namespace {
/// The functions that are called before their definition, which only mutual recursion brings about.
std::set<int> findCalledEarly(const Unit& unit)
{
    std::set<int> defined;
    std::set<int> early;
    for (const int index : unit.functionOrder()) {
        defined.insert(index);
        if (unit.module.functions[index].isKernel)
            continue;
        ir::forEachExpr(unit.module.functions[index].body, [&](const ir::Expr& expr) {
            if (expr.op == ir::Op::Call && !defined.contains(expr.index))
                early.insert(expr.index);
        });
    }
    return early;
}
} // namespace

Program printCuda(const ir::Module& module, const PrintOptions& options)
{
    Unit unit(module, options);
    const std::set<int> calledEarly = findCalledEarly(unit);
    std::string prototypes;
    Listing functions;
    for (const int index : unit.functionOrder()) {
        const PrintedFunction printed = printFunction(unit, index);
        if (module.functions[index].external)
            continue; // Printing it has pulled in the types that its definition names.
        functions.addParagraph(printed.definition);
        if (calledEarly.contains(index))
            prototypes += printed.prototype + ";\n";
    }
    Listing listing = unit.preamble();
    listing.addParagraph(Listing{module.externalCode, module.externalLines});
    listing.addParagraph(prototypes);
    listing.addParagraph(functions);

    Program program{.cuda = std::move(listing.text), .sourceLines = std::move(listing.sourceLines)};
    for (int index = 0; index < static_cast<int>(module.functions.size()); ++index) {
        if (!module.functions[index].isKernel)
            continue;
        program.entries.push_back({.name = unit.functionName(index),
                                   .irFunction = index,
                                   .parameters = describeParameters(unit, index),
                                   .cooperative = unit.facts(index).gridBarrier,
                                   .span = module.functions[index].span});
    }
    program.failureSites = unit.takeFailureSites();
    return program;
}
} // namespace ks::codegen
