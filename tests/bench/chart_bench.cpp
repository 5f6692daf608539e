#include "charts/export/documents.h"
#include "charts/interaction/timeline_controller.h"
#include "charts/interaction/timeline_view.h"
#include "scenario/layering.h"

#include <QApplication>
#include <benchmark/benchmark.h>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

/// A million blocks, with uneven stages, recompute and transfers, so that every lane has something to draw.
std::shared_ptr<const Evaluation> millionBlocks(int ranks) {
    constexpr int chunks = 4;
    std::vector<std::vector<double>> forward(chunks, std::vector<double>(ranks, 1));
    forward.back().back() = 1.3;
    const Json settings{
        {"parallel", {{"pp", ranks}, {"vpp", chunks}, {"microbatches", (1 << 20) / (2 * chunks * ranks)}}},
        {"stages", {{"forward", forward}, {"recompute", 0.4}}},
        {"p2p", {{"time", 0.1}}}};
    return std::make_shared<const Evaluation>(evaluate(layered({}, settings)));
}

struct ShownTimeline {
    explicit ShownTimeline(std::int64_t ranks) : evaluation(millionBlocks(static_cast<int>(ranks))) {
        view.resize(1600, 900);
        view.setViewState({.folded = false});
        view.setEvaluations({evaluation});
        view.show();
        QApplication::processEvents();
    }

    void repaint() const { view.controller().canvas().repaint(); }

    std::shared_ptr<const Evaluation> evaluation;
    TimelineView view;
};

/// Every chart drawn afresh and put on the window, as in one frame of a pan.
void repaint(benchmark::State& state) {
    ShownTimeline shown(state.range(0));
    const double step = shown.evaluation->timeline.stepTime;
    const double length = step * 0.99 / static_cast<double>(state.range(1));
    int frame = 0;
    for ([[maybe_unused]] const auto iteration : state) {
        const double start = (step - length) / 2 + length * 0.001 * (++frame % 4);
        shown.view.controller().showRange({start, start + length});
        shown.repaint();
    }
}
BENCHMARK(repaint)
    ->ArgNames({"ranks", "zoom"})
    ->ArgsProduct({{4, 16, 64, 256}, {1, 4, 16, 64, 256, 1024, 16384}})
    ->MinTime(0.15)
    ->Unit(benchmark::kMillisecond);

void repaintFolded(benchmark::State& state) {
    ShownTimeline shown(state.range(0));
    bool percent = false;
    for ([[maybe_unused]] const auto iteration : state) {
        shown.view.setViewState({.percent = percent = !percent});
        shown.repaint();
    }
    if (shown.view.controller().scene().frame.time.hidden.empty()) {
        state.SkipWithError("nothing is folded");
    }
}
BENCHMARK(repaintFolded)->ArgName("ranks")->Arg(4)->Arg(16)->Arg(64)->MinTime(0.15)->Unit(benchmark::kMillisecond);

void hover(benchmark::State& state) {
    ShownTimeline shown(state.range(0));
    int block = 0;
    const auto hoverNext = [&] {
        shown.view.controller().hover({charts::Target::Kind::Block, 0, 1, ++block % 1000}, 0);
        shown.repaint();
    };
    hoverNext();
    for ([[maybe_unused]] const auto iteration : state) {
        hoverNext();
    }
}
BENCHMARK(hover)->ArgName("ranks")->Arg(16)->Arg(64)->MinTime(0.15)->Unit(benchmark::kMillisecond);

/// A new result: its indices, its memory curves and the first frame.
void firstFrame(benchmark::State& state) {
    ShownTimeline shown(state.range(0));
    for ([[maybe_unused]] const auto iteration : state) {
        shown.view.setEvaluations({});
        shown.view.setEvaluations({shown.evaluation});
        shown.repaint();
    }
}
BENCHMARK(firstFrame)->ArgName("ranks")->Arg(16)->Unit(benchmark::kMillisecond);

void exportVectors(benchmark::State& state) {
    const auto evaluation = millionBlocks(static_cast<int>(state.range(0)));
    for ([[maybe_unused]] const auto iteration : state) {
        state.counters["svg_bytes"] =
            static_cast<double>(chartDocument({evaluation}, "chart.svg", Folding::Never).size());
        state.counters["pdf_bytes"] =
            static_cast<double>(chartDocument({evaluation}, "chart.pdf", Folding::Never).size());
    }
}
BENCHMARK(exportVectors)->ArgName("ranks")->Arg(16)->Arg(128)->Iterations(1)->Unit(benchmark::kMillisecond);

} // namespace
} // namespace bubblescope

int main(int argc, char** argv) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
    return 0;
}
