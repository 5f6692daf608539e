#include "cli/command_runner.h"
#include "support/testing.h"

#include <nlohmann/json.hpp>

using namespace bubblescope;
using namespace bubblescope::testing;

class UnpricedTest : public QObject, CommandRunner {
    Q_OBJECT

    [[nodiscard]] Arguments job(const std::string& command, std::string_view flags, const Arguments& more = {}) const {
        const std::string script = file(
            "job.sh", fmt::format("torchrun --nproc_per_node 8 pretrain_gpt.py --num-layers 8 --hidden-size 1024 "
                                  "--num-attention-heads 8 --vocab-size 32000 --seq-length 4096 --bf16 "
                                  "--max-position-embeddings 4096 --micro-batch-size 1 --global-batch-size 32 {}\n",
                                  flags));
        Arguments arguments{command, script, "--set", "cluster.device=h100-80g"};
        arguments.insert(arguments.end(), more.begin(), more.end());
        return arguments;
    }

    [[nodiscard]] double stepTimeWith(const std::string& flags) const {
        return json(job("simulate", flags))["step_time"].get<double>();
    }

    [[nodiscard]] double memoryWith(const std::string& flags) const {
        return json(job("simulate", flags))["ranks"][0]["peak_memory"].get<double>();
    }

private slots:
    void everyCommandWithFiguresRefuses() {
        for (const std::string command : {"simulate", "balance", "search", "compare"}) {
            const Outcome outcome = run(job(command, "--optimizer sgd"));
            QCOMPARE(outcome.code, 2);
            VERIFY_CONTAINS(outcome.err, "--ignore --optimizer");
        }
        QCOMPARE(json(job("inspect", "--optimizer sgd"))["unpriced"][0]["name"].dump(), R"("--optimizer")");
    }

    void whatIsIgnoredIsSaidInEveryOutput() {
        const Outcome outcome =
            run(job("simulate", "--optimizer sgd",
                    {"--ignore", "optimizer", "--report", path("r.html"), "--chart", path("c.svg")}));
        for (const std::string& text :
             {outcome.out, bytes("r.html"), bytes("c.svg"),
              run(job("export", "--optimizer sgd", {"--ignore", "all", "--to", "megatron"})).out}) {
            VERIFY_CONTAINS(text, "--optimizer");
        }
        QVERIFY(!json(job("simulate", "--optimizer sgd", {"--ignore", "all"}))["estimate"].contains("typical_error"));
        QVERIFY(json(job("simulate", ""))["estimate"].contains("typical_error"));
    }

    void aProjectRemembersItWithoutTheSource() {
        json(job("simulate", "--optimizer sgd", {"--ignore", "all", "--save", path("p.bubblescope")}));
        std::filesystem::remove(path("job.sh"));
        QCOMPARE(run({"simulate", path("p.bubblescope")}).code, 0);
        VERIFY_CONTAINS(run({"simulate", path("p.bubblescope"), "--set", "ignore=null"}).err,
                        "--optimizer is not priced");
    }

    void itLapsesWhereItCannotMatter() {
        QCOMPARE(run(job("simulate", "--cp-comm-type all_gather")).code, 0);
        QCOMPARE(run(job("simulate", "--cp-comm-type all_gather", {"--set", "parallel.cp=2"})).code, 2);
        QCOMPARE(run(job("simulate", "--spec a.b c", {"--set", "model=gpt2", "--set", "training.seq_len=1024"})).code,
                 0);
    }

    void aNearMissIsAnErrorAndAStrangerIsListed() {
        const std::string problems =
            json(job("inspect", "--use-distributed-optimiser --my-fork-flag"))["diagnostics"].dump();
        VERIFY_CONTAINS(problems, "Did you mean --use-distributed-optimizer?");
        VERIFY_CONTAINS(problems, "not understood, and taken to have no effect: --my-fork-flag");
    }

    void megatronsNativeLossFusionTakesMoreMemory() {
        const std::string fused = "--cross-entropy-loss-fusion";
        QVERIFY(memoryWith(fused) > memoryWith(""));
        QVERIFY(memoryWith(fused + " --cross-entropy-fusion-impl te") < memoryWith(""));
    }

    void megatronsDefaultsAreItsSlowForms() {
        const std::string experts = "--num-experts 64 --expert-model-parallel-size 8 --moe-ffn-hidden-size 512 "
                                    "--use-distributed-optimizer --overlap-grad-reduce ";
        for (const std::string faster :
             {"--moe-token-dispatcher-type alltoall", "--moe-grouped-gemm", "--overlap-param-gather"}) {
            QVERIFY2(stepTimeWith(experts + faster) < stepTimeWith(experts), faster.c_str());
        }
        QCOMPARE(stepTimeWith("--use-megatron-fsdp"),
                 stepTimeWith("--use-megatron-fsdp --overlap-grad-reduce --overlap-param-gather"));
    }

    void torchtitanRunsTheWholePipelineForEachAccumulation() {
        const auto stepTime = [this](int batch) {
            const std::string toml = fmt::format(
                "[model]\nname = 'llama3'\nflavor = '8B'\n[training]\nlocal_batch_size = 4\nglobal_batch_size = {}\n"
                "[parallelism]\npipeline_parallel_degree = 4\ndata_parallel_shard_degree = 2\n",
                batch);
            return json({"simulate", file("t.toml", toml), "--set", "cluster.device=h100-80g"})["step_time"]
                .get<double>();
        };
        VERIFY_NEAR(stepTime(64) / stepTime(8), 8, 0.8);
    }

    void deepSpeedDerivesItsMicroBatch() {
        const Json read =
            json({"inspect", file("ds.json", R"({"train_batch_size": 64, "gradient_accumulation_steps": 2})"), "--set",
                  "cluster.devices=8"});
        QCOMPARE(read["scenario"]["training"]["micro_batch"].get<int>(), 4);
    }
};

BUBBLESCOPE_TEST(UnpricedTest)
#include "unpriced_test.moc"
