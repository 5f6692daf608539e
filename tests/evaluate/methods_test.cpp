#include "evaluate/block_contents.h"
#include "evaluate/evaluation.h"
#include "support/loading.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

constexpr double matricesOfALayer = 12.0 * 1024 * 1024;

Evaluation trainedWith(std::vector<std::string> settings) {
    return evaluate(
        loadText(R"({"model": {"layers": 4, "hidden": 1024, "heads": 8, "vocab": 1024, "norm": "unweighted"},
        "parallel": {"pp": 2, "microbatches": 4}, "training": {"seq_len": 8192, "framework": "megatron-te"},
        "cluster": {"device": "h100-80g"}})",
                 std::move(settings)));
}

LayerKind layerWith(std::vector<std::string> settings) {
    return trainedWith(std::move(settings)).profile->kinds.at(0);
}

std::string launchProblemsWith(std::vector<std::string> settings) {
    return problemsOf(trainedWith(std::move(settings)).scenario);
}

} // namespace

class MethodsTest : public QObject {
    Q_OBJECT

private slots:
    void eightDocumentsCostAnEighthOfTheScores() {
        const double matrices = 6 * matricesOfALayer * 8192;
        VERIFY_NEAR((layerWith({"training.document_lengths=[1024]"}).detail.modelFlops - matrices) /
                        (layerWith({}).detail.modelFlops - matrices),
                    0.125, 1e-9);
    }

    void microbatchesDifferByTheirDocuments() {
        const auto workOf = [](const Evaluation& evaluation) {
            std::vector<double> times(4);
            for (const Block& block : evaluation.timeline.ranks[0].blocks) {
                times.at(block.action.microbatch) += block.end - block.start;
            }
            return times;
        };
        const std::vector<double> packed =
            workOf(trainedWith({"training.document_lengths=[8192,2048,2048,2048,2048]"}));
        QVERIFY(packed[1] < 0.9 * packed[0]);
        VERIFY_NEAR(packed[2], packed[0], 1e-12);
        VERIFY_NEAR(packed[0] / workOf(trainedWith({}))[0], 1, 0.05);
    }

    void lengthsComeFromACsvHoweverItIsSaved() {
        for (const char* text : {"id,length\na,100\nb,300\n", "id,length\na,100.0\nb,3E+02\nTotal,400\n",
                                 "\xEF\xBB\xBFMy data\r\n\r\nID;Length\r\na;100\r\n;\r\n\"b;c\";300\r\n"}) {
            COMPARE_KEY(loadText(text), "training.document_lengths", "[100,300]");
        }
        COMPARE_KEY(loadText("tokens,count\n100,3\n200,0\n"), "training.document_histogram",
                    R"([{"length":100,"count":3}])");
        VERIFY_CONTAINS(refusalOfText("length\n100\n1,024\n"), "line 3");
        VERIFY_CONTAINS(refusalOfText("length\n100\n4.000\n"), "line 3");
    }

    void aScriptThatPacksSaysWhatIsAssumed() {
        VERIFY_CONTAINS(problemsOf(loadText("--num-layers 2 --hidden-size 64 --num-attention-heads 2 --sft")),
                        "worst case");
    }

    void loraTrainsOnlyItsAdapters() {
        const LayerKind layer = layerWith({R"(training.lora={"rank":16,"targets":["mlp_up"]})"});
        constexpr double adapters = 16 * (1024 + 4096);
        VERIFY_NEAR(layer.staticMemory.weights * bytesPerGiB, 2 * (matricesOfALayer + adapters), 1);
        VERIFY_NEAR(layer.staticMemory.optimizer * bytesPerGiB, 12 * adapters, 1);
        VERIFY_NEAR(layer.staticMemory.gradients * bytesPerGiB, 4 * adapters, 1);
        VERIFY_CONTAINS(refusalOf([] { layerWith({R"(training.lora.targets=["mlp_upp"])"}); }), "mlp_up");
    }

