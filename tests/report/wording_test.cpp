#include "report/report.h"
#include "report/result_json.h"
#include "report/verdict.h"
#include "support/testing.h"

#include <nlohmann/json.hpp>

namespace bubblescope {

class WordingTest : public QObject {
    Q_OBJECT

    static std::shared_ptr<const Evaluation> unevenAndTooLarge() {
        return std::make_shared<const Evaluation>(evaluate(testing::scenarioOf(
            R"({"parallel":{"pp":2,"microbatches":8},"stages":{"forward":[1,2]},"memory_limit":1})")));
    }

    static std::string paragraphsOf(const Report& report) {
        std::string text;
        for (const Report::Part& part : report.parts) {
            text += std::holds_alternative<Paragraph>(part) ? std::get<Paragraph>(part).text() + '\n' : "";
        }
        return text;
    }

private slots:
    void everyOutputCarriesTheConclusion() {
        const auto evaluation = unevenAndTooLarge();
        const std::string conclusion = conclusionOf(*evaluation);
        VERIFY_CONTAINS(conclusion, "imbalance, at 20.6% of the step: rank 1 works 12 longer");
        VERIFY_CONTAINS(verdictOf(*evaluation), "for 2 micro-batches in flight. " + conclusion);
        VERIFY_CONTAINS(paragraphsOf(terminalReport(*evaluation, {})), conclusion);
        VERIFY_CONTAINS(paragraphsOf(documentReport({evaluation}, {})), conclusion);
        QCOMPARE(resultJson(*evaluation)["summary"].get<std::string>(), conclusion);
    }

    void tilesAndLinesGiveTheSameFigures() {
        const Figures figures = headlineFigures(*unevenAndTooLarge());
        QCOMPARE(figures.tiles.size(), 3U);
        QCOMPARE(figures.lines.size(), 3U);
        for (std::size_t index = 0; index < figures.tiles.size(); ++index) {
            VERIFY_CONTAINS(figures.lines[index].text(), figures.tiles[index].value);
        }
        QCOMPARE(figures.tiles[2].note, "on rank 0; does not fit in 1");
        QCOMPARE(figures.lines[2].text(), "peak memory  2 of 1, does not fit");
        QVERIFY(figures.tiles[2].alarming && figures.lines[2].phrases.back().second == Tone::Alarm);
    }
};

BUBBLESCOPE_TEST(WordingTest)

} // namespace bubblescope

#include "wording_test.moc"
