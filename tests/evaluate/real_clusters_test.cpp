#include "base/text.h"
#include "estimate/estimate.h"
#include "evaluate/explanation.h"
#include "optimize/balance/balance.h"
#include "optimize/search/search.h"
#include "project/calibration_profile.h"
#include "support/loading.h"

#include <fmt/format.h>

using namespace bubblescope;
using namespace bubblescope::testing;

class RealClustersTest : public QObject {
    Q_OBJECT

    static Scenario jobWith(std::string_view settings, const std::vector<std::string>& files = {}) {
        std::vector<std::string> all{"model=llama2-13b", "cluster.device=h100-80g", "training.seq_len=4096",
                                     "training.global_batch=256", "parallel.zero_stage=1"};
        for (const std::string_view setting : splitAt(settings, " ")) {
            all.emplace_back(setting);
        }
        return loadTexts(files, all).scenarios[0];
    }
    static Analysis analysisWith(std::string_view settings, const std::vector<std::string>& files = {}) {
        return evaluate(jobWith(settings, files), {TimelineDetail::FiguresOnly}).analysis;
    }

    /// Sixteen devices in two hosts gather 1 GiB.
    static std::string benchmarkOf(double seconds, int inHost = 8) {
        std::string text = "# Collective test starting: all_gather_perf\n# Using devices\n";
        for (int rank = 0; rank < 16; ++rank) {
            text += fmt::format("#  Rank {:2} Group  0 Pid 7 on host{} device {} [0x18] Some device\n", rank,
                                rank / inHost, rank % inHost);
        }
        const double rate = (1 << 30) / seconds / 1e9;
        return text +
               fmt::format("#\n#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
                           "#  (B) (elements) (us) (GB/s) (GB/s) (us) (GB/s) (GB/s)\n"
                           "  1024 16 float none -1 40.1 0.03 0.02 0 40.2 0.03 0.02 0\n"
                           "  1073741824 16777216 float none -1 {0:.1f} {1:.2f} {2:.2f} 0 {0:.1f} {1:.2f} {2:.2f} 0\n",
                           seconds * 1e6, rate, rate * 15 / 16);
    }

private slots:
    void racksHoldWholeGroups() {
        const std::string experts =
            "model=qwen3-235b-a22b cluster.device=gb200 cluster.devices=256 parallel.pp=4 parallel.ep=64";
        const double inRacks = analysisWith(experts).stepTime;
        VERIFY_NEAR(analysisWith(experts + " cluster.domain=64").stepTime, inRacks, 1e-9);
        VERIFY_NEAR(analysisWith(experts + " cluster.devices_per_node=72").stepTime, inRacks, 1e-9);
        QVERIFY(analysisWith(experts + " cluster.domain=4").stepTime > 1.5 * inRacks);
        QCOMPARE(clusterMapOf(evaluate(jobWith(experts))).devicesPerRack(), 64);
        QCOMPARE(clusterMapOf(evaluate(jobWith(
                                  "cluster.device=gb200 cluster.devices=288 parallel.tp=4 training.global_batch=72")))
                     .devicesPerRack(),
                 72);
    }

    void oversubscriptionSlowsOnlyWhatCrossesIt() {
        const auto trafficOf = [](int ep, std::string_view network) {
            const auto job = jobWith(
                fmt::format("model=qwen3-30b-a3b cluster.devices=64 parallel.ep={} cluster.network={}", ep, network));
            return explain(evaluate(job))->ranks[0].traffic[Traffic::Expert];
        };
        const char* tapered = R"([{"devices":16},{"oversubscription":4}])";
        VERIFY_NEAR(trafficOf(16, tapered), trafficOf(16, "[{}]"), 1e-12);
        QVERIFY(trafficOf(64, tapered) > 2.5 * trafficOf(64, "[{}]"));
        VERIFY_CONTAINS(refusalOf([&] { trafficOf(16, R"([{"devices":12},{}])"); }), "whole units of the 8 devices");
        VERIFY_CONTAINS(refusalOf([&] { trafficOf(16, R"([{"devices":32}])"); }), "the job has 64");
    }

    void aSlowRankOrLinkIsTheOnlyOneThatChanges() {
        const Analysis even = analysisWith("parallel.pp=4");
        const Analysis slow = analysisWith("parallel.pp=4 cluster.slowdown=[1,1.5,1,1]");
        VERIFY_NEAR(slow.ranks[1].compute / even.ranks[1].compute, 1.5, 0.01);
        VERIFY_NEAR(slow.ranks[2].compute, even.ranks[2].compute, 1e-9);
        const auto transfersWith = [](std::string_view settings) {
            return evaluate(jobWith(settings)).costs.transferTimes;
        };
        const std::vector<double> times = transfersWith("parallel.pp=4");
        QCOMPARE(transfersWith("parallel.pp=4 cluster.link_slowdown=[1,4,1,1]"),
                 (std::vector{times[0], 4 * times[1], times[2]}));
        VERIFY_CONTAINS(refusalOf([] { analysisWith("parallel.pp=2 cluster.slowdown=[1,2,1]"); }), "one for each rank");
        VERIFY_CONTAINS(refusalOf([] { search(jobWith("cluster.devices=8 cluster.slowdown=[1,2]")); }), "use balance");

        const char* typed =
            R"({"parallel": {"pp": 2, "microbatches": 1}, "stages": {"forward": 1}, "cluster": {"slowdown": [1, 2]}})";
        QCOMPARE(evaluate(scenarioOf(typed)).analysis.stepTime, 9.0);
    }

