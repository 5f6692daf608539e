#include "schedule/notation.h"
#include "simulate/memory.h"
#include "simulate/memory_moments.h"
#include "simulate/simulation.h"
#include "simulate/transfers.h"
#include "simulate/waits.h"
#include "support/random_pipeline.h"
#include "support/testing.h"

using namespace bubblescope;
using namespace bubblescope::testing;

/// What holds for every generated schedule, at random sizes and costs, with async and with blocking transfers.
class PropertiesTest : public QObject {
    Q_OBJECT

    struct Trial {
        Order order;
        StageCosts costs;
        Simulation result;
    };
    std::vector<Trial> m_trials;

    static void checkDependencies(const Trial& trial, const Waits& waits, BlockRef ref) {
        const Timeline& timeline = trial.result.timeline;
        const Block& block = timeline.at(ref);
        QVERIFY(ref.index == 0 || block.start >= timeline.at({ref.rank, ref.index - 1}).end);
        for (const BlockRef input : waits.inputsOf(ref)) {
            QVERIFY(block.start >= timeline.at(input).end + (input.rank != ref.rank ? 1.0 / 16 / 1.001 : 0));
            const auto consumers = waits.consumersOf(input);
            QVERIFY(std::ranges::find(consumers, ref) != consumers.end());
        }
    }

private slots:
    void initTestCase() {
        Random random(7);
        for (const Schedule& schedule : schedules()) {
            for (int index = 0; index < 60 && schedule.source == OrderSource::Generated; ++index) {
                OrderRequest request = randomRequest(schedule, random, index % 3 == 0 ? 4 : 1);
                request.shape.forwardOnly = index % 10 == 9;
                Trial trial{generateOrder(schedule, request), randomCosts(request.shape.placement, random)};
                trial.costs.transferMode = index % 2 == 0 ? TransferMode::Async : TransferMode::Blocking;
                trial.result = simulate(trial.order, trial.costs);
                QVERIFY2(!trial.result.deadlock, schedule.name.data());
                m_trials.push_back(std::move(trial));
            }
        }
    }

    void everyActionRunsOnceInItsOrder() {
        for (const Trial& trial : m_trials) {
            Order ran = orderOf(trial.result.timeline);
            removeTransfers(ran);
            QVERIFY(ran == trial.order);
        }
    }

    void blocksNeverOverlapAndKeepTheirDependencies() {
        for (const Trial& trial : m_trials) {
            const Waits waits(trial.result.timeline);
            for (int rank = 0; rank < std::ssize(trial.order.rows); ++rank) {
                for (int index = 0;
                     index < std::ssize(trial.result.timeline.ranks[rank].blocks) && !QTest::currentTestFailed();
                     ++index) {
                    checkDependencies(trial, waits, {rank, index});
                }
            }
        }
    }

    void breakdownsAddUp() {
        for (const Trial& trial : m_trials) {
            const Analysis& analysis = trial.result.analysis;
            double work = 0;
            for (const RankAnalysis& rank : analysis.ranks) {
                VERIFY_NEAR(rank.compute + rank.recompute + rank.communication + rank.idle.total(), analysis.stepTime,
                            1e-8);
                work += rank.compute;
            }
            VERIFY_NEAR(analysis.bubble.total(), (analysis.ranks.size() * analysis.stepTime - work) / work, 1e-9);
        }
    }

    void eachCauseIsWhatTakingItAwaySaves() {
        for (const Trial& trial : m_trials) {
            StageCosts costs = trial.costs;
            costs.transferMode = TransferMode::Async;
            std::ranges::fill(costs.transferTimes, 0);
            CellCosts mean;
            for (CellCosts& cell : costs.cells) {
                for (const auto block : {&PassCosts::forward, &PassCosts::backwardInput, &PassCosts::backwardWeight}) {
                    (cell.*block).communication = 0;
                    (mean.*block).compute += (cell.*block).compute / static_cast<double>(costs.cells.size());
                }
            }
            const double silentStep = simulate(trial.order, costs).analysis.stepTime;
            std::ranges::fill(costs.cells, mean);
            const Analysis even = simulate(trial.order, costs).analysis;
            const double meanCompute = even.ranks[0].compute;
            for (const RankAnalysis& rank : trial.result.analysis.ranks) {
                VERIFY_NEAR(rank.lost.communication, trial.result.analysis.stepTime - silentStep, 1e-8);
                VERIFY_NEAR(rank.lost.ideal, even.stepTime - meanCompute, 1e-8);
                VERIFY_NEAR(rank.lost.imbalance,
                            silentStep - even.stepTime + meanCompute - rank.compute - rank.recompute, 1e-8);
            }
        }
    }

    void memoryReturnsToStaticAndAllViewsOfThePeakAgree() {
        for (const Trial& trial : m_trials) {
            for (int rank = 0; rank < std::ssize(trial.order.rows); ++rank) {
                const auto curve = memoryCurve(trial.result.timeline, trial.costs, rank);
                const double held = trial.costs.ranks[rank].staticMemory.total();
                const double peak = trial.result.analysis.ranks[rank].peak.total;
                QCOMPARE(curve.back().memory, held);
                VERIFY_NEAR(std::ranges::max(curve, {}, &MemoryPoint::memory).memory, peak, 1e-9);
                VERIFY_NEAR(held + MemoryMoments(trial.order.rows[rank], trial.order.shape, rank)
                                       .peak(trial.costs.cells)
                                       .activations,
                            peak, 1e-9);
            }
        }
    }

    void theCriticalPathSpansTheStepWithoutSlack() {
        for (const Trial& trial : m_trials) {
            const Timeline& timeline = trial.result.timeline;
            const Waits waits(timeline);
            QCOMPARE(timeline.at(waits.criticalPath().front()).start, 0.0);
            QCOMPARE(timeline.at(waits.criticalPath().back()).end, timeline.stepTime);
            QVERIFY(std::ranges::all_of(waits.criticalPath(), [&](BlockRef block) { return waits.slack(block) == 0; }));
        }
    }

    void addedTransfersAreCompleteAndInPlace() {
        for (const Trial& trial : m_trials) {
            if (trial.order.shape.seqSplits == 1) {
                const Order listed = withTransfers(trial.order);
                QVERIFY(readOrderRows(writeOrderRows(listed)).rows == listed.rows);
            }
        }
    }
};

BUBBLESCOPE_TEST(PropertiesTest)
#include "properties_test.moc"
