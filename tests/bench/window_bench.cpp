#include "charts/interaction/timeline_tools.h"
#include "charts/interaction/timeline_view.h"
#include "gui/shell/chart_area.h"
#include "gui/shell/main_window.h"
#include "scenario/layering.h"

#include <QApplication>
#include <QStandardPaths>
#include <benchmark/benchmark.h>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

void waitForResult(Document& document) {
    while (document.outcome().pending) {
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    // Layouts run in one round of events, and the painting that they ask for in the next.
    QCoreApplication::processEvents();
    QCoreApplication::processEvents();
}

void showLargePipeline(MainWindow& window, const Json& costs) {
    const Json layout{{"parallel", {{"pp", 16}, {"vpp", 4}, {"microbatches", 256}}}};
    window.resize(1600, 900);
    window.show();
    window.document().reset({{layered(layered({}, costs), layout)}});
    waitForResult(window.document());
}

/// From an edit of a 16-rank, 4-chunk, 256-micro-batch setup until the whole window is painted with its result.
void editToScreen(benchmark::State& state, const Json& costs, const std::string& key, const Json& values) {
    MainWindow window;
    showLargePipeline(window, costs);
    Document& document = window.document();
    std::size_t edits = 0;
    for ([[maybe_unused]] auto iteration : state) {
        document.set(key, values[edits++ % values.size()]);
        waitForResult(document);
        if (!document.evaluation() || window.findChild<ChartArea*>()->shown().at(0) != document.evaluation()) {
            state.SkipWithError("the result is not on screen");
            break;
        }
    }
    document.undoStack().setClean();
}

void editTypedTimes(benchmark::State& state) {
    editToScreen(state, {{"stages", {{"forward", 1}}}}, "p2p.time", {0.1, 0.2});
}

Json benchModel() {
    return {{"model", "llama3-405b"},
            {"parallel", {{"tp", 8}, {"dp", 8}, {"sequence_parallel", true}, {"zero_stage", 1}}},
            {"training", {{"seq_len", 8192}}},
            {"cluster", {{"device", "h100-80g"}}}};
}

void editModel(benchmark::State& state) {
    editToScreen(state, benchModel(), "training.recompute", {"full", "selective"});
}

/// From a move of the pointer that takes a block to another place until the window is painted with the outcome.
void dragBlock(benchmark::State& state) {
    MainWindow window;
    showLargePipeline(window, benchModel());
    TimelineView& timeline = window.findChild<ChartArea*>()->timeline();
    timeline.goTo("29F100");
    const charts::Scene& scene = timeline.controller().scene();
    const charts::Target held = scene.selected;
    const std::vector<Block> blocks = scene.tracks[0].lanes(held.rank).blocks;
    timeline.tools().order.beginDrag(held);
    int moves = 0;
    for ([[maybe_unused]] auto iteration : state) {
        const auto before = scene.tracks[0].shared();
        timeline.tools().order.dragTo(blocks[held.index - 1 - moves++ % 2].start);
        waitForResult(window.document());
        if (scene.tracks[0].shared() == before || !scene.tracks[0].finished()) {
            state.SkipWithError("the drag gave no new step");
            break;
        }
    }
}

BENCHMARK(dragBlock)->Unit(benchmark::kMillisecond)->Iterations(50)->UseRealTime()->MeasureProcessCPUTime();
BENCHMARK(editTypedTimes)->Unit(benchmark::kMillisecond)->Iterations(50)->UseRealTime()->MeasureProcessCPUTime();
BENCHMARK(editModel)->Unit(benchmark::kMillisecond)->Iterations(50)->UseRealTime()->MeasureProcessCPUTime();

} // namespace
} // namespace bubblescope

int main(int argc, char** argv) {
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    QStandardPaths::setTestModeEnabled(true);
    const QApplication application(argc, argv);
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
    return 0;
}
