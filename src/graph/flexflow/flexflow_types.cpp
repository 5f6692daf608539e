#include "graph/flexflow/flexflow_types.h"

#include "base/diagnostic.h"
#include "base/text.h"

namespace bubblescope {
namespace {

struct EnumEntry {
    FlexFlowEnum kind;
    std::string_view name;
    int code;
};

constexpr std::array<std::string_view, 6> enumPrefixes{"ac_mode_", "aggr_mode_", "pool_", "dt_", "loss_", "metrics_"};

// The data types have the older dialect's codes; later releases renumbered them.
constexpr auto enumEntries = std::to_array<EnumEntry>({
    {FlexFlowEnum::Activation, "NONE", 10},
    {FlexFlowEnum::Activation, "RELU", 11},
    {FlexFlowEnum::Activation, "SIGMOID", 12},
    {FlexFlowEnum::Activation, "TANH", 13},
    {FlexFlowEnum::Activation, "GELU", 14},
    {FlexFlowEnum::Aggregation, "NONE", 20},
    {FlexFlowEnum::Aggregation, "SUM", 21},
    {FlexFlowEnum::Aggregation, "AVG", 22},
    {FlexFlowEnum::Pooling, "MAX", 30},
    {FlexFlowEnum::Pooling, "AVG", 31},
    {FlexFlowEnum::Data, "FLOAT", 40},
    {FlexFlowEnum::Data, "DOUBLE", 41},
    {FlexFlowEnum::Data, "INT32", 42},
    {FlexFlowEnum::Data, "INT64", 43},
    {FlexFlowEnum::Data, "BOOLEAN", 44},
    {FlexFlowEnum::Data, "HALF", -1},
    {FlexFlowEnum::Loss, "CATEGORICAL_CROSSENTROPY", 50},
    {FlexFlowEnum::Loss, "SPARSE_CATEGORICAL_CROSSENTROPY", 51},
    {FlexFlowEnum::Loss, "MEAN_SQUARED_ERROR_AVG_REDUCE", 52},
    {FlexFlowEnum::Loss, "MEAN_SQUARED_ERROR_SUM_REDUCE", 53},
    {FlexFlowEnum::Metric, "ACCURACY", 1001},
    {FlexFlowEnum::Metric, "CATEGORICAL_CROSSENTROPY", 1002},
    {FlexFlowEnum::Metric, "SPARSE_CATEGORICAL_CROSSENTROPY", 1004},
    {FlexFlowEnum::Metric, "MEAN_SQUARED_ERROR", 1008},
    {FlexFlowEnum::Metric, "ROOT_MEAN_SQUARED_ERROR", 1016},
    {FlexFlowEnum::Metric, "MEAN_ABSOLUTE_ERROR", 1032},
});

/// In lower case, and without the class that Python prints before it, as in "OpType.LINEAR".
std::string bareWord(std::string_view word) {
    word = trimmed(word);
    return lowerCase(word.substr(word.rfind('.') + 1));
}

} // namespace

std::span<const FlexFlowOperator> flexFlowOperators() {
    using Form = NodeForm;
    static constexpr auto table = std::to_array<FlexFlowOperator>({
        {"CONV2D", 2011, Form::Convolution, OpKind::Convolution, 10},
        {"EMBEDDING", 2012, Form::Embedding, OpKind::Embedding, 2},
        {"POOL2D", 2013, Form::Pool, OpKind::Pool, 4},
        {"LINEAR", 2014, Form::Linear, OpKind::Linear, 3},
        {"SOFTMAX", 2015, Form::Unary, OpKind::Softmax, 0, true},
        {"CONCAT", 2016, Form::Concat, OpKind::Concat, 1},
        {"FLAT", 2017, Form::Flat, OpKind::Reshape},
        {"MSELOSS", 2020, Form::Loss, OpKind::Loss},
        {"BATCH_NORM", 2021, Form::Norm, OpKind::BatchNorm},
        {"RELU", 2022, Form::Unary, OpKind::Activation, 0, true},
        {"SIGMOID", 2023, Form::Unary, OpKind::Activation, 0, true},
        {"TANH", 2024, Form::Unary, OpKind::Activation, 0, true},
        {"ELU", 2025, Form::Unary, OpKind::Activation},
        {"DROPOUT", 2026, Form::Unary, OpKind::Dropout, 1},
        {"BATCH_MATMUL", 2027, Form::BatchMatmul, OpKind::BatchMatmul},
        {"SPLIT", 2028, Form::Split, OpKind::Split, 1},
        {"RESHAPE", 2029, Form::Reshape, OpKind::Reshape, 1},
        {"TRANSPOSE", 2030, Form::Transpose, OpKind::Transpose, 2},
        {"REVERSE", 2031, Form::Unary, OpKind::Copy},
        {"EXP", 2040, Form::Unary, OpKind::Activation, 0, true},
        {"ADD", 2041, Form::Binary, OpKind::Add},
        {"SUBTRACT", 2042, Form::Binary, OpKind::Add},
        {"MULTIPLY", 2043, Form::Binary, OpKind::Product},
        {"DIVIDE", 2044, Form::Binary, OpKind::Product},
        {"POW", 2045, Form::Unary, OpKind::Activation, 1},
        {"MEAN", 2046, Form::Mean, OpKind::Reduction, 1},
        {"RSQRT", 2047, Form::Unary, OpKind::Activation, 0, true},
        {"SIN", 2048, Form::Unary, OpKind::Activation},
        {"COS", 2049, Form::Unary, OpKind::Activation},
        {"INPUT", 2050, Form::Input, OpKind::Input},
        {"OUTPUT", 2051, Form::Output},
        {"MULTIHEAD_ATTENTION", 2060, Form::MultiheadAttention, OpKind::Attention, 2},
        {"GETITEM", 2070, Form::GetItem, OpKind::View, 1},
        {"GETATTR", 2080, Form::GetAttribute, OpKind::View, 1},
        {"EXPAND", 2081, Form::Expand, OpKind::View, 1},
        {"LAYER_NORM", 2082, Form::Norm, OpKind::LayerNorm},
        {"FLOOR_DIVIDE", 2083, Form::Binary, OpKind::Add},
        {"IDENTITY", 2084, Form::Unary},
        {"GELU", 2085, Form::Unary, OpKind::Activation},
        {"PERMUTE", 2086, Form::Permute, OpKind::Transpose, 1},
        {"SCALAR_MULTIPLY", 2087, Form::Unary, OpKind::Copy, 1},
        {"SCALAR_FLOORDIV", 2088, Form::Unary, OpKind::Copy, 1},
        {"SCALAR_ADD", 2089, Form::Unary, OpKind::Copy, 1},
        {"SCALAR_SUB", 2090, Form::Unary, OpKind::Copy, 1},
        {"SCALAR_TRUEDIV", 2091, Form::Unary, OpKind::Copy, 1},
        {"INIT_PARAM", 2092, Form::Parameter, OpKind::View, 1},
        {"FLOAT", 2100, Form::Cast, OpKind::Copy},
        {"CONTIGUOUS", 2101, Form::Unary, OpKind::Copy},
        {"TO", 2102, Form::Cast, OpKind::Copy},
        {"UNSQUEEZE", 2103, Form::Unsqueeze, OpKind::Reshape, 1},
        {"TYPE_AS", 2104, Form::Cast, OpKind::Copy},
        {"VIEW", 2105, Form::Reshape, OpKind::Reshape, 1},
        {"GATHER", 2106, Form::Gather, OpKind::Copy},
        {"ATTRIBUTE", 2200, Form::Attribute, OpKind::Input},
        {"RMS_NORM", 2300, Form::Norm, OpKind::RmsNorm},
    });
    return table;
}

const FlexFlowOperator* findFlexFlowOperator(std::string_view word) {
    const std::string name = bareWord(word);
    const auto code = parseInteger(trimmed(word));
    const auto table = flexFlowOperators();
    const auto found = std::ranges::find_if(table, [&](const FlexFlowOperator& type) {
        return code ? type.code == *code : type.name.size() == name.size() && lowerCase(type.name) == name;
    });
    return found == table.end() ? nullptr : &*found;
}

std::string_view flexFlowName(FlexFlowEnum kind, std::string_view word) {
    std::string name = bareWord(word);
    if (const std::string_view prefix = enumPrefixes[static_cast<std::size_t>(kind)]; name.starts_with(prefix)) {
        name.erase(0, prefix.size());
    }
    const auto code = parseInteger(trimmed(word));
    std::vector<std::string> known;
    for (const EnumEntry& entry : enumEntries) {
        if (entry.kind != kind) {
            continue;
        }
        if (code ? *code >= 0 && entry.code == *code : lowerCase(entry.name) == name) {
            return entry.name;
        }
        known.emplace_back(entry.name);
    }
    constexpr std::array subjects{"activation", "aggregation", "pooling type", "data type", "loss", "metric"};
    refuse("", "'{}' is no {} of FlexFlow's. {}", excerpt(word), subjects[static_cast<std::size_t>(kind)],
           suggestion(word, known));
}

DataType flexFlowDataType(std::string_view word) {
    constexpr auto names = enumNames(DataType{});
    return static_cast<DataType>(std::ranges::find(names, lowerCase(flexFlowName(FlexFlowEnum::Data, word))) -
                                 names.begin());
}

} // namespace bubblescope
