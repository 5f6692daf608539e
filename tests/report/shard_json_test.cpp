#include "report/shard_json.h"
#include "support/testing.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

/// Inputs are [shape, dims_mapping] pairs on a 2 x 3 mesh. Gives each tensor's mapping, and "+" with its partial dims.
std::string inferredFor(const char* op, const char* attrs, const char* inputs) {
    Json request{{"op", op}, {"attrs", Json::parse(attrs)}, {"mesh", {2, 3}}};
    for (const Json& input : Json::parse(fmt::format("[{}]", inputs))) {
        request["inputs"].push_back({{"shape", input[0]}, {"dims_mapping", input[1]}});
    }
    std::string text;
    const std::string refusal = refusalOf([&] {
        const Json result = shardOperator(request);
        for (const char* side : {"inputs", "outputs"}) {
            text += text.empty() ? "" : "-> ";
            for (const Json& tensor : result[side]) {
                text += tensor["dims_mapping"].dump() +
                        (tensor["partial"].empty() ? "" : "+" + tensor["partial"].dump()) + ' ';
            }
        }
        text.pop_back();
    });
    return text + refusal;
}

} // namespace

class ShardJsonTest : public QObject {
    Q_OBJECT

private slots:
    void cutsMergeByLabel() {
        QCOMPARE(inferredFor("matmul", "{}", "[[12,6],[[0],[]]], [[6,18],[[1],[]]]"),
                 "[[0],[1]] [[1],[]] -> [[0],[]]+[1]");
        // The larger label takes a disputed mesh dim.
        QCOMPARE(inferredFor("matmul", "{}", "[[12,6],[[0],[]]], [[6,18],[[],[0]]]"), "[[],[]] [[],[0]] -> [[],[0]]");
        QCOMPARE(inferredFor("matmul", "{}", "[[6],[[1]]], [[6,18],[[],[0]]]"), "[[1]] [[1],[0]] -> [[0]]+[1]");
        // Lists join with the one of more shards first, and lose their last dim if the product does not divide.
        QCOMPARE(inferredFor("elementwise", "{}", "[[12],[[0]]], [[12],[[1]]]"), "[[1,0]] [[1,0]] -> [[1,0]]");
        QCOMPARE(inferredFor("elementwise", "{}", "[[9],[[0]]], [[9],[[1]]]"), "[[1]] [[1]] -> [[1]]");
        QCOMPARE(inferredFor("elementwise", "{}", "[[4,1],[0,-1]], [[6],[1]]"), "[[0],[]] [[1]] -> [[0],[1]]");
    }

    void attributesAreReadOrNamed() {
        const auto resultOf = [](const char* op, const Json& attrs, const Json& left, const Json& right) {
            return shardOperator(
                {{"op", op}, {"attrs", attrs}, {"mesh", {2}}, {"inputs", {{{"shape", left}}, {{"shape", right}}}}});
        };
        VERIFY_CONTAINS(resultOf("matmul", {{"transy", true}}, {4, 4}, {4, 4})["diagnostics"].dump(),
                        "Did you mean 'trans_y'");
        VERIFY_CONTAINS(resultOf("concat", {{"axis", 0}}, {4, 4}, {4, 5})["diagnostics"].dump(), "could not run");
        const Json strided =
            resultOf("conv2d", {{"strides", 2}, {"paddings", {3, 3}}}, {8, 3, 224, 224}, {64, 3, 7, 7});
        QCOMPARE(strided["outputs"][0]["shape"].dump(), "[8,64,112,112]");
        VERIFY_CONTAINS(inferredFor("split", R"({"sections":[9,-1]})", "[[4],[[]]]"), "at least 1");
    }