    void anAdapterConfigGivesTheRankAndTheTargets() {
        const Scenario scenario =
            loadText(R"({"peft_type": "LORA", "r": 32, "target_modules": ["q_proj", "down_proj"]})");
        COMPARE_KEY(scenario, "training.lora.rank", "32");
        VERIFY_CONTAINS(valueOf(scenario, "training.lora.targets"), "\"query\"");
        VERIFY_CONTAINS(valueOf(scenario, "training.lora.targets"), "\"mlp_down\"");
    }

    void muonKeepsOneMomentAndTakesLonger() {
        const LayerKind adam = layerWith({});
        const LayerKind muon = layerWith({"training.optimizer=muon"});
        VERIFY_NEAR(muon.staticMemory.optimizer * bytesPerGiB, 8 * matricesOfALayer, 1);
        VERIFY_NEAR(
            (layerWith({"training.optimizer=Muon", "training.muon_steps=10"}).optimizerTime - adam.optimizerTime) /
                (muon.optimizerTime - adam.optimizerTime),
            2, 1e-9);
    }

    void offloadMovesMemoryToTheHost() {
        const LayerKind half = layerWith({"training.offload.optimizer=0.5"});
        VERIFY_NEAR(half.staticMemory.optimizer * bytesPerGiB, 6 * matricesOfALayer, 1);
        QVERIFY(half.optimizerTime > 2 * layerWith({}).optimizerTime);
        const Evaluation away = trainedWith({"training.offload.activations=1", "model.layers=32"});
        QVERIFY(away.analysis.peakMemory() < trainedWith({"model.layers=32"}).analysis.peakMemory() - 4);
        QVERIFY(away.analysis.fits);
        VERIFY_NEAR(contentsOf(away, {0, 0}).hostCopy * away.device.hostRate / bytesPerGiB,
                    away.costs.cells[0].hostMemory, 1e-9);
        QVERIFY(contentsOf(away, {0, 0}).hostCopy > 0);
        QVERIFY(!trainedWith({"training.offload.activations=1", "model.layers=32", "cluster.figures.host_memory_gib=4"})
                     .analysis.fits);
    }

    void narrowTypesNeedTheirDevice() {
        VERIFY_CONTAINS(refusalOf([] { trainedWith({"training.precision=fp4"}); }), "is fp4, which");
        const auto keptIn = [](const std::string& type) {
            return layerWith({"cluster.device=b200", "training.precision=" + type})
                .modes[RecomputeMode::None]
                .value_or(PassCosts())
                .activationMemory;
        };
        QVERIFY(keptIn("fp4") < keptIn("fp8"));
        QVERIFY(keptIn("fp8") < keptIn("bf16"));
    }

    void aTowerAsksForItsImages() {
        const std::string tower = R"(model.vision={"layers":2,"hidden":256,"heads":4,"tokens":64})";
        VERIFY_CONTAINS(refusalOf([&] { trainedWith({tower}); }), "training.images.per_sample");
        const auto flopsWith = [&](const char* images) {
            return trainedWith({tower, images}).profile->head.value_or(LayerKind()).detail.modelFlops;
        };
        QCOMPARE(flopsWith("training.images.per_sample=0"), 0.0);
        VERIFY_NEAR(flopsWith("training.images.per_sample=4") / flopsWith("training.images.per_sample=1"), 4, 1e-9);
        QCOMPARE(
            trainedWith({tower, "training.images.per_sample=1", "parallel.splits_vision=true"}).profile->body.size(),
            std::size_t{6});
    }

    void methodsFollowTheFrameworksRules() {
        QCOMPARE(launchProblemsWith({"training.optimizer=muon"}).c_str(), "");
        VERIFY_CONTAINS(launchProblemsWith({"training.optimizer=muon", "training.moment_dtype=bf16"}),
                        "only Adam's state");
        VERIFY_CONTAINS(launchProblemsWith({"training.optimizer=muon", "training.framework=torchtitan"}),
                        "has no Muon");
        VERIFY_CONTAINS(launchProblemsWith({"training.offload.activations=0.5"}), "offloads whole layers");
        VERIFY_CONTAINS(launchProblemsWith({R"(model.layer_blocks=["mamba1 mlp"])"}), "no blocks of the kind mamba1");
    }
};

BUBBLESCOPE_TEST(MethodsTest)
#include "methods_test.moc"
