#include "tests/store/sample_run.h"

namespace ks::test {
namespace {
RunReport sampleReport(double median)
{
    const Diagnostic warning{Severity::Warning,
                             "float64-promotion",
                             "k.py",
                             {3, 5, 3, 9},
                             "float64 here",
                             "use float32(0)",
                             {{"k.py", {1, 1, 1, 2}, "declared here"}}};
    RunReport report{.diagnostics = {warning},
                     .device = {"cuda:0", "Test GPU", "sm_90", 1 << 30, 132},
                     .hasResults = true,
                     .output = "größe 1\n",
                     .compiles = {{.arch = "sm_90",
                                   .cacheHit = true,
                                   .milliseconds = 1.5,
                                   .resources = {{"transpose", 24, 4096, 8, 16, 12}},
                                   .occupancy = Occupancy{48, 64, "registers", 1024, {32, 64}}}},
                     .timeline = {{Phase::Translate, "translate", 0, 0, 0.5},
                                  {Phase::Compile, "compile", 0, 0.5, 2},
                                  {Phase::CopyIn, "a", 0, 2.25, 3},
                                  {Phase::Kernel, "transpose", 0, 3, 3 + median},
                                  {Phase::Kernel, "other", 1, 3.125, 3.75},
                                  {Phase::CopyOut, "b", 0, 4, 5}},
                     .transfers = {{"a", 4096, 0}, {"b", 0, 4096}},
                     .memory = {2, 2, 3, 3, 0, 8192, 1 << 29, {{"a", 4096, 2, 5.5}, {"b", 4096, 2.125, 5.25}}},
                     .timing = {{}, median, median - 0.0078125, 0.002, 4, true, {"the clock was throttled"}},
                     .ceilings = Ceilings{3e12, 6e13, 3e13, 0.004},
                     .check = {.costs = {{3, 4, 128, 128, 16, 2, 1, 5, 6, 7, 8, 512, 256,
                                          WarpPicture{"b", true, true, 4, {0, -1}}, "swap the indices"}},
                               .blocksRun = 2,
                               .blocksTotal = 4}};
    for (int i = 0; i < 25; ++i) {
        const int steps = i % 5 + i / 5 - 4;
        report.timing.samples.push_back(median + steps / 512.0);
    }
    return report;
}
} // namespace

store::SetupFile sampleSetups()
{
    const ElementType record{DType::Record, {{"a, b", DType::U8, 0, {}}, {"v", DType::F64, 8, {2}}}, 24};
    const Setup full{
        .name = "größe \"1\"",
        .kernel = "transpose",
        .arguments = {{.name = "a",
                       .element = ElementType{DType::F32},
                       .shape = {32, 32},
                       .order = Order::F,
                       .contents = Contents::Normal,
                       .seed = UINT64_MAX,
                       .view = ".T",
                       .intent = Intent::In},
                      {.name = "b", .contents = Contents::File, .path = "../b.npz", .key = "k", .intent = Intent::Out},
                      {.name = "n", .isArray = false, .element = ElementType{DType::I32}, .value = "32"},
                      {.name = "unset", .isArray = false},
                      {.name = "r", .element = record, .shape = {2}}},
        .geometry = {"2,2", "TILE,TILE", 128},
        .defines = {{"TILE", "16"}},
        .options = {"sm_80", true, false, true, 32, false},
        .reduce = true,
        .axis = 0,
        .initial = "0",
        .strictOrder = true,
        .pinnedMemory = true,
        .steps = {{"step", {{"src", "a"}}, {"1", "64", 8}, 1, 100, {"a", "b"}}},
        .expectations = {{"b", "b.csv"}},
        .rtol = 1e-7,
        .atol = 0,
        .timeoutSeconds = 2.5};
    return {{{.name = "bare", .kernel = "other"}, full}, full.name};
}

store::RunRecord sampleRun(const std::string& name, double median)
{
    return {.summary = {0,
                        1'790'000'000,
                        name,
                        "a note",
                        "transpose",
                        "(float32[:, ::1])",
                        "Test GPU",
                        false,
                        store::Correctness::Correct,
                        median,
                        median - 0.0078125,
                        0.002,
                        25,
                        24,
                        "TILE",
                        {{"TILE", "16"}}},
            .source = {"k.py", "def transpose(a, b):\n    # " + name + "\n    b[j, i] = a[i, j]\n"},
            .setup = sampleSetups().setups[1],
            .inputHashes = {{"b", "0123456789abcdef0123456789abcdef"}},
            .cuda = "__global__ void transpose()\n{\n}\n",
            .sourceLines = {1, 0, 0},
            .options = {"sm_90", false, true, false, 32, true},
            .grid = {2, 2, 1},
            .block = {16, 16, 1},
            .strategy = "a thread an element",
            .verdict = "Memory bound.",
            .correctnessDetail = "all 1024 elements match exactly",
            .versions = {{"kernelsmith", "0.1.0"}, {"nvrtc", "13.0"}},
            .report = sampleReport(median)};
}
} // namespace ks::test