    void eachOperatorKeepsItsOwnRule() {
        const char* cut = "[[4,6,8],[[0],[1],[]]]";
        QCOMPARE(inferredFor("softmax", R"({"axis":1})", cut), "[[0],[],[]] -> [[0],[],[]]");
        QCOMPARE(inferredFor("rms_norm", "{}", cut), "[[0],[1],[]] -> [[0],[1],[]] [[0],[1]]");
        QCOMPARE(inferredFor("layer_norm", R"({"begin_norm_axis":1})", cut), "[[0],[],[]] -> [[0],[],[]] [[0]] [[0]]");
        QCOMPARE(inferredFor("reduction", R"({"axis":[1]})", cut), "[[0],[1],[]] -> [[0],[]]+[1]");
        QCOMPARE(inferredFor("transpose", R"({"perm":[2,0,1]})", cut), "[[0],[1],[]] -> [[],[0],[1]]");
        QCOMPARE(inferredFor("reshape", R"({"shape":[0,3,-1]})", cut), "[[0],[1],[]] -> [[0],[1],[]]");
        QCOMPARE(inferredFor("reshape", R"({"shape":[24,8]})", cut), "[[0],[],[]] -> [[0],[]]");
        QCOMPARE(inferredFor("flatten", R"({"start_axis":0,"stop_axis":1})", cut), "[[0],[],[]] -> [[0],[]]");
        QCOMPARE(inferredFor("split", R"({"num":2,"axis":0})", cut), "[[],[1],[]] -> [[],[1],[]] [[],[1],[]]");
        QCOMPARE(inferredFor("default_data_parallel", "{}", cut), "[[0],[],[]] -> [[0],[],[]]");
        QCOMPARE(inferredFor("top_k", "{}", cut), "[[],[],[]] -> [[],[],[]]");
        QCOMPARE(inferredFor("concat", R"({"axis":0})", "[[4,6],[[0],[1]]], [[2,6],[[],[]]]"),
                 "[[],[1]] [[],[1]] -> [[],[1]]");
        QCOMPARE(inferredFor("embedding", "{}", "[[4],[[0]]], [[9,8],[[1],[]]]"), "[[0]] [[1],[]] -> [[0],[]]+[1]");
        QCOMPARE(inferredFor("conv2d", "{}", "[[4,6,8,8],[[],[1],[0],[]]], [[2,6,3,3],[[],[],[],[]]]"),
                 "[[],[1],[],[]] [[],[1],[],[]] -> [[],[],[],[]]+[1]");
        QCOMPARE(inferredFor("cross_entropy_with_softmax", "{}", "[[4,9],[[0],[1]]], [[4,1],[[],[]]]"),
                 "[[0],[1]] [[0],[]] -> [[0],[1]] [[0],[]]");
        VERIFY_CONTAINS(
            inferredFor("flash_attention", "{}",
                        "[[2,8,3,4],[[],[0],[1],[]]], [[2,8,3,4],[[],[],[],[]]], [[2,8,3,4],[[],[],[],[]]]"),
            "-> [[],[],[1],[]] [[],[1],[],[]] [[],[1],[]] [[]]");
    }

    void badRequestsAreRefused() {
        VERIFY_CONTAINS(inferredFor("softmax", "{}", "[[4,6],[[0],[0]]]"), "used twice");
        VERIFY_CONTAINS(inferredFor("softmax", "{}", "[[4,6],[[2],[]]]"), "does not exist");
        VERIFY_CONTAINS(inferredFor("softmax", "{}", "[[4,6],[[0]]]"), "one list for each dim");
        VERIFY_CONTAINS(inferredFor("softmax", R"({"axis":2})", "[[4,6],[[],[]]]"), "no axis 2");
        VERIFY_CONTAINS(inferredFor("matmul", "{}", "[[4,6],[[],[]]]"), "takes 2 tensors");
        VERIFY_CONTAINS(inferredFor("transpose", R"({"perm":[0,0]})", "[[4,6],[[],[]]]"), "each dim once");
        VERIFY_CONTAINS(inferredFor("embedding", R"({"sparse":true})", "[[4],[[]]], [[9,8],[[1],[]]]"), "vocabulary");
        VERIFY_CONTAINS(inferredFor("default_data_parallel", "{}", "[[6],[[0]]], [[6],[[1]]]"), "different mesh dims");
    }
};

BUBBLESCOPE_TEST(ShardJsonTest)
#include "shard_json_test.moc"
