#include "cluster/cluster_map.h"
#include "cluster/hccl/gradient_fusion.h"
#include "cluster/hccl/named_groups.h"
#include "cluster/topology.h"
#include "support/testing.h"

#include <bit>
#include <numeric>
#include <random>

using namespace bubblescope;
using namespace bubblescope::testing;

class ClusterTest : public QObject {
    Q_OBJECT

    using Groups = std::vector<std::vector<int>>;

private slots:
    void leftmostAxisVariesFastest() {
        const RankGrid grid({{"tp", 2}, {"dp", 3}, {"pp", 2}}, "tp-pp-dp", "");
        QCOMPARE(grid.groups(grid.axesOf("dp")), (Groups{{0, 4, 8}, {1, 5, 9}, {2, 6, 10}, {3, 7, 11}}));
        QCOMPARE(grid.groups(grid.axesOf("dp-tp")), (Groups{{0, 1, 4, 5, 8, 9}, {2, 3, 6, 7, 10, 11}}));
        VERIFY_CONTAINS(refusalOf([] { RankGrid({{"tp", 2}, {"dp", 2}}, "tp", "order"); }), "leaves out dp");
        VERIFY_CONTAINS(refusalOf([] { RankGrid({{"a", 2048}, {"b", 1024}}, "a-b", "order"); }), "limit");
    }

    void expertsHaveTheirOwnGrid() {
        const RankGrids grids = rankGridsOf({.dp = 4, .tp = 2, .pp = 2, .ep = 4, .expertTp = 1}, "tp-cp-dp-pp");
        QCOMPARE(grids.expert.groupOf(13, grids.expert.axesOf("ep")), (std::vector{12, 13, 14, 15}));
        QCOMPARE(grids.expert.groupOf(13, grids.expert.axesOf("dp")), (std::vector{9, 13}));
        VERIFY_CONTAINS(refusalOf([] { rankGridsOf({.dp = 2, .ep = 4}, "tp-cp-dp-pp"); }), "parallel.ep");
    }

    void symmetryAgreesWithVisitingEveryGroup() {
        std::mt19937 random(7);
        const auto size = [&] { return static_cast<int>(random() % 6) + 1; };
        for (int trial = 0; trial < 400; ++trial) {
            const RankGrid grid({{"a", size()}, {"b", size()}, {"c", size()}}, "a-b-c", "");
            const int perNode = 1 << (random() % 5);
            for (const char* name : {"a", "b", "c"}) {
                const RankGrid::Axes axis = grid.axesOf(name);
                const Groups groups = grid.groups(axis);
                const auto apart = [&](int first, int second) {
                    return std::ranges::any_of(
                        groups, [&](const auto& group) { return group[first] / perNode != group[second] / perNode; });
                };
                const int last = static_cast<int>(groups[0].size()) - 1;
                QCOMPARE(grid.membersTogether(axis, perNode) < grid.groupSize(axis), apart(0, last));
                if (last > 0) {
                    QCOMPARE(grid.shareUnits(axis, last - 1, last, perNode), !apart(last - 1, last));
                }
            }
        }
    }

    void collectivesFollowTheRingFormulas() {
        const Topology network{{{.rate = 100}, {.rate = 10}}};
        const GroupSpan node{4, {4}};
        QCOMPARE(network.time(Collective::AllGather, 400, node), 3.0);
        QCOMPARE(network.time(Collective::ReduceScatter, 400, node), 3.0);
        QCOMPARE(network.time(Collective::AllReduce, 400, node), 6.0);
        QCOMPARE(network.time(Collective::AllToAll, 400, node), 0.75);
        QCOMPARE(network.time(Collective::ParameterServer, 400, node), 24.0);
        // One member a node has one port; two have two.
        QCOMPARE(network.time(Collective::AllGather, 400, {4, {1}}), 30.0);
        QCOMPARE(network.time(Collective::AllGather, 400, {4, {2}}), 15.0);
        QCOMPARE(network.time(Collective::AllToAll, 400, {4, {2}}), 5.0);
        QCOMPARE(network.transferTime(400, 0), 4.0);
        QCOMPARE(network.transferTime(400, 1), 40.0);
        // 2(n - 1)(latency + B / (n x bandwidth)).
        QCOMPARE((Topology{{{.rate = 100, .latency = 0.5}, {.rate = 10}}}.time(Collective::AllReduce, 400, node)), 9.0);
        // Two of eight meshed devices have one link of the seven.
        QCOMPARE((Topology{{{.rate = 70, .meshPeers = 7}, {.rate = 10}}}.time(Collective::AllGather, 400, {2, {2}})),
                 20.0);
    }

    void bucketsEndWhereHcclEndsThem() {
        const std::vector<double> bytes(160, 1);
        QCOMPARE(bucketEnds({.indices = std::vector{20, 100, 159}}, bytes), (std::vector{20, 100, 159}));
        QCOMPARE(bucketEnds({.indices = std::vector{20, 500}}, bytes), (std::vector{20, 159}));
        QCOMPARE(bucketEnds({std::vector{5}, std::vector{25.0, 0.0, 75.0}}, bytes), (std::vector{39, 159}));
        const auto refusal = [](const GradientFusion& fusion) {
            Diagnostics diagnostics;
            return refusalOf([&] { checkFusion(fusion, 160, diagnostics); });
        };
        VERIFY_CONTAINS(refusal({.indices = std::vector{4, 4}}), "ascend");
        VERIFY_CONTAINS(refusal({.indices = std::vector<int>()}), "0 buckets");
        VERIFY_CONTAINS(refusal({.indices = std::vector{1, 2, 3, 4, 5, 6, 7, 8, 9}}), "9 buckets");
        VERIFY_CONTAINS(refusal({.sizes = std::vector{60.0, 30.0}}), "90%");
        QCOMPARE(refusal(defaultHcclFusion()), "");
    }

