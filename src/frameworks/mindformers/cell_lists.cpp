#include "frameworks/mindformers/cell_lists.h"

#include "base/text.h"

#include <algorithm>

namespace bubblescope {

bool hasRowLists(const ConfigValue& value) {
    const Json& list = value.json();
    return list.is_array() && std::any_of(list.begin(), list.end(), std::mem_fn(&Json::is_array));
}

bool fitsPlacement(const ConfigValue& value, const Placement& placement, Key key, Patch& patch) {
    const bool nested = hasRowLists(value);
    if (nested && std::ssize(value.json()) != placement.chunks()) {
        patch.error(
            key,
            "{} has {}, but each rank holds {}. Give one row for each chunk; pp_interleave_num counts only with "
            "pipeline_interleave: True. The figures leave the key out.",
            value.name(), counted(std::ssize(value.json()), "row"), counted(placement.chunks(), "chunk"));
        return false;
    }
    for (const ConfigValue& row : nested ? value.items() : std::vector{value}) {
        if (row.json().is_array() && std::ssize(row.json()) != placement.ranks()) {
            patch.error(key,
                        "{} has {} in a row, but the pipeline has {}. Give one value for each stage. The figures leave "
                        "the key out.",
                        value.name(), counted(std::ssize(row.json()), "value"), counted(placement.ranks(), "stage"));
            return false;
        }
    }
    return true;
}

std::vector<ConfigValue> valuesByCell(const ConfigValue& value, const Placement& placement) {
    const std::vector<ConfigValue> rows = hasRowLists(value) ? value.items() : std::vector(placement.chunks(), value);
    std::vector<ConfigValue> cells;
    for (const ConfigValue& row : rows) {
        const auto values = row.json().is_array() ? row.items() : std::vector(placement.ranks(), row);
        cells.insert(cells.end(), values.begin(), values.end());
    }
    return cells;
}

CellCounts inStageOrder(const CellCounts& byCell, const Placement& placement) {
    CellCounts byStage(byCell.size());
    for (int cell = 0; cell < placement.cells(); ++cell) {
        byStage[placement.stageOfCell(cell)] = byCell[cell];
    }
    return byStage;
}

} // namespace bubblescope
