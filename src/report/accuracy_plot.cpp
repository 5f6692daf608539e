#include "report/accuracy_plot.h"

#include "base/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bubblescope {

std::string accuracyPlotSvg(std::span<const MeasuredRun> runs, std::span<const RunPrediction> predictions) {
    constexpr double left = 64;
    constexpr double bottom = 540;
    constexpr double side = 480;
    const auto [shortest, longest] = std::ranges::minmax_element(runs, {}, &MeasuredRun::stepTime);
    const double least = shortest->stepTime / 2;
    const double most = longest->stepTime * 2;
    const auto along = [&](double time) {
        return side * std::clamp(std::log(time / least) / std::log(most / least), 0.0, 1.0);
    };
    const auto line = [&](double fromX, double fromY, double toX, double toY, const char* style) {
        return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' {}/>\n", left + along(fromX), bottom - along(fromY),
                           left + along(toX), bottom - along(toY), style);
    };
    const auto label = [](double x, double y, const char* anchor, const std::string& text) {
        return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor, text);
    };
    std::string svg = "<?xml version=\"1.0\"?>\n"
                      "<svg xmlns='http://www.w3.org/2000/svg' width='570' height='590' font-family='sans-serif' "
                      "font-size='13' fill='#222'>\n"
                      "<title>Bubblescope chart</title>\n"
                      "<rect width='570' height='590' fill='white'/>\n";
    const ErrorSummary errors = accuracyOf(runs, predictions).back().heldOutTime;
    svg += label(left, 22, "start",
                 fmt::format("Step time of {} runs, each predicted with its source left out of the fit", errors.count));
    svg += label(left, 42, "start",
                 fmt::format("Mean error {}, worst {}. The dashed lines are 20% off.", formatPercent(errors.mean),
                             formatPercent(errors.worst)));
    for (auto power = static_cast<int>(std::ceil(std::log10(least))); power <= std::log10(most); ++power) {
        const double tick = std::pow(10, power);
        svg += line(tick, least, tick, most, "stroke='#ddd'") + line(least, tick, most, tick, "stroke='#ddd'");
        svg += label(left + along(tick), bottom + 18, "middle", formatNumber(tick)) +
               label(left - 8, bottom - along(tick) + 4, "end", formatNumber(tick));
    }
    svg += fmt::format("<rect x='{0}' y='{1}' width='{2}' height='{2}' fill='none' stroke='#888'/>\n", left,
                       bottom - side, side);
    constexpr const char* dashed = "stroke='#888' stroke-dasharray='4 4'";
    svg += line(least, least, most, most, "stroke='#888'") + line(least, least * 1.2, most / 1.2, most, dashed) +
           line(least / 0.8, least, most, most * 0.8, dashed);
    for (std::size_t run = 0; run < runs.size(); ++run) {
        svg += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3.5' fill='#3b62c4' fill-opacity='0.6'/>\n",
                           left + along(runs[run].stepTime), bottom - along(predictions[run].heldOutStepTime));
    }
    return svg + label(left + side / 2, bottom + 40, "middle", "measured (s)") + "<g transform='rotate(-90)'>" +
           label(side / 2 - bottom, 20, "middle", "predicted (s)") + "</g>\n</svg>\n";
}

} // namespace bubblescope
