#include "project/exporting.h"
#include "support/loading.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

constexpr std::string_view smallModelFlags = "M='--num-layers 8 --hidden-size 256 --num-attention-heads 4 --seq-length "
                                             "128 --max-position-embeddings 128 --bf16'\n";

/// The script, which follows the model's line, with the plan that the settings make of it.
std::string scriptAfter(const std::string& script, std::vector<std::string> settings) {
    const std::string whole = std::string(smallModelFlags) + script;
    settings.emplace_back("cluster.device=h100-80g");
    const FrameworkSettings written = exportInto(loadText(whole, settings), "run.sh", whole);
    return written.isExact ? replaced(written.text, smallModelFlags, "") : "not exact: " + written.text;
}

} // namespace

class ScriptExportTest : public QObject {
    Q_OBJECT

private slots:
    void aValueIsChangedWhereItComesFrom() {
        const std::string launch =
            "python x.py $M --micro-batch-size \"${MBS}\" --global-batch-size 16 --save runs/m$MBS\n";
        QCOMPARE(scriptAfter("MBS=1 # small\n" + launch, {"training.micro_batch=2"}), "MBS=2 # small\n" + launch);
        QCOMPARE(scriptAfter("B=${B:-1}\nMBS=$B\n" + launch, {"training.micro_batch=2"}),
                 "B=${B:-2}\nMBS=$B\n" + launch);
        QCOMPARE(scriptAfter("if true; then MBS='1'; else MBS=8; fi\n" + launch, {"training.micro_batch=2"}),
                 "if true; then MBS='2'; else MBS=8; fi\n" + launch);
    }

    void aHybridsCutGoesIntoItsPattern() {
        const std::string launch = "python x.py $M --micro-batch-size 1 --pipeline-model-parallel-size 2 "
                                   "--mamba-num-groups 2 --hybrid-layer-pattern ";
        QCOMPARE(scriptAfter(launch + "'M-M*M-M-'\n", {"parallel.layers_per_stage=[5,3]"}), launch + "'M-M*M|-M-'\n");
    }

    void trainingMethodsAreWritten() {
        const std::string launch = "python x.py $M --micro-batch-size 1";
        QCOMPARE(scriptAfter(launch + "\n", {"training.optimizer=muon"}), launch + " --optimizer muon\n");
        VERIFY_CONTAINS(
            scriptAfter(launch + "\n", {"training.offload.activations=0.5", R"(training.offload.operators=["qkv"])"}),
            "--activation-offload-fraction 0.5 --offload-modules qkv_linear\n");
    }

    void whatIsComputedFromItStays() {
        const std::string launch = "python x.py $M --micro-batch-size $MBS --global-batch-size $GBS\n";
        QCOMPARE(scriptAfter("MBS=1\nGBS=$((MBS * 16))\n" + launch, {"training.micro_batch=2"}),
                 "MBS=2\nGBS=16\n" + launch);
    }

    void flagsComeAndGoInTheScriptsOwnStyle() {
        const std::string start = "python x.py $M --micro-batch-size 1 \\\n";
        QCOMPARE(scriptAfter(start + "  --recompute-granularity selective\n", {"training.recompute=none"}),
                 "python x.py $M --micro-batch-size 1\n");
        QCOMPARE(scriptAfter(start + "  --recompute-activations \\\n  --seed 1\n", {"training.recompute=full"}),
                 start + "  --recompute-granularity full \\\n  --recompute-method uniform \\\n  --recompute-num-layers "
                         "1 \\\n  --seed 1\n");
        const std::string launch = ")\npython x.py $M \"${A[@]}\"\n";
        QCOMPARE(scriptAfter("A=(\n\t--micro-batch-size 1\n\t--use-distributed-optimizer # why\n" + launch,
                             {"parallel.zero_stage=0"}),
                 "A=(\n\t--micro-batch-size 1\n\t# why\n" + launch);
    }

    void aFullLineGetsNoLonger() {
        const std::string start = "python x.py $M \\\n";
        const std::string full = "  --micro-batch-size 1 --global-batch-size 16 --seed 1 --lr 0.0001 --min-lr 0.00001 "
                                 "--clip-grad 1.0\n";
        QCOMPARE(scriptAfter(start + full, {"training.optimizer=muon"}), start + "  --optimizer muon \\\n" + full);
    }

    void aLayoutIsQuotedAsItsPlaceNeeds() {
        const std::vector<std::string> uneven{"parallel.layers_per_stage=[5,3]"};
        const std::string flags = "--micro-batch-size 1 --pipeline-model-parallel-size 2";
        VERIFY_CONTAINS(scriptAfter("python x.py $M " + flags + "\n", uneven),
                        "-size 2 --pipeline-model-parallel-layout \"Et*5|");
        VERIFY_CONTAINS(scriptAfter("A=\"" + flags + "\"\npython x.py $M $A\n", uneven), "-layout Et*5|");
        VERIFY_CONTAINS(scriptAfter("A=\"" + flags + "\"\neval python x.py $M $A\n", uneven), "-layout 'Et*5|");
    }

    void theEnvironmentAndTheNodesFollowThePlan() {
        const std::string launch = "torchrun --nnodes $SLURM_NNODES --nproc_per_node 8 x.py $M --micro-batch-size 1";
        const std::string larger =
            scriptAfter("#SBATCH --nodes=1\n" + launch + "\n", {"cluster.devices=16", "parallel.tp=2"});
        VERIFY_CONTAINS(larger, "#SBATCH --nodes=2\n");
        VERIFY_CONTAINS(larger, "export CUDA_DEVICE_MAX_CONNECTIONS=1\n");
        const std::string sharded = scriptAfter(
            "#SBATCH --nodes=1\nexport CUDA_DEVICE_MAX_CONNECTIONS=1\n" + launch + "\n", {"parallel.zero_stage=3"});
        VERIFY_CONTAINS(sharded, "#SBATCH --nodes=1\ntorchrun");
        VERIFY_CONTAINS(sharded, "--ckpt-format fsdp_dtensor");
        VERIFY_CONTAINS(
            scriptAfter("unset CUDA_DEVICE_MAX_CONNECTIONS\npython x.py $M --micro-batch-size 1\n", {"parallel.tp=2"}),
            "export CUDA_DEVICE_MAX_CONNECTIONS=1\npython");
    }

    void whatIsTooDynamicIsRefused() {
        VERIFY_CONTAINS(
            refusalOf([] { scriptAfter("W=micro\npython x.py $M --$W-batch-size 1\n", {"training.micro_batch=2"}); }),
            "--micro-batch-size cannot be changed safely, so nothing was changed");
        VERIFY_CONTAINS(refusalOf([] {
                            scriptAfter("for F in --recompute-activations; do A=\"$F $F\"; done\nif [ -n \"$A\" ]; "
                                        "then B=--swiglu; fi\n[ \"$F\" = --recompute-activations ] && "
                                        "C=--disable-bias-linear\npython x.py $M --micro-batch-size 1 $A $B $C\n",
                                        {"training.recompute=none"});
                        }),
                        "line 4 does not decide it alone");
    }
};

BUBBLESCOPE_TEST(ScriptExportTest)
#include "script_export_test.moc"