    void theSuggestedSplitBeatsEveryOther() {
        std::mt19937 random(3);
        constexpr int count = 10;
        for (int trial = 0; trial < 20; ++trial) {
            std::vector<double> readyAt(count);
            std::vector<double> sizes(count);
            std::ranges::generate(readyAt, [&] { return random() % 100; });
            std::ranges::generate(sizes, [&] { return random() % 12; });
            std::ranges::sort(readyAt);
            const auto timeOf = [&](int first, int last) {
                return std::accumulate(sizes.begin() + first, sizes.begin() + last + 1, 2.0);
            };
            double best = 1e9;
            for (unsigned ends = 1U << (count - 1); ends < 1U << count; ++ends) {
                double finish = 0;
                for (int first = 0, last = 0; last < count; ++last) {
                    if ((ends >> last & 1U) != 0) {
                        finish = std::max(finish, readyAt[last]) + timeOf(std::exchange(first, last + 1), last);
                    }
                }
                best = std::popcount(ends) <= mostFusionBuckets ? std::min(best, finish) : best;
            }
            QCOMPARE(bestFusion(readyAt, timeOf).finish, best);
        }
    }

    void namedGroupsKeepHcclsRules() {
        NamedGroups groups(16);
        groups.create({"ends", {9, 0, 8, 1}}, 8);
        QCOMPARE(groups.groupRank("ends", 8), 2);
        QCOMPARE(groups.worldRank("ends", 0), 9);
        QCOMPARE(groups.groupRank(worldGroupName, 5), 5);
        const auto creating = [&](const CustomGroup& group, int caller) {
            return refusalOf([&] { groups.create(group, caller); });
        };
        VERIFY_CONTAINS(creating({"ends", {0}}, 0), "exists");
        VERIFY_CONTAINS(creating({std::string(worldGroupName), {0}}, 0), "exists");
        VERIFY_CONTAINS(creating({std::string(128, 'x'), {0}}, 0), "127");
        VERIFY_CONTAINS(creating({"twice", {1, 1}}, 1), "twice");
        VERIFY_CONTAINS(creating({"beyond", {1, 16}}, 1), "0 to 15");
        VERIFY_CONTAINS(creating({"foreign", {1, 2}}, 3), "members");
        VERIFY_CONTAINS(refusalOf([&] { std::ignore = groups.groupRank("ends", 2); }), "not in");
        VERIFY_CONTAINS(refusalOf([&] { std::ignore = groups.worldRank("ends", 4); }), "0 to 3");
        VERIFY_CONTAINS(refusalOf([&] { groups.destroy(worldGroupName); }), "cannot be destroyed");
        groups.destroy("ends");
        QCOMPARE(creating({"ends", {0}}, 0), "");
    }

    void ascendServersWantEvenAlignedGroups() {
        QVERIFY(!ascendObjection({0, 1, 12, 13}));
        QVERIFY(!ascendObjection({0, 1, 2, 3, 4, 5, 6, 7}));
        VERIFY_CONTAINS(ascendObjection({0, 1, 8}).value(), "different numbers");
        VERIFY_CONTAINS(ascendObjection({0, 1, 2}).value(), "3 devices");
        VERIFY_CONTAINS(ascendObjection({3, 4}).value(), "0-3");
    }

    void aMapNamesTheGroupsThatCrossNodes() {
        const ClusterMap map({.groups = {{"pair", {100'001, 3}}}}, {.dp = 1024, .tp = 8, .pp = 16, .expertTp = 8},
                             "tp-cp-dp-pp");
        const std::vector<RankGroup> groups = map.groupsOf(100'001);
        QCOMPARE(map.nodes(), 16'384);
        QCOMPARE(map.pipelineRankOf(100'001), 12);
        QCOMPARE(groups.size(), 4);
        QVERIFY(groups[0].name == "tp" && !groups[0].crossesNodes());
        QVERIFY(groups[1].name == "dp" && groups[1].nodes == 1024);
        QVERIFY(groups[3].custom && groups[3].ranks[1] == 3);
    }

    void presetsAreCompleteAndCanBeEdited() {
        QVERIFY(devicePresets().size() >= 10);
        for (const DevicePreset& preset : devicePresets()) {
            const Cluster cluster{.device = preset.key};
            QCOMPARE(refusalOf([&] { requireRates(deviceOf(cluster)); }), "");
            QVERIFY(!preset.sources.empty());
        }
        const Device edited = deviceOf({.device = "H100-80G", .figures = {.hbmGib = 94}, .interNodeGbS = 25});
        QCOMPARE(edited.matrixRate, 989e12);
        QCOMPARE(edited.memoryGib, 94.0);
        QCOMPARE(edited.interNodeRate, 25e9);
        const Cluster own{.figures = {.bf16Tflops = 100}};
        VERIFY_CONTAINS(refusalOf([&] { requireRates(deviceOf(own)); }), "cluster.figures.hbm_gib");
        VERIFY_CONTAINS(refusalOf([] { deviceOf({.device = "h10-80g"}); }), "h100-80g");
    }
};

BUBBLESCOPE_TEST(ClusterTest)
#include "cluster_test.moc"
