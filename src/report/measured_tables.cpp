#include "report/measured_tables.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace bubblescope {
namespace {

std::vector<TableCell> rowOfPart(const WaterfallPart& part) {
    TableCell change = TableCell::time(std::abs(part.change()), Units::Physical);
    change.text.insert(0, part.change() < 0 ? "-" : "+");
    change.number = part.change();
    return {
        {part.name}, TableCell::time(part.from, Units::Physical), TableCell::time(part.to, Units::Physical), change};
}

Table tableOfParts(const char* title, const Waterfall& waterfall, const std::vector<WaterfallPart>& parts) {
    Table table{{title, waterfall.fromName, waterfall.toName, "change"}};
    std::ranges::transform(parts, std::back_inserter(table.rows), rowOfPart);
    return table;
}

Json jsonOfParts(const std::vector<WaterfallPart>& parts) {
    Json list = Json::array();
    for (const WaterfallPart& part : parts) {
        list.push_back({{"name", part.name}, {"from", part.from}, {"to", part.to}, {"change", part.change()}});
    }
    return list;
}

} // namespace

Table waterfallTable(const Waterfall& waterfall) {
    Table table = tableOfParts("mean of the ranks", waterfall, waterfall.parts);
    table.rows.push_back(rowOfPart({"In all", waterfall.from, waterfall.to}));
    return table;
}

Table waterfallStageTable(const Waterfall& waterfall) {
    return tableOfParts("passes by stage", waterfall, waterfall.stages);
}

Json waterfallJson(const Waterfall& waterfall) {
    return {{"from", waterfall.from},
            {"to", waterfall.to},
            {"whole_step", waterfall.isWholeStep},
            {"summary", waterfall.summary()},
            {"parts", jsonOfParts(waterfall.parts)},
            {"stages", jsonOfParts(waterfall.stages)}};
}

Table kernelTable(const std::vector<KernelSum>& kernels) {
    Table table{{"stage", "pass", "kind", "calls", "time in a block", "kernel"}};
    for (const KernelSum& kernel : kernels) {
        table.rows.push_back({TableCell::count(kernel.stage),
                              {kernel.pass},
                              {kernel.kind},
                              TableCell::count(std::round(kernel.calls)),
                              TableCell::time(kernel.seconds, Units::Physical),
                              {kernel.name}});
    }
    return table;
}

} // namespace bubblescope
