#include "report/estimate_tables.h"

#include <numeric>

namespace bubblescope {
namespace {

TableCell bytesCell(double bytes) {
    return TableCell::memory(bytes / bytesPerGiB, Units::Physical);
}

} // namespace

Table rankSplitTable(const Explanation& explanation, Units units) {
    Table table{{"rank", "forward", "backward", "recompute"}};
    const bool offloads =
        std::ranges::any_of(explanation.ranks, [](const RankSplit& rank) { return rank.traffic[Traffic::Host] > 0; });
    const auto kinds = std::span(trafficKinds).first(trafficKinds.size() - (offloads ? 0 : 1));
    for (const Traffic kind : kinds) {
        table.columns.push_back(fmt::format("{} traffic", nameOf(kind)));
    }
    table.columns.insert(table.columns.end(), {"optimiser", "idle"});
    const auto time = [&](double value) { return TableCell::time(value, units); };
    for (const RankSplit& rank : explanation.ranks) {
        std::vector row{TableCell::count(static_cast<double>(table.rows.size())), time(rank.forward),
                        time(rank.backward), time(rank.recompute)};
        std::ranges::transform(std::span(rank.traffic.values).first(kinds.size()), std::back_inserter(row), time);
        row.insert(row.end(), {time(rank.optimizer), time(rank.bubble)});
        table.rows.push_back(std::move(row));
    }
    return table;
}

Table operatorTable(const LayerRows& layer, Units units) {
    Table table{
        {"operator", "kind", "weight", "result", "local shape", "parameters", "FLOPs", "saved", "forward", "backward"}};
    for (const OperatorRow& op : layer.operators) {
        table.rows.push_back({{op.name},
                              {std::string(op.kind)},
                              {op.weights.empty() ? "" : op.weights[0].placement},
                              {op.result.placement},
                              {op.result.localShape},
                              {formatCount(op.parameters), op.parameters},
                              {formatCount(op.flops), op.flops},
                              bytesCell(op.savedBytes),
                              TableCell::time(op.forward, units),
                              TableCell::time(op.backwardInput + op.backwardWeight, units)});
    }
    return table;
}

Table collectiveTable(const LayerRows& layer, Units units) {
    Table table{{"operator", "pass", "collective", "group", "reason", "sent", "time", "exposed"}};
    for (const OperatorRow& op : layer.operators) {
        for (const CollectiveRow& one : op.collectives) {
            table.rows.push_back({{op.name},
                                  {one.backward ? "backward" : "forward"},
                                  {std::string(nameOf(one.collective))},
                                  {one.group},
                                  {one.reason},
                                  bytesCell(one.bytes),
                                  TableCell::time(one.time, units),
                                  TableCell::time(one.exposed, units)});
        }
    }
    return table;
}

Table layerShareTable(const LayerRows& layer, Units units) {
    struct Item {
        std::string name;
        double time;
        Bound bound;
    };
    std::vector<Item> items;
    for (const OperatorRow& op : layer.operators) {
        items.push_back({op.name, op.forward + op.backwardInput + op.backwardWeight, op.bound});
        for (const CollectiveRow& one : op.collectives) {
            items.push_back({fmt::format("{} {} at {}, {}", nameOf(one.traffic), nameOf(one.collective), op.name,
                                         one.backward ? "backward" : "forward"),
                             one.exposed, Bound::Link});
        }
    }
    std::erase_if(items, [](const Item& item) { return item.time <= 0; });
    std::ranges::stable_sort(items, std::greater(), &Item::time);
    const double total = std::transform_reduce(items.begin(), items.end(), 0.0, std::plus(), std::mem_fn(&Item::time));
    Table table{{"operator or collective", "time", "share", "bound by"}};
    for (const Item& item : items) {
        table.rows.push_back({{item.name},
                              TableCell::time(item.time, units),
                              TableCell::percent(item.time / total),
                              {std::string(nameOf(item.bound))}});
    }
    return table;
}

} // namespace bubblescope
