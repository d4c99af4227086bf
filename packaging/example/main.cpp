#include <core/api/engine.h>
#include <core/data/arguments.h>
#include <core/data/array_file.h>
#include <iostream>

int main()
{
    const ks::SourceFile source{"squares.py", "from numba import cuda\n"
                                              "@cuda.jit\n"
                                              "def square(x):\n"
                                              "    x[cuda.grid(1)] **= 2\n"};
    const ks::Setup setup{.arguments = {ks::data::parseArgument("x", "int32[4]:arange")}, .geometry = {"1", "4"}};
    ks::api::Engine engine; // Starts ksmith-worker, which must be on the PATH.
    const ks::RunReport report = engine.run(ks::api::translate(source, setup), {});
    for (const ks::Diagnostic& problem : report.diagnostics)
        std::cerr << ks::formatDiagnostic(problem) << '\n';
    if (report.hasResults)
        std::cout << ks::data::encodeCsv(engine.fetch(0, ks::Stage::After));
    return static_cast<int>(report.fault);
}