    void balanceWorksAroundSlowRanksAndOtherDevices() {
        const auto firstRankLayers = [](std::string_view settings) {
            return evaluate(balance(jobWith(fmt::format("parallel.pp=2 parallel.tp=4 {}", settings)), {.effort = 0.1})
                                .scenario)
                .plan[0]
                .layers();
        };
        QVERIFY(std::abs(firstRankLayers("cluster.slowdown=[1,3]") - 30) <= 1);
        QVERIFY(firstRankLayers(R"(cluster.device_per_rank=["a100-80g","h100-80g"])") < 16);
    }

    void eachRankHasItsOwnDevicesMemory() {
        const Analysis mixed = analysisWith(
            R"(model=llama2-7b parallel.pp=2 training.recompute=full cluster.device_per_rank=["h100-80g","a100-40g"])");
        QVERIFY(mixed.ranks[0].peak.total > 40 && mixed.ranks[0].fits);
        QVERIFY(!mixed.ranks[1].fits);
    }

    void aBenchmarkSetsTheRateOfTheLevelThatItCrossed() {
        const Scenario job = jobWith("cluster.devices=16", {benchmarkOf(0.02)});
        const Job priced = evaluate(job).profile->estimate->job;
        VERIFY_NEAR(priced.network.time(Collective::AllGather, 1 << 30, priced.denseReplicas.all), 0.02, 1e-5);
        VERIFY_NEAR(analysisWith("cluster.devices=8", {benchmarkOf(0.02)}).stepTime,
                    analysisWith("cluster.devices=8").stepTime, 1e-12);
        QCOMPARE(loadText(calibrationProfileText({}, job.cluster)).cluster.benchmarks, job.cluster.benchmarks);
        QVERIFY(loadText(benchmarkOf(0.02, 16)).cluster.benchmarks.oneNode);
    }

    void benchmarksAreReadAsLaunchersPrintThem() {
        const std::string plain = benchmarkOf(0.02);
        std::string labelled = "Starting the job\r\n";
        for (const std::string_view line : splitAt(plain, "\n")) {
            labelled += fmt::format("[1,0]<stdout>:{}\r\n", line);
        }
        QCOMPARE(loadText(labelled).cluster.benchmarks, loadText(plain).cluster.benchmarks);
        VERIFY_CONTAINS(refusalOfText(replaced(plain, "# Collective test starting: all_gather_perf", "")),
                        "which collective");
        VERIFY_CONTAINS(refusalOfText(plain.substr(0, plain.find("  1073741824"))), "-e 1G");
        VERIFY_CONTAINS(refusalOfText(replaced(plain, "Rank  3", "")), "whole output");
    }

    void rangesAreWiderOnLessMeasuredGround() {
        const auto widthOf = [](std::string_view settings) {
            const Bracket range =
                explain(evaluate(jobWith(fmt::format("cluster.devices=64 parallel.tp=2 {}", settings))))
                    ->interval->stepTime;
            return range.high / range.low;
        };
        const double usual = widthOf("training.framework=megatron-te");
        QVERIFY(usual > 1.1 && usual < 1.35);
        QVERIFY(widthOf("training.framework=megatron-te cluster.device=h20") > usual);
        QVERIFY(widthOf("training.framework=megatron-te training.optimizer=muon") > 1.3 * usual);
        QVERIFY(!explain(evaluate(jobWith("estimator.ratio=compute-only")))->interval);
    }

    void aCloseFitIsAtRisk() {
        const Evaluation roomy = evaluate(jobWith("cluster.devices=64 parallel.tp=4"));
        QVERIFY(!explain(roomy)->interval->atRisk);
        const double needed = roomy.costs.reserve.needed(roomy.analysis.peakMemory());
        QVERIFY(
            explain(evaluate(jobWith(fmt::format("cluster.devices=64 parallel.tp=4 memory_limit={}", needed * 1.01))))
                ->interval->atRisk);
    }

    void pairedPassesOnOneStageHoldOneMicrobatch() {
        const auto peakWith = [](bool overlap) {
            return analysisWith(fmt::format("model=qwen3-30b-a3b cluster.devices=8 parallel.ep=8 "
                                            "training.framework=megatron-te training.overlap.ep={}",
                                            overlap))
                .peakMemory();
        };
        VERIFY_NEAR(peakWith(true), peakWith(false), 1e-9);
    }

    void searchMarksPlansThatItCannotTellApart() {
        const SearchResult result = search(jobWith("cluster.devices=16"), {.balancesBest = false});
        QCOMPARE(std::ranges::count_if(result.layouts, &FoundLayout::preferred), 1);
        for (const FoundLayout& layout : result.layouts) {
            QCOMPARE(layout.tied, layout.stepTime <= result.layouts[0].stepTime * (1 + shippedFit().pairError));
            QVERIFY(layout.tied || !layout.preferred);
        }
    }
};

BUBBLESCOPE_TEST(RealClustersTest)
#include "real_clusters_test.moc"
