#include "report/shard_json.h"

#include "base/limits.h"
#include "base/text.h"
#include "graph/sharding/shard_request.h"
#include "graph/sharding/sharding_rules.h"
#include "graph/with_key.h"
#include "report/result_json.h"
#include "syntax/config_value.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

namespace bubblescope {
namespace {

struct NamedRule {
    std::string_view name;
    ShardingRule rule;
    int leastInputs = 1;
    int mostInputs = 1;
    int leastDims = 0; ///< Of the first input.
};

constexpr auto namedRules = std::to_array<NamedRule>({
    {"matmul", ShardingRule::Matmul, 2, 2, 1},
    {"elementwise", ShardingRule::Elementwise, 1, mostOperands},
    {"embedding", ShardingRule::Embedding, 2, 2},
    {"layer_norm", ShardingRule::LayerNorm, 1, 3, 1},
    {"rms_norm", ShardingRule::RmsNorm, 1, 2, 1},
    {"softmax", ShardingRule::Softmax, 1, 1, 1},
    {"reduction", ShardingRule::Reduction},
    {"transpose", ShardingRule::Transpose},
    {"reshape", ShardingRule::Reshape},
    {"flatten", ShardingRule::Flatten, 1, 1, 1},
    {"split", ShardingRule::Split, 1, 1, 1},
    {"concat", ShardingRule::Concat, 1, mostOperands, 1},
    {"flash_attention", ShardingRule::FlashAttention, 3, 5, 4},
    {"cross_entropy_with_softmax", ShardingRule::CrossEntropy, 2, 2, 1},
    {"conv2d", ShardingRule::Conv2d, 2, 2, 4},
    {"replicated", ShardingRule::Replicated, 1, mostOperands},
    {"default_data_parallel", ShardingRule::DefaultDataParallel, 1, mostOperands},
});

void refuseKeysBeyond(const ConfigValue& object, const std::vector<std::string>& known) {
    if (!object || !object.json().is_object()) {
        object.refuseAsNot("an object in braces");
    }
    for (const auto& item : object.json().items()) {
        if (std::ranges::find(known, item.key()) == known.end()) {
            refuse(object.name(), "unknown key '{}'. {}", excerpt(item.key()), suggestion(item.key(), known));
        }
    }
}

Mesh meshIn(const ConfigValue& list) {
    const Shape sizes = sizesIn(list, 1);
    if (sizes.empty() || sizes.size() > Mesh::capacity || elementsOf(sizes) > limits::devices) {
        refuse("mesh", "must list the sizes of 1 to {} mesh dims, with at most {} ranks in all.", Mesh::capacity,
               limits::devices);
    }
    Mesh mesh;
    std::ranges::for_each(sizes, [&](std::int64_t size) { mesh.append(static_cast<int>(size)); });
    return mesh;
}

Operand operandIn(const ConfigValue& tensor, const Mesh& mesh) {
    refuseKeysBeyond(tensor, {"shape", "dims_mapping", "partial"});
    if (!tensor["shape"]) {
        refuse(tensor["shape"].name(), "is missing. Give the tensor's sizes.");
    }
    Operand operand{sizesIn(tensor["shape"], 1)};
    withKey(tensor["shape"].name(), "", [&] { requireCountable(operand.shape); });
    operand.sharding = Sharding::replicated(operand.shape.size());
    const auto take = [&](const ConfigValue& list, MeshDims& target) {
        // Paddle's older form has one mesh dim, or -1, for each tensor dim.
        for (const std::int64_t meshDim : sizesIn(list, -1)) {
            if (meshDim >= mesh.size() || operand.sharding.dimCutBy(static_cast<int>(meshDim)) >= 0 ||
                operand.sharding.isPartialOn(static_cast<int>(meshDim))) {
                refuse(list.name(), "mesh dim {} is used twice or does not exist. Use each of 0 to {} at most once.",
                       meshDim, mesh.size() - 1);
            }
            if (meshDim >= 0) {
                target.append(static_cast<std::int8_t>(meshDim));
            }
        }
    };
    if (const ConfigValue mapping = tensor["dims_mapping"]) {
        const std::vector<ConfigValue> dims = mapping.items();
        if (std::ssize(dims) != operand.shape.size()) {
            refuse(mapping.name(), "has {} for the shape {}. Give one list for each dim.",
                   counted(std::ssize(dims), "entry", "entries"), shapeText(operand.shape));
        }
        for (int dim = 0; dim < operand.shape.size(); ++dim) {
            take(dims[dim], operand.sharding.dims[dim]);
        }
    }
    take(tensor["partial"], operand.sharding.partial);
    return operand;
}

NamedRule ruleNamed(const ConfigValue& op, Diagnostics& diagnostics) {
    const std::string name = op.word();
    if (name.empty()) {
        refuse("op", "is missing. Name the operator, such as matmul.");
    }
    if (const auto* const found = std::ranges::find(namedRules, name, &NamedRule::name); found != namedRules.end()) {
        return *found;
    }
    std::vector<std::string> known;
    std::ranges::for_each(namedRules, [&](const NamedRule& rule) { known.emplace_back(rule.name); });
    diagnostics.push_back(warning("op", "'{}' has no rule of its own, so everything is replicated. {}", excerpt(name),
                                  suggestion(name, known)));
    return *std::ranges::find(namedRules, ShardingRule::Replicated, &NamedRule::rule);
}

Json operandsJson(const std::vector<Operand>& operands, const Mesh& mesh) {
    const auto listOf = [](const auto& items) { return std::vector<std::int64_t>(items.begin(), items.end()); };
    Json list = Json::array();
    for (const Operand& operand : operands) {
        Json mapping = Json::array();
        std::ranges::transform(operand.sharding.dims, std::back_inserter(mapping), listOf);
        list.push_back({{"shape", listOf(operand.shape)},
                        {"dims_mapping", std::move(mapping)},
                        {"partial", listOf(operand.sharding.partial)},
                        {"local_shape", listOf(localShape(operand.shape, operand.sharding, mesh))}});
    }
    return list;
}

} // namespace

Json shardOperator(const Json& request) {
    const ConfigValue root(&request, "");
    refuseKeysBeyond(root, {"op", "attrs", "mesh", "inputs"});
    Diagnostics diagnostics;
    NamedRule named = ruleNamed(root["op"], diagnostics);
    const ConfigValue attrs = root["attrs"];
    if (named.rule == ShardingRule::Elementwise && attrs["fn"].word() == "cast") {
        named = {"cast", ShardingRule::Cast};
    }
    const Mesh mesh = meshIn(root["mesh"]);
    std::vector<Operand> inputs;
    for (const ConfigValue& tensor : root["inputs"] ? root["inputs"].items() : std::vector<ConfigValue>()) {
        inputs.push_back(operandIn(tensor, mesh));
    }
    if (std::ssize(inputs) < named.leastInputs || std::ssize(inputs) > named.mostInputs ||
        inputs[0].shape.size() < named.leastDims) {
        const std::string range = named.leastInputs == named.mostInputs ? "" : fmt::format("{} to ", named.leastInputs);
        refuse("inputs", "{} takes {}{}, the first with at least {}. Correct the list.", named.name, range,
               counted(named.mostInputs, "tensor"), counted(named.leastDims, "dim"));
    }
    std::vector<Operand> outputs;
    withKey(std::string(named.name), "", [&] {
        ShardCall call = shardCallOf(named.rule, attrs, inputs, diagnostics);
        inferSharding(named.rule, call.attributes, mesh, inputs, call.outputs);
        outputs = std::move(call.outputs);
    });
    return {{"inputs", operandsJson(inputs, mesh)},
            {"outputs", operandsJson(outputs, mesh)},
            {"diagnostics", diagnosticsJson(diagnostics)}};
}

} // namespace bubblescope
