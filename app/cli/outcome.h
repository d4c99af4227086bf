// What a command found, before it is put into words or JSON. A command fills in the parts that apply.
#pragma once
#include "core/api/recording.h"
#include "core/api/roofline.h"
#include "core/api/sweep.h"
#include "core/api/tune.h"
#include "core/data/compare.h"

namespace ks::cli {
struct ArrayResult {
    std::string name;
    std::string type; ///< "float32[8, 8]".
    ArraySummary summary;
    std::vector<std::string> firstValues;
};

struct Outcome {
    Fault fault = Fault::None;
    Diagnostics diagnostics;
    SourceFile source;

    std::optional<api::Translation> translation;
    std::optional<CompileReport> compile;
    std::optional<RunReport> run;
    CheckOptions asked;
    bool profiled = false;
    std::vector<ArrayResult> arrays;
    std::map<std::string, data::Comparison> comparisons;
    std::optional<api::Roofline> roofline;
    std::optional<Diagnosis> diagnosis;
    std::optional<api::RunComparison> baseline;
    std::optional<api::Sweep> sweep;
    std::optional<api::TuneResult> tuned;
    std::optional<api::RunId> recordedAs;

    std::optional<std::string> text; ///< Code, an exported session, or help.
    std::vector<std::string> files;  ///< Those written.
    std::optional<MachineInfo> machine;
    std::optional<CacheContents> cache;
    bool listEntries = false;
    std::optional<std::vector<api::RunSummary>> runs;
    std::optional<api::RunId> pinned;
    std::optional<api::Recording> recorded; ///< The one just made.
    std::vector<api::Recording> recordings; ///< Those that a session has.

    /// Keeps the first fault, and each diagnostic once. Returns whether all is still well.
    bool absorb(Fault newFault, const Diagnostics& more);
};

/// Diagnostics go to the error output, and the rest to the standard one.
void printText(const Outcome& outcome);
void printJson(const Outcome& outcome);
} // namespace ks::cli
