#include "base/text.h"
#include "graph/flexflow/flexflow_graph.h"
#include "graph/flexflow/flexflow_types.h"
#include "graph/sharding/propagation.h"
#include "support/testing.h"

#include <random>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

std::vector<std::string> wordsOf(std::string_view text, std::string_view separator) {
    std::vector<std::string> words;
    for (const std::string_view word : splitAt(text, separator)) {
        if (!trimmed(word).empty()) {
            words.emplace_back(trimmed(word));
        }
    }
    return words;
}

/// Nodes as "name / OP / inputs / fields", after an input x.
GraphInput graphInputOf(const std::vector<std::int64_t>& shape, const std::vector<std::string>& lines) {
    GraphInput input{{{.name = "x", .op = "INPUT", .line = 1}}, {shape}};
    for (const std::string& line : lines) {
        std::vector<std::string> parts = wordsOf(line, "/");
        parts.resize(4);
        input.nodes.push_back({parts[0], parts[1], wordsOf(parts[2], " "), wordsOf(parts[3], ";"),
                               static_cast<int>(input.nodes.size()) + 1});
    }
    return input;
}

ImportedGraph importOf(const GraphInput& input) {
    Diagnostics diagnostics;
    return importedGraphOf(input, DataType::Half, true, diagnostics);
}

std::string resultOfNodes(const std::vector<std::int64_t>& shape, const std::vector<std::string>& lines) {
    std::string result;
    const std::string refusal =
        refusalOf([&] { result = shapeText(importOf(graphInputOf(shape, lines)).outputShape); });
    return result + refusal;
}

} // namespace

