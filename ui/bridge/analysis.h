// What the front end makes of a text and a set-up. These take a while, so they belong on a JobQueue.
#pragma once
#include "core/api/analysis.h"

namespace ks::ui {
using api::analyse;
using api::Analysis;
using api::AnalysisRequest;
using api::SharedAnalysis;

/// Both texts' lines in reading order, each after "+", "-" or a space; empty if the texts are the same.
[[nodiscard]] std::string markedDiff(const std::string& before, const std::string& after);
} // namespace ks::ui
