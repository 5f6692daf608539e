#include "support/loading.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

/// A script whose MODEL holds a small model's flags.
Scenario scriptEndingIn(std::string_view header, std::string_view lines) {
    return loadText(fmt::format("#!/bin/bash\n{}\nexport CUDA_DEVICE_MAX_CONNECTIONS=1 MODEL='--num-layers 8 "
                                "--hidden-size 64 --num-attention-heads 8 --bf16 "
                                "--seq-length 128 --micro-batch-size 1 --global-batch-size 64'\n{}\n",
                                header, lines));
}

std::string devicesOfScript(std::string_view header, std::string_view launcher) {
    return valueOf(scriptEndingIn(header, fmt::format("{} pretrain.py $MODEL", launcher)), "cluster.devices");
}

std::string problemsOfScript(std::string_view before, std::string_view flags) {
    return problemsOf(
        scriptEndingIn("", fmt::format("{}\ntorchrun --nproc_per_node 8 pretrain.py $MODEL {}", before, flags)));
}

} // namespace

class LaunchScriptTest : public QObject {
    Q_OBJECT

private slots:
    void theJobsSizeComesFromItsLauncher() {
        QCOMPARE(devicesOfScript("#SBATCH -N4\n#SBATCH --ntasks-per-node=8", "srun python"), "32");
        QCOMPARE(devicesOfScript("#SBATCH --ntasks=64\n#SBATCH --gres=gpu:8", "srun python"), "64");
        QCOMPARE(devicesOfScript("#SBATCH -N 4 -n 4 --gpus-per-node=8", "srun ./wrapper"), "32");
        QCOMPARE(devicesOfScript("#SBATCH --nodes=4 --ntasks-per-node=8", "srun -N 2 python"), "16");
        QCOMPARE(devicesOfScript("#SBATCH --nodes=4", "torchrun --nproc_per_node 8"), "32");
        QCOMPARE(devicesOfScript("#SBATCH --nodes=4", "torchrun --standalone --nproc_per_node 8"), "8");
        QCOMPARE(devicesOfScript("", "mpirun -np 16 -N 8 -x PATH python -u"), "16");
    }

    void aSizeThatIsLeftToTheMachineIsNotTakenForOneNode() {
        QCOMPARE(devicesOfScript("#SBATCH --nodes=2-4 --gres=gpu:8", "srun python"), "null");
        QCOMPARE(devicesOfScript("", "deepspeed --hostfile hosts --num_gpus 8"), "null");
    }

    void aCountOfUnknownHostsIsAskedFor() {
        const Scenario scenario = scriptEndingIn("", "HOSTS=($(cat hostfile))\nNODES=${#HOSTS[@]}\n"
                                                     "torchrun --nnodes $NODES --nproc_per_node 8 x.py $MODEL");
        QVERIFY(neededVariables(scenario) == std::vector<std::string>{"NODES"});
    }

    void theUsersArgumentsAreParsed() {
        const std::string script = "#!/bin/bash\nTP=1\nwhile (($#)); do case $1 in --tp) TP=$2; shift 2;; *) break;; "
                                   "esac; done\npython x.py --num-layers 2 --tensor-model-parallel-size $TP \"$@\"\n";
        const Scenario scenario = loadTexts({script}, {}, {{"1", "--tp"}, {"2", "4"}, {"3", "--bf16"}}).scenarios[0];
        COMPARE_KEY(scenario, "parallel.tp", "4");
        COMPARE_KEY(scenario, "training.precision", R"("bf16")");
    }

    void flagsThatCannotBeSeenAreReported() {
        QCOMPARE(problemsOfScript("", "--save $(date) $EXTRA_ARGS"), "");
        VERIFY_CONTAINS(problemsOfScript("", "$PARALLEL_ARGS"), "takes words from $PARALLEL_ARGS");
        VERIFY_CONTAINS(problemsOfScript("", "$(cat flags.txt)"), "command-output is not priced");
        VERIFY_CONTAINS(problemsOfScript("", "--swiglu $(cat flags.txt)"), "command-output is not priced");
        VERIFY_CONTAINS(problemsOfScript("", "\u2013tensor-model-parallel-size 2"), "two plain hyphens");
    }

    void settingsThatHangOnACommandAreReported() {
        const std::string flag = "--tensor-model-parallel-size $TP";
        VERIFY_CONTAINS(problemsOfScript("TP=8\nif nvidia-smi | grep -q H100; then TP=4; fi", flag), "test on line 5");
        VERIFY_CONTAINS(problemsOfScript("TP=8\n[ $(nproc) -gt 8 ] && TP=4", flag), "test on line 5");
        VERIFY_CONTAINS(problemsOfScript("TP=8\n[ -n \"$BIG\" ] && TP=\"4\"", flag), "test BIG");
        QCOMPARE(problemsOfScript("cd /work && TP=8", flag), "");
    }

    void retriesAndNodesAreOneRun() {
        const std::string launch = "torchrun --nproc_per_node 8 x.py $MODEL";
        QCOMPARE(problemsOf(scriptEndingIn("", "for TRY in 1 2 3; do " + launch + "; done")), "");
        QCOMPARE(problemsOf(scriptEndingIn("", "for N in {0..3}; do ssh n$N " + launch + " --node_rank $N; done")), "");
        VERIFY_CONTAINS(problemsOf(scriptEndingIn("", launch + " --context-parallel-size 2\n" + launch)), "2 runs");
    }

    void settingsOfForksAreNamed() {
        VERIFY_CONTAINS(problemsOfScript("", "--schedules-method dualpipev"), "Name it in parallel.schedule");
        VERIFY_CONTAINS(problemsOfScript("", "--enable-zero-bubble"), "--enable-zero-bubble is not priced");
        VERIFY_CONTAINS(problemsOfScript("", "--optimizer lion"), "--optimizer is not priced");
        VERIFY_CONTAINS(problemsOfScript("", "--qlora"), "--qlora is not priced");
        QCOMPARE(problemsOfScript("", "--optimizer adam"), "");
    }
};

BUBBLESCOPE_TEST(LaunchScriptTest)
#include "launch_script_test.moc"
