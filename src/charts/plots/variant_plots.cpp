#include "charts/plots/variant_plots.h"

#include "base/text.h"
#include "charts/common/drawing.h"

namespace bubblescope {
namespace {

/// The variants that can share axes: those that run, in the units of the first of them.
struct PlottedVariants {
    explicit PlottedVariants(const Comparison& comparison) : unit(comparison.unitOfWork()) {
        const std::vector<Variant>& variants = comparison.variants;
        for (int index = 0; index < std::ssize(variants); ++index) {
            const Variant& variant = variants[index];
            if (variant.refusal || (!indices.empty() && variant.units != units)) {
                continue;
            }
            limit = indices.empty() || limit == variant.memoryLimit ? variant.memoryLimit : std::nullopt;
            units = variant.units;
            indices.push_back(index);
        }
    }

    [[nodiscard]] PlotAxis timeAxis() const {
        return {unit == "step" ? QObject::tr("Step time") : QObject::tr("Time per %1").arg(QString::fromUtf8(unit)),
                Quantity::Time, units};
    }
    [[nodiscard]] PlotAxis memoryAxis() const { return {QObject::tr("Peak memory"), Quantity::Memory, units}; }
    [[nodiscard]] double timeOf(const Variant& variant) const { return Comparison::timeFor(variant, unit); }

    std::string_view unit;
    std::vector<int> indices;
    Units units = Units::UsersOwn;
    std::optional<double> limit; ///< If they all have the same.
};

PlotData timeAgainstMemory(const std::vector<Variant>& variants, const PlottedVariants& shown) {
    PlotData plot{.x = shown.memoryAxis(), .y = shown.timeAxis(), .line = PlotLine::ParetoFront, .xLimit = shown.limit};
    for (const int index : shown.indices) {
        const Variant& variant = variants[index];
        plot.points.push_back({variant.analysis.peakMemory(), shown.timeOf(variant), charts::oneLine(variant.label),
                               variant.analysis.fits, index});
    }
    return plot;
}

std::vector<PlotData> sweepPlots(const std::vector<Variant>& variants, const PlottedVariants& shown,
                                 const std::string& key) {
    const bool numeric =
        std::ranges::all_of(shown.indices, [&](int index) { return parseNumber(variants[index].label).has_value(); });
    PlotAxis swept{charts::oneLine(key)};
    for (const int index : numeric ? std::vector<int>() : shown.indices) {
        swept.categories << charts::oneLine(variants[index].label);
    }
    const PlotLine line = numeric ? PlotLine::ThroughAll : PlotLine::None;
    std::vector<PlotData> plots{{.x = swept, .y = shown.timeAxis(), .line = line},
                                {.x = swept, .y = {QObject::tr("Bubble, of the step"), Quantity::Share}, .line = line},
                                {.x = swept, .y = shown.memoryAxis(), .line = line, .yLimit = shown.limit}};
    for (const int index : shown.indices) {
        const Variant& variant = variants[index];
        const Analysis& analysis = variant.analysis;
        const double x = numeric ? *parseNumber(variant.label) : static_cast<double>(plots[0].points.size());
        const std::array values{shown.timeOf(variant), analysis.bubbleShareOfStep(), analysis.peakMemory()};
        for (std::size_t plot = 0; plot < plots.size(); ++plot) {
            plots[plot].points.push_back({x, values[plot], {}, analysis.fits, index});
        }
    }
    return plots;
}

} // namespace

std::vector<PlotData> plotsOf(const Comparison& comparison) {
    const PlottedVariants shown(comparison);
    if (comparison.kind == Comparison::Kind::Sweep) {
        return sweepPlots(comparison.variants, shown, comparison.shortName());
    }
    return {timeAgainstMemory(comparison.variants, shown)};
}

Picture comparisonPicture(const Comparison& comparison, const Palette& palette) {
    const std::vector<PlotData> plots = plotsOf(comparison);
    return plotsPicture(charts::oneLine(comparison.title()), plots, palette,
                        plots.size() > 1 ? QSize(1400, 460) : QSize(1000, 620));
}

} // namespace bubblescope
