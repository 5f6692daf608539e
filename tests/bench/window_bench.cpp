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

/// From an edit of a 16-rank, 4-chunk, 256-micro-batch setup until the whole window is painted with its result.
void editToScreen(benchmark::State& state, const Json& costs, const std::string& key, const Json& values) {
    const Json layout{{"parallel", {{"pp", 16}, {"vpp", 4}, {"microbatches", 256}}}};
    MainWindow window;
    window.resize(1600, 900);
    window.show();
    Document& document = window.document();
    document.reset({{layered(layered({}, costs), layout)}});
    waitForResult(document);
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

void editModel(benchmark::State& state) {
    const Json model{{"model", "llama3-405b"},
                     {"parallel", {{"tp", 8}, {"dp", 8}, {"sequence_parallel", true}, {"zero_stage", 1}}},
                     {"training", {{"seq_len", 8192}}},
                     {"cluster", {{"device", "h100-80g"}}}};
    editToScreen(state, model, "training.recompute", {"full", "selective"});
}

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
