#include "evaluate/evaluation.h"
#include "frameworks/registry.h"
#include "project/exporting.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "support/loading.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

const std::string smallFlags =
    "--num-layers 8 --hidden-size 512 --num-attention-heads 8 --vocab-size 1024 --bf16 --seq-length 256 "
    "--micro-batch-size 1 --global-batch-size 8 --pipeline-model-parallel-size 2 --world-size 4 ";

/// The figures, the keys of the launch errors, the importers' notes and the exports.
std::string consequencesOf(const Scenario& scenario) {
    const Evaluation evaluation = evaluate(scenario);
    std::string text = fmt::format("{} {}\n", evaluation.analysis.stepTime, evaluation.analysis.peakMemory());
    for (const Diagnostic& diagnostic : evaluation.diagnostics) {
        text += diagnostic.severity == Severity::Error ? "error of " + diagnostic.key + '\n' : "";
    }
    for (const ImportNote& note : scenario.provenance.notes) {
        text += note.message + '\n';
    }
    for (const ExportDialect* target : exportDialects()) {
        text += target->wholeText != nullptr ? exportSettings(scenario, *target).text : "";
    }
    return text;
}

void verifyOwnValuesChangeNothing(const std::vector<std::string>& texts, std::string_view expected) {
    const Scenario scenario = loadTexts(texts, {"cluster.device=h100-80g"}).scenarios[0];
    const std::string before = consequencesOf(scenario);
    VERIFY_CONTAINS(before, expected);
    const Json settings = writeSettings(scenario);
    for (const std::string& key : leafKeys(settings)) {
        // This one speaks for every layer, and so replaces a plan by stage.
        if (key != "training.recompute" || !scenario.training.recomputeLayers) {
            QCOMPARE((key + consequencesOf(withSetting(scenario, key, valueAt(settings, key)))).c_str(),
                     (key + before).c_str());
        }
    }
}

} // namespace

/// Setting an imported key to the value that it has changes its origin, and must change nothing else.
class OwnValuesTest : public QObject {
    Q_OBJECT

private slots:
    void ofEachKindOfConfig() {
        for (const char* name : {"megatron.log", "mindformers.yaml", "nemo.yaml", "torchtitan.toml"}) {
            verifyOwnValuesChangeNothing({configFixture(name)}, "# For ");
        }
    }

    void keepAShardingEnginesLaunchError() {
        verifyOwnValuesChangeNothing({smallFlags + "--use-torch-fsdp2"}, "error of parallel.zero_stage");
        verifyOwnValuesChangeNothing({smallFlags, R"({"zero_optimization": {"stage": 3}})"},
                                     "error of parallel.zero_stage");
    }

    void keepThePredictionLayerInTheOffsets() {
        verifyOwnValuesChangeNothing({R"(
parallel_config: {pipeline_stage: 2, micro_batch_num: 4}
model:
  model_config: {num_layers: 7, mtp_depth: 1, hidden_size: 512, num_heads: 8, vocab_size: 1024, seq_length: 256}
)"},
                                     "mtp_depth: 1\n    offset: 0\n");
    }

    void keepWhatTheImporterFound() {
        verifyOwnValuesChangeNothing({smallFlags + "--recompute-granularity full"}, "needs --recompute-method");
    }
};

BUBBLESCOPE_TEST(OwnValuesTest)
#include "own_values_test.moc"