class FlexFlowGraphTest : public QObject {
    Q_OBJECT

private slots:
    void shapesFollowEachOperator() {
        const std::vector<std::int64_t> image{2, 6, 9, 9};
        const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
            {{"y / CONV2D / x / 4;3;5;2;1;1;0;11;2;1"}, "[2, 4, 5, 5]"},
            {{"y / 2013 / x / 2;2;0;POOL_AVG;10"}, "[2, 6, 4, 4]"},
            {{"y / flat / x"}, "[2, 486]"},
            {{"y / CONCAT / x x x / 1"}, "[2, 18, 9, 9]"},
            {{"s / SPLIT / x / 1", "a / GETITEM / s / 0", "b / GETITEM / s / 1", "y / ADD / a b"}, "[2, 3, 9, 9]"},
            {{"y / TRANSPOSE / x / 1;-1"}, "[2, 9, 9, 6]"},
            {{"y / PERMUTE / x / 3;0;1;2"}, "[9, 2, 6, 9]"},
            {{"y / MEAN / x / -1;True"}, "[2, 6, 9, 1]"},
            {{"m / MEAN / x / 1", "u / UNSQUEEZE / m / 0", "y / EXPAND / u / 5;-1;9;9"}, "[5, 2, 9, 9]"},
            {{"y / GETITEM / x / (slice(None, None, None), 0, slice(1, -1, 2), None)"}, "[2, 4, 1, 9]"},
            {{"y / GETITEM / x / ..., :4"}, "[2, 6, 9, 4]"},
            {{"s / GETATTR / x / shape", "c / GETITEM / s / 1", "h / SCALAR_FLOORDIV / c / 2", "y / VIEW / x / -1;h"},
             "[324, 3]"},
            {{"y / RELU / z"}, "input 'z' is no node"},
            {{"y / EMBEDDING / x / 100;16"}, "[2, 6, 9, 9, 16]"},
            {{"y / EMBEDDING / x / 100;16;AGGR_MODE_SUM"}, "[2, 6, 9, 16]"},
            {{"y / BATCH_MATMUL / x x"}, "[2, 6, 9, 9]"},
            {{"r / RESHAPE / x / 2;-1;18", "y / MULTIHEAD_ATTENTION / r / 12;3"}, "[2, 27, 12]"},
            {{"y / MSELOSS / x"}, "[1]"},
        };
        for (const auto& [lines, expected] : cases) {
            VERIFY_CONTAINS(resultOfNodes(image, lines), expected);
        }
    }

    void aGroupedConvolutionCountsItsOwnChannels() {
        const Graph graph =
            importOf(graphInputOf({2, 6, 9, 9}, {"y / CONV2D / x / 4;3;3;1;1;0;0;10;2;1", "n / BATCH_NORM / y"})).graph;
        QCOMPARE(graph.parameters(), 4.0 * 3 * 9 + 4 + 8);
        QCOMPARE(graph.flopsOf(graph.operators()[1]), 2.0 * (2 * 4 * 7 * 7) * (3 * 9));
    }

    void typesAreKnownByNameAndCode() {
        for (const FlexFlowOperator& type : flexFlowOperators()) {
            QCOMPARE(findFlexFlowOperator(lowerCase(type.name)), &type);
            QCOMPARE(findFlexFlowOperator(std::to_string(type.code)), &type);
        }
        QCOMPARE(flexFlowName(FlexFlowEnum::Activation, "ActiMode.AC_MODE_GELU"), "GELU");
        QCOMPARE(flexFlowName(FlexFlowEnum::Metric, "1016"), "ROOT_MEAN_SQUARED_ERROR");
        QCOMPARE(flexFlowName(FlexFlowEnum::Loss, "51"), "SPARSE_CATEGORICAL_CROSSENTROPY");
        QCOMPARE(flexFlowDataType("43"), DataType::Int64);
    }

    void badGraphsAreRefusedByNodeAndLine() {
        VERIFY_CONTAINS(resultOfNodes({4, 8}, {"a / ADD / x b", "b / RELU / a"}),
                        "line 2, node 'a': it lies on a cycle, a <- b <- a");
        VERIFY_CONTAINS(resultOfNodes({4, 8}, {"a / RELUU / x"}), "line 2, node 'a': unknown operator 'RELUU'");
        VERIFY_CONTAINS(resultOfNodes({4, 8}, {"a / LINEAR / x / 5;10;1", "b / ADD / x a"}),
                        "line 3, node 'b': the shapes [4, 8] and [4, 5]");
        VERIFY_CONTAINS(resultOfNodes({4, 8}, {"a / LINEAR / x / 5;15;1"}), "'15' is no activation");
        VERIFY_CONTAINS(resultOfNodes({4, 8}, {"a / LINEAR / x / 5"}), "takes 3 fields");
        VERIFY_CONTAINS(resultOfNodes({4, 8}, {"x / RELU / x"}), "already taken");
        GraphInput shapeless = graphInputOf({}, {});
        shapeless.inputShapes.clear();
        VERIFY_CONTAINS(refusalOf([&] { importOf(shapeless); }),
                        "graph.input_shapes: has 0 shapes, but the graph has 1 input (x)");
    }

    void lossyExportsAreWarnedOf() {
        Diagnostics diagnostics;
        const GraphInput input = graphInputOf(
            {2, 64, 5, 5}, {"p / POOL2D / x / 3;1;0;31;10", "s / SPLIT / p / 32", "t / ATTRIBUTE", "y / ADD / s s t"});
        QCOMPARE(shapeText(importedGraphOf(input, DataType::Half, true, diagnostics).outputShape), "[2, 32, 3, 3]");
        QCOMPARE(diagnostics.size(), 3);
        VERIFY_CONTAINS(diagnostics[0].message, "adaptive");
        VERIFY_CONTAINS(diagnostics[1].message, "chunk size");
        VERIFY_CONTAINS(diagnostics[2].message, "no shape");
    }

    void randomGraphsAreRefusedOrPlacedWithinTheirShapes() {
        std::mt19937 random(11);
        const std::array fields{"0", "1", "2", "4", "-1", "10", "30", "shape", "T", ":1", "None", "1e30"};
        int accepted = 0;
        for (int trial = 0; trial < 6000; ++trial) {
            GraphInput input = graphInputOf(std::vector<std::int64_t>(random() % 5, 4), {});
            for (int added = 0; added < 2; ++added) {
                GraphNode node{"n" + std::to_string(added),
                               std::string(flexFlowOperators()[random() % flexFlowOperators().size()].name)};
                std::generate_n(std::back_inserter(node.inputs), random() % 2 + 1,
                                [&] { return input.nodes[random() % input.nodes.size()].name; });
                std::generate_n(std::back_inserter(node.arguments), random() % 5,
                                [&] { return fields[random() % fields.size()]; });
                input.nodes.push_back(node);
            }
            ImportedGraph imported;
            if (!refusalOf([&] { imported = importOf(input); }).empty()) {
                continue;
            }
            ++accepted;
            const Propagation placed = propagate(imported.graph, {2});
            for (std::size_t tensor = 0; tensor < placed.tensors.size(); ++tensor) {
                QCOMPARE(placed.tensors[tensor].dims.size(), imported.graph.tensors()[tensor].shape.size());
            }
        }
        QVERIFY(accepted > 500);
    }
};

BUBBLESCOPE_TEST(FlexFlowGraphTest)
#include "flexflow_graph_test.moc"
