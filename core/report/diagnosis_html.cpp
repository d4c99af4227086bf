#include "core/report/diagnosis_html.h"

#include "core/report/pictures.h"
#include "core/report/svg_charts.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace ks::report {
namespace {
double unitInterval(double share)
{
    return share > 0 ? std::min(share, 1.0) : 0;
}

std::string figureHtml(std::string_view title, const std::string& html)
{
    return html.empty() ? "" : fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", title, html);
}

std::string barsHtml(const std::vector<ShareBar>& bars)
{
    std::string html;
    for (const ShareBar& bar : bars)
        html += fmt::format(
            R"(<span title="{}">{}</span><span class="track"><i style="width:{:.0f}%"></i>{}</span><span class="number">{}</span>)",
            htmlText(bar.detail), htmlText(bar.label), 100 * unitInterval(bar.share),
            bar.before ? fmt::format(R"(<u style="width:{:.0f}%"></u>)", 100 * unitInterval(*bar.before)) : "",
            bar.text());
    return html.empty() ? "" : R"(<div class="bars">)" + html + "</div>";
}

std::string stagesSvg(const std::vector<MemoryStage>& stages)
{
    constexpr double kPitch = 58;
    std::string svg;
    double top = 0;
    for (const MemoryStage& stage : stages) {
        const auto band = [&](const char* style, double x, double width, const std::string& text, double side) {
            const double half = 1 + 18 * unitInterval(width);
            return fmt::format(R"(<rect class="{}" x="{:.1f}" y="{}" width="{:.1f}" height="32" fill-opacity=".6"/>)"
                               R"(<text x="{:.1f}" y="{}" text-anchor="{}">{}</text>)",
                               style, x - half, top - 32, 2 * half, x + side * 24, top - 12, side < 0 ? "end" : "start",
                               htmlText(text));
        };
        if (top > 0)
            svg += band("bar", 200, stage.readWidth, "read " + stage.read, -1) +
                   band("phase3", 240, stage.writtenWidth, "written " + stage.written, 1);
        svg += fmt::format(
            R"(<rect class="area" x="1" y="{0}" width="{1:.0f}" height="26"/><rect class="grid" x="1" y="{0}" width="438" height="26" rx="3"/>)"
            R"(<text x="10" y="{2}">{3}</text><text x="430" y="{2}" text-anchor="end">{4}</text>)",
            top, 438 * unitInterval(stage.busy), top + 17, stage.name, htmlText(stage.note));
        top += kPitch;
    }
    return fmt::format(R"(<svg viewBox="0 -1 440 {}" role="img" aria-label="Bytes through the memory levels">{}</svg>)",
                       top - 29, svg);
}

/// Both axes are logarithmic: five decades of FLOP per byte, and four of FLOP/s below the roof.
std::string rooflineSvg(const store::RunRecord& run, const store::RunRecord* baseline)
{
    const Ceilings card = run.report.ceilings.value_or(Ceilings());
    if (!(card.bytesPerSecond > 0 && card.flops32PerSecond > 0))
        return {};
    const auto x = [](double intensity) { return 60 + 370 * unitInterval((std::log10(intensity) + 2) / 5); };
    const auto y = [&card](double rate) {
        return 20 + 150 * unitInterval(std::log10(card.flops32PerSecond / rate) / 4);
    };
    const auto dot = [&](const store::RunRecord* each, const char* style) {
        if (each == nullptr || !each->diagnosis || !(each->summary.median > 0))
            return std::string();
        const double flops = each->diagnosis->usage.flops32 + each->diagnosis->usage.flops64;
        return flops > 0 ? fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="5"/>)", style,
                                       x(flops / each->diagnosis->leastBytes), y(flops / each->summary.median * 1e3))
                         : std::string();
    };
    std::string svg = dot(&run, "phase3");
    if (svg.empty())
        return {};
    svg += dot(baseline, "phase2") +
           fmt::format(R"(<path class="line" d="M60 {:.1f}L{:.1f} 20H430"/><path class="grid" d="M60 10V170H430"/>)",
                       y(0.01 * card.bytesPerSecond), x(card.flops32PerSecond / card.bytesPerSecond));
    for (int decade = -2; decade <= 3; ++decade)
        svg += fmt::format(R"(<text x="{:.0f}" y="185" text-anchor="end">{:g}</text>)", x(std::pow(10, decade)) + 8,
                           std::pow(10, decade));
    for (const double part : {1.0, 0.01, 0.0001})
        svg += fmt::format(R"(<text x="54" y="{:.0f}" text-anchor="end">{:.0f}</text>)",
                           y(part * card.flops32PerSecond) + 4, part * card.flops32PerSecond / 1e9);
    return R"(<svg viewBox="0 0 440 190" role="img" aria-label="Roofline">)" + svg + "</svg>";
}
} // namespace

std::string diagnosisHtml(const store::RunRecord& run, const store::RunRecord* baseline)
{
    if (!run.diagnosis)
        return {};
    const Diagnosis& diagnosis = *run.diagnosis;
    const Limiter& limiter = diagnosis.limiter;
    const Usage& usage = diagnosis.usage;
    const Usage* before = baseline != nullptr && baseline->diagnosis ? &baseline->diagnosis->usage : nullptr;
    std::string html = fmt::format("<p><b>{}, on line {}.</b> {} {} {}</p>\n<p class=\"faint\">{} {}{}</p>\n",
                                   htmlText(limiter.headline), limiter.line, htmlText(limiter.evidence),
                                   htmlText(limiter.advice), limiter.gainText(), htmlText(diagnosis.origin),
                                   htmlText(diagnosis.copies), before != nullptr ? " Grey marks the baseline." : "");
    return html + R"(<div class="pictures">)" +
           figureHtml("Each unit against its peak", barsHtml(unitBars(usage, before))) +
           figureHtml("Bytes through the memory levels", stagesSvg(memoryStages(usage, before))) +
           figureHtml("Time by line", barsHtml(lineBars(usage, run.source.text, before,
                                                        before != nullptr ? baseline->source.text : ""))) +
           figureHtml("What the warps are doing", barsHtml(stallBars(usage, before))) +
           figureHtml("Roofline: GFLOP/s by FLOP per byte", rooflineSvg(run, baseline)) + "</div>\n";
}
} // namespace ks::report
