#include "base/resources.h"
#include "optimize/search/bounds.h"
#include "optimize/search/search.h"
#include "support/random_pipeline.h"
#include "support/testing.h"

#include <set>

using namespace bubblescope;
using namespace bubblescope::testing;

class SearchTest : public QObject {
    Q_OBJECT

    static Scenario smallJob(double memoryLimit, int experts = 0) {
        Scenario scenario = scenarioOf(
            R"({"model":{"layers":8,"hidden":2048,"heads":16,"vocab":64000,"tied_embeddings":true},"training":{"seq_len":2048,"global_batch":16},
            "cluster":{"device":"a100-40g","devices":8,"devices_per_node":2},"search":{"results":3,"micro_batch":[1,2],"zero_stage":[1,3],"tp":[1,2],"cp":[1]}})");
        scenario.model->experts = experts;
        scenario.memoryLimit = memoryLimit;
        return scenario;
    }

private slots:
    void pruningDropsNothingThatWouldBeListed() {
        for (const auto& [limit, experts] : {std::pair{40.0, 0}, {7.0, 0}, {12.0, 4}}) {
            const SearchResult pruned = search(smallJob(limit, experts), {.balancesBest = false});
            const SearchResult whole = search(smallJob(limit, experts), {.prunes = false, .balancesBest = false});
            QVERIFY(!whole.layouts.empty() && pruned.simulated < whole.simulated);
            QCOMPARE(pruned.evaluated, whole.evaluated);
            QCOMPARE(pruned.layouts.size(), whole.layouts.size());
            for (std::size_t index = 0; index < whole.layouts.size(); ++index) {
                QCOMPARE(pruned.layouts[index].stepTime, whole.layouts[index].stepTime);
            }
        }
    }

    void boundsNeverExceedTheSimulation() {
        Random random(9);
        for (const Schedule& schedule : schedules()) {
            for (int trial = 0; trial < 40 && schedule.source == OrderSource::Generated; ++trial) {
                const OrderRequest request = randomRequest(schedule, random, trial % 4 == 0 ? 3 : 1);
                StageCosts costs = randomCosts(request.shape.placement, random);
                for (CellCosts& cell : costs.cells) {
                    // From far less traffic than compute could hide to far more.
                    for (BlockCost* block : {&cell.forward, &cell.backwardInput}) {
                        block->hideable = (trial % 3) * 8 * random.unit();
                        block->communication += block->hideable;
                    }
                }
                for (RankCosts& rank : costs.ranks) {
                    rank.buckets = {{0, 0.5, 4 * random.unit()}, {0, 1, random.unit()}, {.time = random.unit()}};
                    rank.optimizerTime = random.unit();
                }
                const PipelineChoice pipeline{&schedule, request.shape};
                const Warmup warmup = warmupOf(pipeline, request.groupSize);
                const Analysis analysis = simulate(generateOrder(schedule, request), costs).analysis;
                QVERIFY2(stepTimeBound(pipeline, warmup, costs) <= analysis.stepTime + 1e-9, schedule.name.data());
                QVERIFY2(memoryBound(pipeline, warmup, costs) <= analysis.peakMemory() + 1e-9, schedule.name.data());
            }
        }
    }

    void resultsReproduceAndKeepThePins() {
        Scenario scenario = smallJob(10);
        scenario.parallel.pp = 4;
        scenario.training.recompute = RecomputePolicy::Full;
        const SearchResult result = search(scenario);
        QVERIFY(result.layouts.front().onParetoFront);
        QVERIFY(std::ranges::is_sorted(result.layouts, {}, &FoundLayout::stepTime));
        for (const FoundLayout& layout : result.layouts) {
            const Evaluation again = evaluate(layout.scenario);
            QVERIFY(again.analysis.fits && again.layout.pp() == 4 && again.layout.devices() == 8);
            QCOMPARE(again.analysis.stepTime, layout.stepTime);
            QCOMPARE(again.plan[1][RecomputeMode::Full], again.plan[1].layers());
        }
    }

    void aLayoutIsListedAgainOnlyForLessMemory() {
        for (const double limit : {6.0, 8.0, 10.0, 40.0}) {
            Scenario scenario = smallJob(limit);
            scenario.parallel.pp = 4;
            scenario.parallel.schedule = "1f1b";
            std::set<int> seenTp;
            for (const FoundLayout& layout : search(scenario).layouts) {
                QVERIFY(seenTp.insert(*layout.scenario.parallel.tp).second || layout.onParetoFront);
            }
            QVERIFY(!seenTp.empty());
        }
    }

    void theRecommendedLayoutIsThePreferredOneElseTheFirst() {
        SearchResult result{.layouts = std::vector<FoundLayout>(3)};
        QCOMPARE(result.recommended(), 0U);
        result.layouts[2].preferred = true;
        QCOMPARE(result.recommended(), 2U);
    }

    void saysWhatWouldHelpWhenNothingFits() {
        const SearchResult result = search(smallJob(1));
        QVERIFY(result.layouts.empty());
        VERIFY_CONTAINS(result.diagnostics.at(0).message, "over the limit of 1 GiB on rank");
    }

    void aGraphKeepsTheMicroBatchOfItsInputs() {
        Scenario scenario = scenarioOf(*resource("examples", "convnet"));
        scenario.search.free = true;
        const SearchResult result = search(scenario, {.balancesBest = false});
        QCOMPARE(*result.layouts.at(0).scenario.training.microBatch, scenario.graph->inputShapes[0][0]);
        scenario.search.microBatch = {1, 2};
        VERIFY_CONTAINS(refusalOf([&] { search(scenario); }), "cannot vary for a graph");
    }

    void saysWhenTheOriginalDoesNotFit() {
        Scenario scenario = smallJob(8);
        scenario.parallel.pp = 1;
        scenario.parallel.tp = 1;
        scenario.search.free = true;
        const SearchResult result = search(scenario, {.balancesBest = false});
        VERIFY_CONTAINS(result.summary(), ", which does not fit.");
        VERIFY_CONTAINS(result.trust, "Four of five");
    }

    void saysWhenTheTimeLimitCutItShort() {
        Scenario scenario = smallJob(40);
        scenario.search.results = 1000;
        const SearchResult result = search(scenario, {.balancesBest = false, .timeLimit = 0});
        VERIFY_CONTAINS(result.diagnostics.back().message, "a faster layout may exist");
    }

    void stopsWhenCancelled() {
        const std::stop_source source;
        const Progress cancelling{source.get_token(), [&](double, const std::string&) { source.request_stop(); }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, search(smallJob(10), {.progress = cancelling}));
    }

    void axesTakeListsAndRanges() {
        QCOMPARE(withSearchValues({}, "pp", "2..4, 8").search.pp, (std::vector{2, 3, 4, 8}));
        VERIFY_CONTAINS(refusalOf([] { withSearchValues({}, "pp", "4..2"); }), "is not a range");
        VERIFY_CONTAINS(refusalOf([] { withSearchValues({}, "dp", "1,024"); }), "commas inside its numbers");
        VERIFY_CONTAINS(refusalOf([] { withSearchValues({}, "ppp", "1"); }), "Did you mean 'pp'?");
    }
};

BUBBLESCOPE_TEST(SearchTest)
#include "search_test.moc"
