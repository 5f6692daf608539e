#include "frameworks/registry.h"
#include "project/exporting.h"
#include "support/loading.h"
#include "syntax/files.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

/// The file's own job, with another pipeline, batch and recompute.
FrameworkSettings changedPlanInto(const std::filesystem::path& path) {
    const Scenario plan =
        load({.files = {path},
              .settings = {"cluster.device=h100-80g", "cluster.devices=16", "parallel.pp=1", "training.micro_batch=4",
                           "training.global_batch=64", "training.recompute=full"}})
            .scenarios[0];
    return exportInto(plan, path, readTextFile(path));
}

} // namespace

class FrontEndExportTest : public QObject {
    Q_OBJECT

private slots:
    void aPlanGoesIntoEachKindOfFile_data() {
        QTest::addColumn<QString>("expected");
        QTest::newRow("bridge.yaml") << "  recompute_granularity: full\n";
        QTest::newRow("nemo_recipe.yaml") << "    pipeline_model_parallel_size: 1\n";
        QTest::newRow("swift.sh") << "--recompute_granularity full";
        QTest::newRow("nanotron.yaml") << "  recompute_layer: True\n";
        QTest::newRow("pynative.yaml") << "0-11";
        QTest::newRow("torchtitan_main.json") << "\"num_tokens_per_microbatch_per_dp_rank\": 8192";
    }

    void aPlanGoesIntoEachKindOfFile() {
        QFETCH(const QString, expected);
        const FrameworkSettings settings =
            changedPlanInto(sourcePath("tests/fixtures/configs") / QTest::currentDataTag());
        VERIFY_CONTAINS(settings.text, expected.toStdString());
        QVERIFY2(settings.isExact, settings.text.c_str());
    }

    void primusGetsOverridesAndItsPresetsStay() {
        const Scratch folder;
        folder.write(
            "primus/configs/modules/megatron/pre.yaml",
            "bf16: true\nseq_length: 512\nmicro_batch_size: 1\nglobal_batch_size: 64\nnum_layers: 4\nhidden_size: 256\n"
            "num_attention_heads: 8\nvocab_size: 1024\npipeline_model_parallel_size: 2\nrecompute_granularity: "
            "null\nrecompute_method: null\nrecompute_num_layers: null\n");
        const FrameworkSettings settings =
            changedPlanInto(folder.write("run.yaml", "modules:\n  pre_trainer:\n    framework: megatron\n    config: "
                                                     "pre.yaml\n    overrides:\n      lr: 0.1\n"));
        VERIFY_CONTAINS(settings.text, "      pipeline_model_parallel_size: 1\n");
        QVERIFY2(settings.isExact, settings.text.c_str());
    }

    void aLauncherScriptGetsOverrides() {
        const Scratch folder;
        folder.write("launcher_scripts/conf/training/small.yaml", configFixture("nemo.yaml"));
        const FrameworkSettings settings = changedPlanInto(
            folder.write("run.sh", "python3 main.py training=small \\\n  training.model.micro_batch_size=1\n"));
        VERIFY_CONTAINS(settings.text, "  training.model.micro_batch_size=4");
        QVERIFY2(settings.isExact, settings.text.c_str());
    }

    void torchtitanFollowsTheReleaseOfItsFile() {
        const ExportDialect& dialect = exportDialectNamed("torchtitan");
        const FrameworkSettings python =
            exportSettings(loadText(configFixture("torchtitan_main.json"),
                                    {"cluster.device=h100-80g", "parallel.layers_per_stage=[3,1]"}),
                           dialect);
        VERIFY_CONTAINS(python.text, "    config.activation_checkpoint = FullAC.Config()\n");
        VERIFY_CONTAINS(python.text, R"(["layers.3","norm","lm_head"])");
        QVERIFY2(python.isExact, python.text.c_str());
        VERIFY_CONTAINS(
            exportSettings(loadText(configFixture("torchtitan.toml"), {"cluster.device=h100-80g"}), dialect).text,
            "[parallelism]");
    }
};

BUBBLESCOPE_TEST(FrontEndExportTest)
#include "front_end_export_test.moc"
