#include "evaluate/order_trial.h"
#include "scenario/layering.h"
#include "schedule/notation.h"
#include "support/testing.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <random>

namespace bubblescope {

class OrderTrialTest : public QObject {
    Q_OBJECT

    static Evaluation pipeline(const std::string& schedule, int ranks, int chunks, int microbatches) {
        return evaluate(layered(
            {}, {{"parallel", {{"pp", ranks}, {"vpp", chunks}, {"microbatches", microbatches}, {"schedule", schedule}}},
                 {"stages", {{"forward", 1}}},
                 {"p2p", {{"time", 0.1}}}}));
    }

    static std::string rowText(const Order& order, int rank) {
        std::vector<std::string> names;
        for (const Action action : order.rows[rank]) {
            names.push_back(actionName(action, 1));
        }
        return fmt::format("{}", fmt::join(names, " "));
    }

private slots:
    void movesSplitsAndJoins() {
        using enum OrderEdit::Kind;
        const Order order = editableOrder(pipeline("1f1b", 2, 1, 3));
        QCOMPARE(rowText(order, 0), "0F0 0F1 0B0 0F2 0B1 0B2");
        QCOMPARE(rowText(edited(order, {Move, 0, {3}, -1}), 0), "0F0 0F1 0F2 0B0 0B1 0B2");
        QCOMPARE(rowText(edited(order, {Move, 0, {2, 4}, 9}), 0), "0F0 0F1 0F2 0B2 0B0 0B1");
        const Order split = edited(order, {Split, 0, {1, 2}});
        QCOMPARE(rowText(split, 0), "0F0 0F1 0I0 0W0 0F2 0B1 0B2");
        QCOMPARE(rowText(edited(split, {Move, 0, {3}, -2}), 0), rowText(split, 0));
        QCOMPARE(rowText(edited(edited(split, {Move, 0, {3}, 2}), {Join, 0, {5}}), 0), rowText(order, 0));
    }

    void anEditIsRepeatedForEveryMicrobatch() {
        const Order order = editableOrder(pipeline("1f1b", 2, 1, 4));
        QCOMPARE(rowText(edited(order, forAllMicrobatches(order, {OrderEdit::Kind::Move, 0, {3}, -1})), 0),
                 "0F0 0F1 0F2 0B0 0F3 0B1 0B2 0B3");
        QCOMPARE(rowText(edited(order, forAllMicrobatches(order, {OrderEdit::Kind::Split, 1, {1}})), 1),
                 "1F0 1I0 1W0 1F1 1I1 1W1 1F2 1I2 1W2 1F3 1I3 1W3");
    }

    void exactlyTheValidPlacesRunAndATrialEqualsTheSavedOrder() {
        std::mt19937 random(18);
        for (const auto& [schedule, chunks] :
             {std::pair("1f1b", 1), {"interleaved", 2}, {"zb-h1", 1}, {"zbv", 2}, {"dualpipev", 2}}) {
            const Evaluation base = pipeline(schedule, 4, chunks, 8);
            const Order order = editableOrder(base);
            VERIFY_NEAR(evaluate(withOrder(base.scenario, order)).analysis.stepTime, base.analysis.stepTime, 1e-9);
            for (int trial = 0; trial < 12; ++trial) {
                const auto rank = static_cast<int>(random() % 4);
                const auto blocks = static_cast<int>(blockStarts(order.rows[rank]).size());
                OrderEdit move{OrderEdit::Kind::Move, rank, {static_cast<int>(random() % blocks)}};
                const auto [least, most] = validOffsets(order, move).value();
                for (move.offset = -move.blocks[0]; move.blocks[0] + move.offset < blocks; ++move.offset) {
                    QCOMPARE(!tryOrder(base, edited(order, move)).deadlock,
                             move.offset >= least && move.offset <= most);
                }
                move.offset = trial % 2 == 0 ? least : most;
                const Evaluation saved = evaluate(withOrder(base.scenario, edited(order, move)));
                const Evaluation tried = tryOrder(base, edited(order, move));
                QCOMPARE(saved.analysis.stepTime, tried.analysis.stepTime);
                QCOMPARE(saved.analysis.peakMemory(), tried.analysis.peakMemory());
            }
        }
    }

    void movingAStuckActionAheadEndsTheDeadlock() {
        const Evaluation base = pipeline("1f1b", 2, 1, 3);
        const Order stuck = edited(editableOrder(base), {OrderEdit::Kind::Move, 1, {4}, -3});
        const Deadlock deadlock = tryOrder(base, stuck).deadlock.value();
        for (std::size_t index = 0; index < deadlock.cycle.size(); ++index) {
            QVERIFY(!tryOrder(base, edited(stuck, moveAhead(stuck, deadlock, index).value())).deadlock);
        }
    }
};

BUBBLESCOPE_TEST(OrderTrialTest)

} // namespace bubblescope

#include "order_trial_test.moc"
