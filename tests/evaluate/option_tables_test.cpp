#include "base/resources.h"
#include "evaluate/evaluation.h"
#include "frameworks/option_table.h"
#include "scenario/schema.h"
#include "support/loading.h"
#include "syntax/files.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

/// The options as a file of that framework. Null leaves one out.
std::string fileWith(const std::string& table, const Json& options) {
    std::string lines;
    Json nested;
    for (const auto& item : options.items()) {
        const Json& value = item.value();
        if (value.is_null()) {
            continue;
        }
        if (table == "megatron") {
            const std::string word = value.is_string() ? value.get<std::string>() : value.dump();
            lines += fmt::format("{} {} ", item.key(), value == true ? "" : word);
        } else if (table == "torchtitan") {
            lines += fmt::format("{} = {}\n", item.key(), value.dump());
        } else {
            std::string path = '/' + item.key();
            std::ranges::replace(path, '.', '/');
            nested[Json::json_pointer(path)] = value;
        }
    }
    return lines.empty() ? nested.dump() : lines;
}

/// Empty where there are none.
std::vector<double> figuresOf(const std::string& text, const Json& settings) {
    std::vector<double> figures;
    refusalOf([&] {
        const Evaluation result = evaluate(loadText(text, settings.get<std::vector<std::string>>()));
        figures = {result.analysis.stepTime, result.costs.memoryLimit.value_or(0)};
        for (const RankAnalysis& rank : result.analysis.ranks) {
            figures.push_back(rank.peak.total);
        }
    });
    return figures;
}

} // namespace

class OptionTablesTest : public QObject {
    Q_OBJECT

    /// For each table: a `base` file, and for each priced option a value and what else it needs in the file.
    const Json m_moves = Json::parse(readTextFile(sourcePath("tests/fixtures/option_moves.json")));

private slots:
    void theNamesThatFindASettingArePricedOptionsOfRealKeys() {
        for (const std::string& name : resourceNames("options")) {
            const OptionTable table(name);
            const auto priced = table.json().at("priced").get<std::set<std::string>>();
            for (const auto& [key, options] :
                 table.json().value("finds", std::map<std::string, std::set<std::string>>())) {
                QVERIFY2(schemaOf(key).contains("description"), key.c_str());
                QVERIFY2(std::ranges::includes(priced, options), key.c_str());
            }
        }
    }

    void eachOptionHasOneFate() {
        for (const auto& item : m_moves.items()) {
            const OptionTable table(item.key());
            Json lists = Json::array({table.json().at("priced")});
            for (const Json& names : table.json().at("harmless")) {
                lists.push_back(names);
            }
            for (const Json& rule : table.json().at("unpriced")) {
                lists.push_back(rule.at("names"));
            }
            std::set<std::string> seen;
            for (const Json& list : lists) {
                for (const std::string& name : list.get<std::vector<std::string>>()) {
                    QVERIFY2(seen.insert(name).second, name.c_str());
                }
            }
        }
    }

    void eachPricedOptionMovesAFigure() {
        std::string unmoved;
        for (const auto& item : m_moves.items()) {
            const OptionTable table(item.key());
            const Json& cases = item.value();
            for (const std::string& option : table.json().at("priced").get<std::vector<std::string>>()) {
                QVERIFY2(cases.at("moves").contains(option), option.c_str());
                const Json& move = cases.at("moves").at(option);
                Json options = cases.at("base");
                options.update(move.size() > 1 ? move.at(1) : Json::object());
                const auto without = figuresOf(fileWith(item.key(), options), cases.at("settings"));
                options[option] = move.at(0);
                const auto with = figuresOf(fileWith(item.key(), options), cases.at("settings"));
                if (with.empty() || with == without) {
                    unmoved += ' ' + option;
                }
            }
        }
        QCOMPARE(unmoved.c_str(), "");
    }
};

BUBBLESCOPE_TEST(OptionTablesTest)
#include "option_tables_test.moc"
