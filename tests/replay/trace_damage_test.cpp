#include "base/random.h"
#include "replay/measured_findings.h"
#include "replay/trace_samples.h"
#include "trace/trace_export.h"

#include <nlohmann/json.hpp>

#include <cmath>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

constexpr std::string_view threeRanks = R"({"parallel":{"pp":3,"microbatches":4},"stages":{"forward":10}})";

Json soundEvents() {
    return Json::parse(timerTrace(seenBlocks(threeRanks, 3)));
}

/// The refusal, or else the warnings.
std::string complaintsAbout(const Json& trace) {
    const TraceFolder folder;
    folder.write("t.json", trace.dump());
    std::string text;
    const std::string refusal = refusalOf([&] {
        for (const Diagnostic& diagnostic : folder.open().diagnostics) {
            text += diagnostic.message;
        }
    });
    return text + refusal;
}

} // namespace

class TraceDamageTest : public QObject {
    Q_OBJECT

private slots:
    void eventsWithoutUsableTimesAreNamed() {
        QCOMPARE(complaintsAbout(soundEvents()), "");
        for (const auto& [key, value] :
             {std::pair<const char*, Json>{"ts", nullptr}, {"dur", nullptr}, {"dur", -5}, {"ts", 1.7e18}}) {
            Json events = soundEvents();
            events[30][key] = value;
            VERIFY_CONTAINS(complaintsAbout(events), "Left out: 1 event, such as");
            for (Json& event : events) {
                event[key] = value;
            }
            VERIFY_CONTAINS(complaintsAbout(events), "no pipeline events with times. Left out: 72 events");
        }
    }

    void repeatedEventsAreNotTakenForMicrobatches() {
        Json events = soundEvents();
        const Json again = events;
        events.insert(events.end(), again.begin(), again.end());
        VERIFY_CONTAINS(complaintsAbout(events), "runs one block inside another");
    }

    void aProcessNumberMayHaveAPoint() {
        Json events = soundEvents();
        for (Json& event : events) {
            event["pid"] = event["pid"].get<double>();
        }
        const TraceFolder folder;
        folder.write("t.json", events.dump());
        QCOMPARE(folder.open().layout.pp(), 3);
    }

    void aReplayThatMissesSaysSo() {
        Json events = Json::parse(timerTrace(seenBlocks(threeRanks, 1)));
        events[7]["ts"] = events[7]["ts"].get<double>() + 1e5;
        VERIFY_CONTAINS(complaintsAbout(events), "leave much out");
    }

    void limitsAreRefusedByName() {
        VERIFY_CONTAINS(complaintsAbout({{"distributedInfo", {{"world_size", limits::devices + 1}}},
                                         {"traceEvents", soundEvents()}}),
                        "past the limit of 1048576 devices");
        Json ranks = Json::array();
        for (int rank = 0; rank <= limits::pipelineRanks; ++rank) {
            ranks.push_back({{"ph", "X"}, {"name", "forward-compute"}, {"pid", rank}, {"ts", rank}, {"dur", 1}});
        }
        VERIFY_CONTAINS(complaintsAbout(ranks), "past the limit of 4096");
        const TraceFolder folder;
        folder.write("t.json", jsonList(std::vector<std::string>(100'001, R"({"ph":"B"})")));
        VERIFY_CONTAINS(folder.refusal(), "begin and do not end");
    }

    void aTraceTooLargeToOpenIsNotWritten() {
        Timeline timeline;
        timeline.ranks.emplace_back().transfers.resize(10'000'001);
        VERIFY_CONTAINS(refusalOf([&] { chromeTraceText(timeline, ""); }), "fewer micro-batches");
    }

    void damagedTracesAreRefusedOrGiveFiniteFigures() {
        const Json values{0, -1, 0.5, 4096, 0x1p31, 0x1p53, 1e17, -1e17, 1e308, 1e-300, nullptr, "x"};
        const std::array keys{"/ts", "/dur", "/pid", "/tid", "/args/step", "/args/mb_id", "/args/chunk"};
        const Json sound = soundEvents();
        const TraceFolder folder;
        Random random(10);
        int accepted = 0;
        for (int trial = 0; trial < 100; ++trial) {
            Json events = sound;
            for (int count = random.between(1, 3); count > 0; --count) {
                Json& event = events[random.below(static_cast<int>(events.size()))];
                const Json::json_pointer key(keys[random.below(keys.size())]);
                event[key] = values[random.below(static_cast<int>(values.size()))];
            }
            folder.write("t.json", events.dump());
            refusalOf([&] {
                const Evaluation replay = folder.open();
                QVERIFY(std::isfinite(replay.analysis.bubble.total()) && replay.analysis.stepTime > 0);
                QVERIFY(std::isfinite(replay.measured->analysis.bubble.total()));
                ++accepted;
            });
        }
        QVERIFY(accepted > 40);
    }

    void idleTimeIsExplainedInWords() {
        const TraceFolder folder;
        folder.write("t.json", soundEvents().dump());
        // (p - 1) / (m + p - 1), and with twice the micro-batches (10 / 8) / (6 / 4) of the time for each.
        VERIFY_CONTAINS(measuredFindings(folder.open())[0].text, "lose 33.3% of the step: 33.3% to the schedule");
        VERIFY_CONTAINS(measuredFindings(folder.open({"parallel.microbatches=8"}))[0].text,
                        "For each micro-batch, that is 16.7% shorter than measured");
    }
};

BUBBLESCOPE_TEST(TraceDamageTest)
#include "trace_damage_test.moc"
