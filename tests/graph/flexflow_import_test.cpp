#include "evaluate/evaluation.h"
#include "support/loading.h"
#include "syntax/files.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

std::string residualGraphText() {
    return readTextFile(sourcePath("tests/fixtures/graphs/residual.ff"));
}

Scenario residualGraph(const std::string& text, std::vector<std::string> settings = {}) {
    settings.insert(settings.end(),
                    {"graph.input_shapes=[[32,16]]", "cluster.device=a100-80g", "parallel.microbatches=4"});
    return loadText(text, settings);
}

} // namespace

class FlexFlowImportTest : public QObject {
    Q_OBJECT

private slots:
    void bothDialectsGiveTheSameGraph() {
        std::string older = residualGraphText();
        std::ranges::replace(older, ',', ':');
        std::ranges::replace(older, ';', ',');
        const std::string untidy =
            "\xEF\xBB\xBFMy model\r\n\r\n" + replaced(replaced(older, "RELU", "2022"), "GELU", "gelu") + "\n\n";
        for (const std::string& text : {residualGraphText(), older, untidy}) {
            const Derived derived = inspect(residualGraph(text)).derived;
            QCOMPARE(derived.parameters, 17 * 64 + 64 * 256 + 257 * 64 + 65 * 10);
            QCOMPARE(derived.forwardFlops, 2 * 32 * (16 * 64 + 2 * 64 * 256 + 64 * 10));
            QCOMPARE(derived.outputShape, (std::vector<std::int64_t>{32, 10}));
            QCOMPARE(derived.layers, 4);
        }
    }

    void skipConnectionsArePricedAtEachCut() {
        const Evaluation evaluation = evaluate(residualGraph(residualGraphText(), {"parallel.pp=4"}));
        std::vector<double> widths;
        for (const LayerKind& layer : evaluation.profile->kinds) {
            widths.push_back(layer.detail.outputBytes / 32 / 2);
        }
        QCOMPARE(widths, (std::vector<double>{64 + 64, 256 + 64, 64, 0}));
        QVERIFY(evaluation.costs.transferTimes[1] > evaluation.costs.transferTimes[0]);
        QVERIFY(evaluation.costs.transferTimes[0] > evaluation.costs.transferTimes[2]);
    }

    void eachTensorIsSavedOnce() {
        const Evaluation evaluation = evaluate(residualGraph(residualGraphText()));
        // The input, ReLU's result, GELU's input and result, and the sum.
        QCOMPARE(evaluation.costs.cells[0].activationMemory * bytesPerGiB, 32.0 * 2 * (16 + 64 + 256 + 256 + 64));
    }

    void matricesAreCutInPairs() {
        const Evaluation evaluation = evaluate(residualGraph(residualGraphText(), {"parallel.tp=2"}));
        QCOMPARE(evaluation.profile->kinds[0].parameters, 17 * 32);
        QCOMPARE(evaluation.profile->kinds[1].parameters, 32 * 256);
        QVERIFY(evaluation.costs.cells[0].forward.communication > 0);
    }

    void aProjectKeepsTheGraph() {
        const Scenario scenario =
            residualGraph(residualGraphText(), {"parallel.tp=2", "estimator.placements.wide/weight=replicate"});
        QVERIFY(reopened({{scenario}}).scenarios[0] == scenario);
    }

    void faultsNameTheirLine() {
        VERIFY_CONTAINS(refusalOfText(residualGraphText() + "broken line\n"), "line 10");
        const Scenario unknown = residualGraph(replaced(residualGraphText(), "GELU", "SWISH"));
        VERIFY_CONTAINS(refusalOf([&] { evaluate(unknown); }), "line 5, node 'gelu'");
        VERIFY_CONTAINS(problemsOf(loadText(residualGraphText() + "out_1; out,; ; LINEAR; 10; 10; 1\n")),
                        "shared weights");
    }

    void theBundledNetworkTrainsAndInfers() {
        const Scenario training = load({{sourcePath("resources/examples/convnet.json")}}).scenarios[0];
        Scenario inference = training;
        inference.training.mode = RunMode::Inference;
        const Evaluation trained = evaluate(training);
        QVERIFY(trained.diagnostics.empty() && trained.analysis.fits);
        const double ratio = trained.analysis.stepTime / evaluate(inference).analysis.stepTime;
        QVERIFY(ratio > 2 && ratio < 3.5);
    }
};

BUBBLESCOPE_TEST(FlexFlowImportTest)
#include "flexflow_import_test.moc"
