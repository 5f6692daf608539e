#include "project/calibration_profile.h"

#include "base/units.h"
#include "project/outputs.h"
#include "scenario/scenario_json.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

/// One figure can be met in many ways, so it settles no factor, however much of it one factor takes.
std::string_view evidenceInWords(double evidence, std::size_t figures) {
    if (evidence < 1e-9) {
        return "no effect on these runs";
    }
    if (evidence < 0.25) {
        return "weak: held toward 1";
    }
    return evidence < 0.75 || figures < 3 ? "partial" : "strong";
}

} // namespace

std::string calibrationProfileText(const Calibration& calibration, const Cluster& cluster) {
    return markedJson(
        writeSettings(
            {.cluster = {.domain = cluster.domain, .network = cluster.network, .benchmarks = cluster.benchmarks},
             .estimator = {.calibration = calibration}}),
        OutputKind::Profile);
}

std::string layerProfileText(const MeasuredLayers& profile) {
    return markedJson(writeSettings({.layerProfile = profile}), OutputKind::Profile);
}

Json calibrationJson(const CalibrationFit& fit) {
    Json json{{"error_before", fit.errorBefore}, {"error_after", fit.errorAfter}};
    for (const FittedFactor& factor : fit.factors) {
        json["calibration"][factor.key] = factor.value;
        json["evidence"][factor.key] = factor.evidence;
    }
    for (const CalibratedFigure& figure : fit.figures) {
        json["figures"].push_back({{"run", figure.run},
                                   {"figure", figure.name},
                                   {"measured", figure.measured},
                                   {"before", figure.before},
                                   {"after", figure.after}});
    }
    return json;
}

Table factorTable(const CalibrationFit& fit) {
    Table table{{"Factor", "Evidence", "Value"}};
    for (const FittedFactor& factor : fit.factors) {
        table.rows.push_back({{factor.key},
                              {std::string(evidenceInWords(factor.evidence, fit.figures.size()))},
                              {fmt::format("{:.3f}", factor.value), factor.value}});
    }
    return table;
}

Table figureTable(const CalibrationFit& fit) {
    const auto error = [](double share) { return TableCell{fmt::format("{:+.1f}%", 100 * share), share}; };
    Table table{{"Run", "Figure", "Measured", "Before", "Error", "After", "Error"}};
    for (const CalibratedFigure& figure : fit.figures) {
        const auto cell = [&](double value) {
            return (figure.kind == FigureKind::Memory ? TableCell::memory : TableCell::time)(value, Units::Physical);
        };
        table.rows.push_back({{figure.run},
                              {figure.name},
                              cell(figure.measured),
                              cell(figure.before),
                              error(figure.errorBefore()),
                              cell(figure.after),
                              error(figure.errorAfter())});
    }
    return table;
}

std::string errorsInWords(const CalibrationFit& fit) {
    return fmt::format("Mean error of the {}: {} before, {} after.",
                       fit.judgedBy == FigureKind::Step ? "step time" : "peak memory", formatPercent(fit.errorBefore),
                       formatPercent(fit.errorAfter));
}

} // namespace bubblescope
