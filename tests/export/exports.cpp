#include "tests/export/exports.h"

#include "core/data/file_io.h"
#include "tests/support/paths.h"

namespace ks::test {
api::ExportRequest mixedRequest(api::ExportTarget target)
{
    api::ExportRequest request{
        .source = {"a \"b\" */ \\ ${x} coding: é\n.py\\", data::readFile(sourcePath("tests/data/export/mixed.py"))},
        .target = target,
        .name = "mixed",
        .architectures = {"sm_90"},
        .device = "sim"};
    const auto add = [&request](const char* kernel, const std::vector<std::string>& arguments) -> Setup& {
        Setup& setup = request.setups.emplace_back(pythonSample("", arguments).setup);
        setup.kernel = kernel;
        return setup;
    };
    add("template", {"σ=float32[100]:arange", "grid=float32[100]:ones", "stream=float32:2"});
    add("template", {"σ=int32[100]:arange", "grid=int32[100]:ones", "stream=3"}).options.fusedMultiplyAdd = false;
    add("fixed", {"a=float32[4,6,F]:arange"}).geometry = {"1", "4,6"};
    add("sum", {"x=float32[3,8]:arange", "out_=float32[8]:ones"});
    add("sum", {"x=int64[8]:arange", "out_=int64[8]:ones"});
    add("sum", {"x=float32[5000]:ones"}).reduce = true;
    add("scaled", {"x=float32[9]:arange", "factor=0.5"});
    add("class_", {"row=float32[5,7]:uniform", "weights=float32[7]:ones"});
    Setup& along = add("larger", {"x=float32[6,40,8]:arange"});
    along.reduce = true;
    along.axis = -2;
    along.initial = "7";
    add("scaled", {"x=float32[64,32]:arange:view=.T[::-1]", "factor=0.5"}).name = "turned";
    Setup& chain = add("", {"now=float32[300]:uniform", "rate=float32:0.25", "later=float32[300]:zeros"});
    chain.name = "3 steps";
    chain.steps = {{.kernel = "smooth", .repeat = 3, .swap = {"now", "later"}},
                   {.kernel = "scaled", .bindings = {{"x", "later"}, {"factor", "rate"}, {"out", "now"}}}};
    return request;
}

api::ExportRequest reductionKernelRequest(api::ExportTarget target)
{
    api::ExportRequest request = mixedRequest(target);
    request.name = "weighted";
    request.setups = {pythonSample("", {"x=float32[9,4]:arange", "w=float32[4]:ones", "shift=1"}).setup};
    request.setups[0].kernel = "weighted_mean";
    return request;
}

api::ExportRequest requestFor(const Sample& sample, api::ExportTarget target)
{
    return {.source = sample.source, .setups = {sample.setup}, .target = target, .device = "sim"};
}

std::vector<api::ExportedFile> exportedFiles(const api::ExportRequest& request)
{
    api::Export result = api::makeExport(request, sampleEngine());
    if (result.fault != Fault::None)
        throw Error(result.fault, "export", diagnosticsText(result.diagnostics).toStdString());
    return std::move(result.files);
}
} // namespace ks::test
