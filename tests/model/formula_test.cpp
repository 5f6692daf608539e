#include "model/huggingface/formula.h"
#include "support/testing.h"

#include <nlohmann/json.hpp>

using namespace bubblescope;

class FormulaTest : public QObject {
    Q_OBJECT

private slots:
    void formulasHaveTheirValues() {
        const Json names = Json::parse(R"({"i": 5, "kinds": ["a", "b"], "pattern": "M*-", "sizes": {"heads": 4}})");
        const std::vector<std::pair<const char*, const char*>> cases{
            {"1 + 2 * 3 - 4", "3"},
            {"7 // 2", "3"},
            {"7 / 2", "3.5"},
            {"(i + 1) % 4", "2"},
            {"ceil(7 / 2)", "4"},
            {"absent ?? 8", "8"},
            {"absent * 2", "null"},
            {"i // 0", "null"},
            {"kinds[1]", R"("b")"},
            {"kinds[i]", "null"},
            {"pattern[1]", R"("*")"},
            {"sizes['heads']", "4"},
            {"len(kinds) + max(1, i)", "7"},
            {"i in [4, 5]", "true"},
            {"'x' if i > 5 else 'y' if not absent else 'z'", R"("y")"},
            {"'a' + ' ' + kinds[1]", R"("a b")"}};
        for (const auto& [formula, expected] : cases) {
            const Json value =
                formulaValue(formula, [&](std::string_view name) { return names.value(std::string(name), Json()); });
            QVERIFY2(value == Json::parse(expected), formula);
        }
    }
};

BUBBLESCOPE_TEST(FormulaTest)
#include "formula_test.moc"
