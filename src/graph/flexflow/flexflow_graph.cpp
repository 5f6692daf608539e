#include "graph/flexflow/flexflow_graph.h"

#include "base/text.h"
#include "graph/flexflow/flexflow_node.h"
#include "graph/flexflow/node_order.h"
#include "graph/with_key.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace bubblescope {
namespace {

const FlexFlowOperator& operatorOfNode(const GraphNode& node) {
    const FlexFlowOperator* type = findFlexFlowOperator(node.op);
    if (type == nullptr) {
        std::vector<std::string> known;
        for (const FlexFlowOperator& other : flexFlowOperators()) {
            known.emplace_back(other.name);
        }
        refuse("graph.nodes", "{}: unknown operator '{}'. {}", nodeLocation(node), excerpt(node.op),
               suggestion(node.op, known));
    }
    return *type;
}

class GraphImport {
public:
    GraphImport(const GraphInput& input, DataType type, Diagnostics& diagnostics)
        : m_input(input), m_type(type), m_links(nodeOrderOf(input.nodes)), m_diagnostics(diagnostics),
          m_shapeOfNode(input.nodes.size(), -1) {
        for (const GraphNode& node : input.nodes) {
            m_types.push_back(&operatorOfNode(node));
        }
        assignShapes();
    }

    ImportedGraph build(bool withLoss) && {
        std::optional<int> output;
        for (const int index : m_links.order) {
            const GraphNode& node = m_input.nodes[index];
            const FlexFlowOperator& type = *m_types[index];
            const auto users = static_cast<int>(m_links.users[index].size());
            const NodeValue value = withKey("graph.nodes", nodeLocation(node) + ": ", [&] {
                return type.kind == OpKind::Input
                           ? source(index)
                           : addNode(node, type, {m_graph, m_values, m_type, users, m_diagnostics});
            });
            m_values.emplace(node.name, value);
            if (type.form == NodeForm::Output && !output) {
                output = value.tensor;
            }
        }
        const int result = output.value_or(static_cast<int>(m_graph.tensors().size()) - 1);
        const Shape shape = m_graph.tensor(result).shape;
        addLossAndMetrics(result, withLoss);
        return {std::move(m_graph), shape};
    }

private:
    /// Shapes go to the inputs in the order written, and any further ones to the attributes.
    void assignShapes() {
        std::vector<std::string> names;
        int inputs = 0;
        for (const NodeForm form : {NodeForm::Input, NodeForm::Attribute}) {
            for (std::size_t index = 0; index < m_types.size(); ++index) {
                if (m_types[index]->form == form) {
                    m_shapeOfNode[index] = static_cast<int>(names.size());
                    names.push_back(m_input.nodes[index].name);
                    inputs += form == NodeForm::Input ? 1 : 0;
                }
            }
        }
        if (inputs == 0) {
            refuse("graph.nodes", "the graph has no INPUT node. Add one.");
        }
        if (std::ssize(m_input.inputShapes) < inputs || m_input.inputShapes.size() > names.size()) {
            refuse(
                "graph.input_shapes",
                "has {}, but the graph has {} ({}). Give one shape for each, batch first, such as [[8, 3, 224, 224]].",
                counted(std::ssize(m_input.inputShapes), "shape"), counted(inputs, "input"),
                excerpt(fmt::to_string(fmt::join(std::span(names).first(inputs), ", "))));
        }
        if (m_input.inputTypes.size() > m_input.inputShapes.size()) {
            refuse("graph.input_types",
                   "has more entries than graph.input_shapes. Give at most one type for each shape.");
        }
    }

    NodeValue source(int index) {
        const GraphNode& node = m_input.nodes[index];
        const auto at = static_cast<std::size_t>(m_shapeOfNode[index]);
        Shape shape;
        if (at < m_input.inputShapes.size()) {
            shape = shapeOf(m_input.inputShapes[at]);
            requireCountable(shape);
        } else {
            warnOfNode(m_diagnostics, "graph.input_shapes", node,
                       "the exporter gives an attribute no shape, so it counts as one number. Add its shape after the "
                       "inputs'.");
        }
        const bool indexes = std::ranges::any_of(m_links.users[index],
                                                 [&](int user) { return m_types[user]->kind == OpKind::Embedding; });
        DataType type = indexes ? DataType::Int64 : m_type;
        if (at < m_input.inputTypes.size()) {
            type = withKey("graph.input_types", "", [&] { return flexFlowDataType(m_input.inputTypes[at]); });
        }
        return {m_graph.addInput(node.name, shape, type, TensorRole::Data)};
    }

    void addLossAndMetrics(int output, bool withLoss) {
        if (m_input.loss) {
            const std::string_view name =
                withKey("graph.loss", "", [&] { return flexFlowName(FlexFlowEnum::Loss, *m_input.loss); });
            if (withLoss) {
                m_graph.add(OpKind::Loss, "loss/" + lowerCase(name), {output}, {1});
            }
        }
        for (const std::string& metric : m_input.metrics) {
            const std::string_view name =
                withKey("graph.metrics", "", [&] { return flexFlowName(FlexFlowEnum::Metric, metric); });
            m_graph.tensor(m_graph.add(OpKind::Loss, "metric/" + lowerCase(name), {output}, {1})).role =
                TensorRole::Data;
            m_graph.lastOperator().savesInputs = false;
        }
    }

    const GraphInput& m_input;
    DataType m_type;
    NodeOrder m_links;
    Diagnostics& m_diagnostics;
    std::vector<const FlexFlowOperator*> m_types;
    std::vector<int> m_shapeOfNode;
    Graph m_graph;
    NodeValues m_values;
};

} // namespace

ImportedGraph importedGraphOf(const GraphInput& input, DataType type, bool withLoss, Diagnostics& diagnostics) {
    return GraphImport(input, type, diagnostics).build(withLoss);
}

} // namespace bubblescope
